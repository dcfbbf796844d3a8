from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import regnet_fast as rf


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def texts(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in ax.texts]


def test_association_map_of_both_kinds(result):
    a, random = result.association, np.random.default_rng(0)
    groups = pd.DataFrame(random.random((len(a), 2)), a.index)
    lines, modules, _ = rf.pl.association_map(result, groups=groups[::-1]).collections
    np.testing.assert_allclose(modules.get_offsets(), (a / a.sum()).T @ groups)
    assert len(lines.get_segments()) == np.count_nonzero(a >= 0.1)
    places = pd.DataFrame(random.random((a.shape[1], 2)), a.columns)
    np.testing.assert_allclose(
        rf.pl.association_map(result, modules=places).collections[2].get_offsets(), a @ places
    )
    with pytest.raises(ValueError, match="a row for each"):
        rf.pl.association_map(result, groups=groups[1:])


def test_labels_are_not_read_as_mathematics(result):
    odd = replace(result, association=result.association.rename(index={"Type1": r"$\bad$"}))
    assert r"\$\bad\$" in texts(rf.pl.association_map(odd))


def test_heatmaps_and_curve_show_the_result(result):
    np.testing.assert_array_equal(rf.pl.association_heatmap(result).images[0].get_array(), result.association)
    ax = rf.pl.membership_heatmap(result, n_top=2)
    assert [label.get_text() for label in ax.get_yticklabels()][:2] == list(result.top_tfs("M1", 2))
    curve, chosen = rf.pl.module_curve(result).lines
    assert len(curve.get_xdata()) == len(result.curve)
    assert chosen.get_xdata()[0] == result.n_modules


def test_a_modules_graphs(result, planted_result):
    assert texts(rf.pl.module_graph(result, "M2", n_tfs=7)) == list(result.top_tfs("M2", 7))
    assert not rf.pl.module_graph(replace(result, pairs=result.pairs[:0]), "M2").collections[0].get_segments()
    for fitted, n_layers in ((result, 3), (planted_result, 2)):
        paths = rf.pl.subnetwork(fitted, "M1", n_edges=12).collections[0].get_segments()
        assert np.shape(paths) == (12, n_layers, 2)
    with pytest.raises(ValueError, match="no module 'M9'"):
        rf.pl.module_graph(result, "M9")
    with pytest.raises(ValueError, match="no sub-network in the group"):
        rf.pl.subnetwork(result, "M1", "other")

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import regnet_fast as rf


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def many(make_counts, tfs):
    counts = make_counts(n_targets=30, states=("$x_$", "<b>", "_NK/T", "γδ T", "e"))
    return rf.simic.fit(counts, groupby="state", tfs=tfs, lambda1=[0.1, 0.01])


def labels(axis):
    return [text.get_text() for text in axis.get_ticklabels()]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *[(name, {}) for name in ("r2", "weights", "regulon", "mean_activity")],
        *[("activity", {"kind": kind}) for kind in ("histogram", "box", "ecdf")],
    ],
)
def test_every_state_is_named_as_text(many, name, options):
    _, given = plt.subplots()
    ax = getattr(rf.pl, f"simic_{name}")(many, ax=given, **options)
    ax.figure.canvas.draw()
    legend = [text.get_text() for text in ax.get_legend().get_texts()] if ax.get_legend() else []
    assert ax is given
    assert {r"\$x_\$", "_NK/T"} <= {*labels(ax.xaxis), *labels(ax.yaxis), *legend}


def test_bars_show_the_weights(result):
    target = result.edges["target"].iloc[0]
    heights = [bar.get_height() for bar in rf.pl.simic_weights(result, target=target).patches]
    assert set(heights) - {0} == set(result.edges["weight"][result.edges["target"] == target])


def test_rankings_start_with_the_strongest_evidence(result, counts):
    assert labels(rf.pl.simic_ranking(result).yaxis)[0].startswith(result.top_tfs(1)[0])
    ax = rf.pl.simic_dissimilarity(result, counts.obs["batch"], n=4)
    assert labels(ax.xaxis) == ["all cells", "shuffled", "a", "b"]
    np.testing.assert_allclose(ax.images[0].get_array()[:, 0], result.dissimilarity["score"][:4])


def test_embedding_aligns_cells_by_name(result):
    scores = result.activity["TF3"]
    dots = rf.pl.simic_embedding(result, pd.DataFrame({"x": scores, "y": 0})[::-1], "tf3").collections[-1]
    np.testing.assert_allclose(dots.get_offsets()[:, 0], dots.get_array())
    with pytest.raises(ValueError, match="indexed by cell name"):
        rf.pl.simic_embedding(result, np.zeros((5, 2)))


def test_cross_validation_grid(many, result):
    assert len(rf.pl.simic_cross_validation(many).texts) == 2
    with pytest.raises(ValueError, match="GRID"):
        rf.pl.simic_cross_validation(result)

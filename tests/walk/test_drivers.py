import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regnet_fast as rf
from regnet_fast import walk
from regnet_fast.io import LeftOut

GENES = np.array([f"g{i}" for i in range(600)])


def regulon(tf, genes, weight=1.0):
    return pd.DataFrame({"source": tf, "target": genes, "weight": weight})


def marked(genes, group="a"):
    return pd.DataFrame({"group": group, "gene": genes, "log2fc": np.linspace(1, 2, len(genes))})


def background(seed):
    rng = np.random.default_rng(seed)
    sizes = np.geomspace(2, 300, 40).astype(int)
    return pd.concat(
        regulon(f"t{i}", rng.choice(GENES, n, replace=False), rng.random(n)) for i, n in enumerate(sizes)
    )


def test_a_specific_regulator_outranks_a_hub_and_a_lucky_tiny_regulon():
    extra = [regulon("hub", GENES, 3.0), regulon("driver", GENES[10:50]), regulon("lucky", GENES[:1])]
    table = walk.drivers(pd.concat([background(0), *extra]), marked(GENES[:30])).set_index("tf")
    assert table["score"].idxmax() == "hub"
    assert table.index[table["fdr"] < 0.01].tolist() == ["driver"]
    assert table.loc["driver", ["rank", "n_targets"]].tolist() == [1, 40]


def test_of_two_tfs_with_the_same_targets_the_one_that_is_a_marker_leads():
    twins = [regulon(tf, GENES[:30]) for tf in ("quiet", "raised")]
    table = walk.drivers(pd.concat([background(0), *twins]), marked([*GENES[:30], "raised"]))
    assert table["tf"][:2].tolist() == ["raised", "quiet"]
    assert table["priority"][:2].tolist() == pytest.approx([3 * table["z"][1], table["z"][1]])


def test_the_score_is_the_walk_against_the_arrows():
    network = pd.concat([regulon("A", ["x", "y"], [1.0, 2.0]), regulon("B", ["x", "A"], [3.0, 1.0])])
    scores = walk.drivers(network, marked(["x", "y"])).set_index("tf")["score"]
    to_a, to_b = 0.21 * (1 / 4 / 3 + 2 / 3), 0.21 * 3 / 4 / 3
    assert scores[["A", "B"]].tolist() == pytest.approx([to_a, to_b + 0.3 * to_a], rel=1e-5)


def test_random_markers_give_calibrated_p_values():
    rng = np.random.default_rng(1)
    markers = pd.concat(marked(rng.choice(GENES, 30, replace=False), group) for group in range(300))
    table = walk.drivers(background(1), markers)
    assert 0.03 < (table["p_value"] < 0.05).mean() < 0.065
    assert (table["p_value"] < 0.001).mean() < 0.002
    assert abs(stats.spearmanr(table["n_targets"], table["p_value"] < 0.05).statistic) < 0.03


def test_each_group_walks_its_own_edges_and_what_is_unused_is_counted():
    own = {"NK/T": regulon("first", GENES[:30]), "$b$": regulon("second", GENES[:30]).assign(cre="c")}
    network = pd.concat(pd.concat([background(2), edges, edges]).assign(group=g) for g, edges in own.items())
    network = pd.concat([network, regulon("repressor", GENES[:30], -5.0).assign(group="NK/T")])
    markers = pd.concat(marked([*GENES[:30], "stranger"], group) for group in [*own, "absent"])
    left_out = LeftOut()
    table = walk.drivers(network, markers, left_out=left_out, n_threads=2)
    assert table.query("rank == 1")[["group", "tf"]].to_numpy().tolist() == [
        ["NK/T", "first"],
        ["$b$", "second"],
    ]
    assert left_out.frame().set_index("what")["count"].to_dict() == {"edges": 30, "groups": 1, "markers": 2}
    ax = rf.pl.drivers(table, n_top=1)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["first", "second"]


@pytest.mark.parametrize(
    ("markers", "cause"),
    [(marked(["x"]), "spell"), (marked([]), "no marker"), (marked(["g1"]).assign(log2fc=-1), "above 0")],
)
def test_useless_markers_are_refused(markers, cause):
    with pytest.raises(ValueError, match=cause):
        walk.drivers(background(0), markers)

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

from regnet_fast import metrics


@pytest.mark.parametrize("seed", range(15))
def test_scores_with_ties_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth = np.r_[True, False, rng.random(rng.integers(0, 300)) < rng.random()]
    scores = np.round(rng.normal(truth, 1), seed % 3)
    area = reference.average_precision_score(truth, scores)
    precision, recall, _ = reference.precision_recall_curve(truth, scores)
    assert metrics.aupr(scores, truth) == pytest.approx(area)
    assert metrics.aupr_ratio(scores, truth) == pytest.approx(area / truth.mean())
    assert metrics.auc(scores, truth) == pytest.approx(reference.roc_auc_score(truth, scores))
    assert metrics.best_f1(scores, truth) == pytest.approx(
        max(2 * precision * recall / (precision + recall + 1e-30))
    )


def test_ties_at_the_cut_count_by_their_mean():
    assert metrics.top_precision([9, 5, 5, 5, 5, 0], [1, 1, 0, 0, 0, 1], 3) == pytest.approx(0.5)
    assert metrics.top_precision([2, 1], [0, 1], 100) == 0.5


@pytest.mark.parametrize(
    ("scores", "truth", "cause"),
    [
        ([1, 2], [1], "shape"),
        ([np.nan, 1], [0, 1], "NaN"),
        ([0, 1], [0.3, 2], "swapped"),
        ([1, 2], [0, 0], "no true"),
    ],
)
def test_bad_input_is_refused(scores, truth, cause):
    with pytest.raises(ValueError, match=cause):
        metrics.aupr(scores, truth)


def test_per_tf_ranks_only_bound_peaks_of_tfs_with_enough_sites():
    scores = pd.DataFrame([[3, 1, 2, 9], [1, 2, 3, 9]], index=["Sox2", "Pax6"], columns=list("abcd"))
    truth = pd.DataFrame({"tf": ["SOX2", "SOX2", "SOX2", "PAX6", "OTHER"], "peak": list("abbca")})
    table = metrics.per_tf(scores, truth, min_sites=2)
    assert table.index.tolist() == ["Sox2"]
    assert table.loc["Sox2", ["n_sites", "chance", "aupr"]].tolist() == pytest.approx(
        [2, 2 / 3, (1 + 2 / 3) / 2]
    )
    assert metrics.per_tf(scores, truth, min_sites=2, candidates="all")["aupr"].item() == pytest.approx(0.5)
    with pytest.raises(ValueError, match="the most is 2"):
        metrics.per_tf(scores, truth)


def test_a_network_is_scored_over_all_pairs_but_a_gene_with_itself():
    network = pd.DataFrame({"source": list("AAABC"), "target": list("xyAxx"), "weight": [-3, 2, 9, 1, 8]})
    truth = pd.DataFrame({"source": list("AB"), "target": list("xy")})
    found = metrics.score_network(network, truth)
    assert found["chance"] == pytest.approx(2 / 5)
    assert found["aupr"] == pytest.approx(reference.average_precision_score([1, 0, 0, 1, 0], [3, 2, 1, 0, 0]))
    assert metrics.score_network(network, truth, sources="ABC", targets="xy")["chance"] == pytest.approx(
        2 / 6
    )

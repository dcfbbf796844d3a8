"""The filter, the activity score and the dissimilarity, against the original program and plain loops."""

import numpy as np
import pytest
from scipy.stats import rankdata

from regnet_fast.runtime import Workers
from regnet_fast.simic.dissimilarity import minmax_distance
from regnet_fast.simic.ranks import rank_rows
from regnet_fast.simic.regulons import Regulons, Scoring, filter_weights, score_cells, strongest
from regnet_fast.simic.states import rows_by_state


def test_filter_matches_the_original(golden):
    saved = np.load(golden / "simic/bic_filter.npz")
    expected = saved["W_filtered"][:, :-1]
    assert np.isnan(expected[1, :, 5]).all()  # only an intercept: the original divides 0 by 0
    filtered = [filter_weights(weights[:-1], saved["threshold"]) for weights in saved["W"]]
    np.testing.assert_allclose(filtered, np.nan_to_num(expected), rtol=1e-12)


@pytest.mark.parametrize("share", [0.5, 0.9, 1.0])
def test_filter_keeps_the_fewest_weights_that_hold_the_share(share):
    rng = np.random.default_rng(1)
    weights = rng.normal(size=(12, 200)) * (rng.random((12, 200)) < 0.5)
    kept = np.where(strongest(weights, share), weights**2, 0)
    total, weakest = (weights**2).sum(axis=0), np.where(kept > 0, kept, np.inf).min(axis=0)
    assert np.all(kept.sum(axis=0) >= share * total - 1e-12)
    assert np.all(kept.sum(axis=0) - weakest < share * total)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("default", {}),
        ("percent60", {"top_share": 0.6}),
        ("top5", {"top_targets": 5}),
        ("by_r2", {"rank_by": "r2"}),
        ("by_weight", {"rank_by": "weight"}),
    ],
)
def test_activity_matches_the_original(golden, name, options):
    saved = np.load(golden / "simic/activity.npz")
    y, labels = saved["Y"], saved["labels"]
    regulons = []
    for weights, r2 in zip(saved["W"], saved["adj_r2"], strict=True):
        kept = np.flatnonzero(r2 >= 0.7)
        regulons.append(Regulons(kept, r2[kept], (np.abs(weights[:-1]) / np.linalg.norm(y, axis=0))[:, kept]))
    for shift in range(3):  # the original scores every cell under every state
        codes = (labels + shift) % 3
        scores = score_cells(y, rows_by_state(codes, 3), regulons, Scoring(**options), Workers(1))
        np.testing.assert_allclose(scores, saved[f"auc_{name}"][codes, np.arange(len(y))], rtol=1e-6)


def test_dissimilarity_matches_the_original(golden):
    saved = np.load(golden / "simic/dissimilarity.npz")
    states, of_two = rows_by_state(saved["labels"], 3), saved["d_01"].copy()
    of_two[3] = np.nan  # scored in one state only: the original gives 0
    np.testing.assert_allclose(minmax_distance(saved["scores"], states), saved["d_all"], rtol=1e-12)
    np.testing.assert_allclose(minmax_distance(saved["scores"], states[:2]), of_two, rtol=1e-12)


def test_dissimilarity_spans_equal_to_disjoint():
    scores = np.array([[0.2, 0.1], [1.0, 0.3], [0.2, 0.6], [1.0, 1.0]], np.float32)
    assert minmax_distance(scores, [np.arange(2), np.arange(2, 4)]).tolist() == [0, 1]


@pytest.mark.parametrize("seed", range(12))
def test_ranks_equal_scipys_with_ties_and_signs(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 3, 150]), rng.choice([1, 2, 700])
    values = (rng.normal(size=shape) * rng.choice([0, 1, 1e4])).round().astype(np.float32)
    values = np.asfortranarray(values) if seed % 2 else values
    np.testing.assert_array_equal(rank_rows(values), rankdata(values, axis=1))

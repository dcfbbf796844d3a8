import numpy as np
import pytest

import regnet_fast as rf
from regnet_fast.simic.permutation import false_discovery_rate, pooled_test


def test_rewired_tfs_rank_first(result):
    table = result.dissimilarity
    assert set(table.index[:3]) == {"TF0", "TF1", "TF2"}
    assert (table["fdr"] <= 0.05).tolist() == [True] * 3 + [False] * 13
    assert table["p_value"].is_monotonic_increasing
    assert result.top_tfs(3).equals(table.index[:3])


def test_a_sample_of_cells_finds_them_too(counts, tfs):
    prepared = rf.simic.prepare(counts, groupby="state", tfs=tfs, sample_size=500)
    assert np.bincount(prepared.sample.codes).tolist() == [250, 250]
    assert set(rf.simic.fit(prepared).dissimilarity.index[:3]) == {"TF0", "TF1", "TF2"}


def test_meaningless_labels_give_even_p_values(make_counts, tfs):
    tables = [
        rf.simic.fit(make_counts(seed, 400, 40), groupby="batch", tfs=tfs, rng=seed).dissimilarity
        for seed in range(8)
    ]
    for p_value, fdr in [("p_value", "fdr"), ("score_p_value", "score_fdr")]:
        assert 0.38 < np.nanmean([table[p_value] for table in tables]) < 0.62
        assert np.mean([table[fdr] <= 0.05 for table in tables]) <= 0.02
    assert abs(np.nanmean([table["score"] - table["null"] for table in tables])) < 0.05


def test_a_change_in_other_genes_is_no_rewiring(make_counts, tfs):
    """Imputation then keeps the states apart, and the activity of unchanged regulons differs."""
    tables = []
    for seed in range(5):
        counts = make_counts(seed, n_targets=60, n_rewired=0)
        counts.X = np.sqrt(counts.X.toarray())
        counts.X[1::2, -20:] += 3
        tables.append(rf.simic.fit(counts, groupby="state", tfs=tfs, normalize=False).dissimilarity)
    assert np.mean([table["score_fdr"] <= 0.05 for table in tables]) > 0.2
    assert np.mean([table["fdr"] <= 0.05 for table in tables]) < 0.05


@pytest.mark.parametrize("shared", [0, 0.7])
def test_pooled_p_values_hold_their_level_on_unlike_and_dependent_nulls(shared):
    rng = np.random.default_rng(0)
    skew, p_values = rng.uniform(0.05, 0.8, 100), []
    for _ in range(400):
        noise = shared * rng.normal(size=(21, 1)) + np.sqrt(1 - shared**2) * rng.normal(size=(21, 100))
        values = np.exp(skew * noise)
        p_values.append(pooled_test(values[0], values[1:])[1])
    assert np.mean(np.array(p_values) <= 0.05) == pytest.approx(0.05, abs=0.015)
    assert np.mean([np.mean(false_discovery_rate(p) <= 0.05) for p in p_values]) < 0.03


def test_one_tf_among_many_can_pass_with_the_fewest_shuffles():
    values = np.random.default_rng(0).normal(5, 1, size=(20, 100))
    values[0, 7] = 30
    assert np.flatnonzero(false_discovery_rate(pooled_test(values[0], values[1:])[1]) <= 0.05).tolist() == [7]


def test_constant_and_missing_statistics_are_never_significant():
    values = np.random.default_rng(0).random((21, 4))
    values[:, 0], values[0, 1], values[2:, 2] = 1, np.nan, np.nan
    p_values = pooled_test(values[0], values[1:])[1]
    assert p_values[0] > 0.3
    assert np.isnan(p_values).tolist() == [False, True, True, False]

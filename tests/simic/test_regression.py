from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso as PlainLasso

import regnet_fast as rf
from regnet_fast.bench.baselines import simic as baseline
from regnet_fast.runtime import Workers
from regnet_fast.simic import regression
from regnet_fast.simic.crossval import cross_validate, make_folds
from regnet_fast.simic.regression import Lasso, hold_out, regress

AS_GIVEN = {"groupby": "state", "normalize": False, "impute": False}


@pytest.fixture
def lasso(prepared):
    return Lasso(prepared.states.coupling, prepared.own_tf[:12], 0.01, 0.03)


@pytest.fixture
def split(prepared):
    return hold_out(prepared.rows, np.random.default_rng(0))


def test_a_fifth_of_each_state_is_held_out(prepared, split):
    for rows, training, held_out in zip(prepared.rows, *split, strict=True):
        assert len(held_out) == len(rows) // 5
        np.testing.assert_array_equal(np.sort(np.r_[training, held_out]), rows)


def test_weights_and_r2_equal_lars_on_the_cells(prepared, lasso, split):
    y = prepared.y[:, :12]
    fitted = regress(prepared.x, y, split, lasso, Workers(2))
    weights, r2 = baseline.fit(prepared.x, y, *split, lambda1=0.01, lambda2=0.03)
    assert fitted.converged
    np.testing.assert_allclose(fitted.weights, weights, atol=2e-3)
    np.testing.assert_allclose(fitted.r2, r2, atol=2e-3)
    np.testing.assert_allclose(fitted.target_norms, np.linalg.norm(y, axis=0), rtol=1e-5)


def test_blocks_of_targets_change_nothing(prepared, lasso, split, monkeypatch):
    whole = regress(prepared.x, prepared.y[:, :12], split, lasso, Workers(1))
    monkeypatch.setattr(regression, "_WEIGHTS_PER_BLOCK", 170)
    parts = regress(prepared.x, prepared.y[:, :12], split, lasso, Workers(1))
    np.testing.assert_allclose(parts.weights, whole.weights, atol=1e-4)
    np.testing.assert_allclose(parts.r2, whole.r2, atol=1e-5)


def test_centring_frees_the_intercept(prepared, lasso, split):
    x, y = prepared.x.astype(float), prepared.y[:, :12].astype(float)
    fitted = regress(x, y, split, replace(lasso, lambda2=0, center=True), Workers(1))
    for rows, weights in zip(prepared.rows, fitted.weights, strict=True):
        plain = PlainLasso(0.005, tol=1e-12, max_iter=100_000).fit(x[rows], y[rows])
        np.testing.assert_allclose(weights[:-1], plain.coef_.T, atol=1e-3)
        np.testing.assert_allclose(weights[-1], plain.intercept_, atol=0.02)


def test_cross_validation_equals_lars_paths(prepared, lasso):
    folds, grid = make_folds(prepared.rows, np.random.default_rng(0)), ([1.0, 0.1, 0.001], [0.1, 0.001])
    table = cross_validate(prepared.x, prepared.y[:, :12], folds, lasso, grid, Workers(2))
    expected = baseline.cross_validate(prepared.x, prepared.y[:, :12], folds, *grid)
    np.testing.assert_allclose(table["r2"], expected, atol=1e-3)
    close = table[table["r2"] >= table["r2"].max() - 0.02]
    assert table.index[table["chosen"]].tolist() == [close["tfs_per_target"].idxmin()]


def test_fit_uses_the_chosen_penalties(prepared):
    searched = rf.simic.fit(prepared, lambda1=[10, 0.01], lambda2=[0.1, 0.01], n_permutations=0)
    chosen = searched.cross_validation.query("chosen").iloc[0]
    assert searched.params["lambda1"] == chosen["lambda1"] == 0.01
    direct = rf.simic.fit(prepared, lambda2=chosen["lambda2"], n_permutations=0)
    pd.testing.assert_frame_equal(searched.edges, direct.edges)


@pytest.mark.parametrize("transitions", ["smooth", "literal"])
def test_the_papers_benchmark_is_recovered(transitions):
    truth = rf.datasets.simic_benchmark(transitions=transitions, rng=3)
    result = rf.simic.fit(truth.data, tfs=truth.tfs, n_permutations=0, **AS_GIVEN)
    assert truth.agreement(result.weights)["kappa"] >= 0.95
    assert 0.75 < result.targets["r2"].mean() < 0.9
    assert (
        truth.agreement(result.weights.assign(state=result.weights["state"].to_numpy()[::-1]))["kappa"] < 0.6
    )


def test_true_edges_are_resampled_more_often_than_false_ones():
    truth = rf.datasets.simic_benchmark(n_states=2, n_cells=300, n_tfs=15)
    edges = rf.simic.fit(
        truth.data, tfs=truth.tfs, min_r2=0, weight_share=0.99, n_permutations=0, n_resamples=20, **AS_GIVEN
    ).edges
    places = truth.tfs.get_indexer(edges["source"]), truth.targets.get_indexer(edges["target"])
    real = truth.weights[edges["state"].to_numpy(int), *places] != 0
    assert edges["frequency"][real].mean() > 0.99
    assert edges["frequency"][~real].mean() < 0.8


@pytest.mark.parametrize("center", [False, True])
def test_no_tf_explains_itself(counts, tfs, center):
    result = rf.simic.fit(
        counts, groupby="state", tfs=tfs, targets=[*tfs[::-2], "G3"], center=center, min_r2=0
    )
    assert set(result.weights["target"]) == {*tfs[::-2], "G3"}
    assert not (result.weights["source"] == result.weights["target"]).any()

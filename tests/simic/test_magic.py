import sys

import numpy as np
import pytest
from anndata import AnnData
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.decomposition import TruncatedSVD

import regnet_fast as rf
from regnet_fast.pp.diffusion import diffusion
from regnet_fast.runtime import Workers
from regnet_fast.simic.selection import most_variable


def normalized(counts):
    dense = counts.X.toarray().astype(float)
    return np.sqrt(1e4 * dense / dense.sum(axis=1, keepdims=True))


def dense_magic(values, points, knn=5, steps=3):
    distances = cdist(points, points)
    ordered = np.sort(distances, axis=1)
    affinity = np.exp(-distances / ordered[:, [knn]]) * (distances <= ordered[:, [3 * knn]])
    affinity[affinity < 1e-4] = 0
    kernel = affinity + affinity.T
    return np.linalg.matrix_power(kernel / kernel.sum(axis=1, keepdims=True), steps) @ values


@pytest.mark.parametrize(("knn", "steps"), [(5, 3), (2, 1)])
def test_values_equal_a_dense_reference(counts, knn, steps):
    points = np.random.default_rng(0).normal(size=(counts.n_obs, 3))
    imputed = rf.pp.magic(counts, components=points, n_neighbors=knn, steps=steps)
    np.testing.assert_allclose(imputed.X, dense_magic(normalized(counts), points, knn, steps), rtol=1e-5)
    assert imputed.obs.equals(counts.obs)


def test_reordering_the_cells_for_the_cache_changes_no_value(monkeypatch):
    module = sys.modules["regnet_fast.pp.neighbors"]
    monkeypatch.setattr(module, "MAX_EXACT", 10)
    monkeypatch.setattr(module, "_LIST_LENGTH", 100)  # few lists, so that every point visits all
    rng = np.random.default_rng(0)
    points, values = rng.normal(size=(700, 3)), rng.random((700, 70), np.float32)
    graph, expected = diffusion(points, rng=0, workers=Workers(1)), dense_magic(values, points)
    assert (np.diff(graph.order) < 0).any()
    np.testing.assert_allclose(graph.shares() @ values, expected.mean(axis=0), rtol=1e-4)
    graph.smooth(values, n_threads=3)
    np.testing.assert_allclose(values, expected, rtol=1e-5)


def test_values_equal_magic_impute(counts):
    magic = pytest.importorskip("magic")
    values = sparse.csr_matrix(normalized(counts))
    model = magic.MAGIC(random_state=0, verbose=0)
    expected = model.fit_transform(values, genes="all_genes")
    np.testing.assert_allclose(rf.pp.magic(counts, components=model.graph.data_nu).X, expected, rtol=1e-5)


def test_default_graph_uses_uncentred_components_of_all_genes(counts):
    values = normalized(counts)
    expected = dense_magic(values, TruncatedSVD(100, random_state=0).fit_transform(sparse.csr_matrix(values)))
    imputed = rf.pp.magic(counts, genes=["g7", "TF1"])
    assert imputed.var_names.tolist() == ["G7", "TF1"]
    assert np.median(np.abs(imputed.X - expected[:, [23, 1]])) < 1e-3


def test_identical_and_empty_cells_stay_finite():
    counts = np.repeat([[3, 0, 1], [0, 0, 0], [0, 5, 5]], 20, axis=0)
    np.testing.assert_allclose(rf.pp.magic(AnnData(counts), normalize=False).X, counts, atol=1e-5)
    assert np.isfinite(rf.pp.magic(AnnData(counts)).X).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"genes": ["G1", "nothing"]}, "nothing"),
        ({"components": np.zeros((5, 2))}, "one row for each"),
        ({"steps": 0}, "steps"),
        ({"n_neighbors": 900}, "n_neighbors"),
    ],
)
def test_bad_options(counts, options, message):
    with pytest.raises(ValueError, match=message):
        rf.pp.magic(counts, **options)


@pytest.mark.parametrize("seed", range(6))
def test_selection_equals_imputing_every_gene(seed):
    rng = np.random.default_rng(seed)
    values = np.sqrt(rng.poisson(rng.lognormal(-1, 1.5, 500) * rng.lognormal(0, 1, (201 + seed, 500))))
    values[:, 3] = 2
    values -= values.mean(axis=0) * (seed == 5)
    points = rng.normal(size=(len(values), 2))
    operator = diffusion(points, rng=0, workers=Workers(1)) if seed % 2 else None
    smooth = dense_magic(values, points) if seed % 2 else values
    mad = np.median(np.abs(smooth - smooth.mean(axis=0)), axis=0)
    stored, candidates = sparse.csc_array(values.astype(np.float32)), np.arange(500)
    np.testing.assert_allclose(
        mad[most_variable(stored, candidates, 40, operator, Workers(2))], np.sort(mad)[::-1][:40], rtol=1e-4
    )
    assert set(most_variable(stored, candidates, 500, operator, Workers(2))) == set(
        np.flatnonzero(mad > 1e-9)
    )

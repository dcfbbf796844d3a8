import sys
from functools import partial

import numpy as np
import pytest
from anndata import AnnData
from scipy import sparse
from sklearn.decomposition import TruncatedSVD

from regnet_fast import pp
from regnet_fast.io import open_dataset
from regnet_fast.runtime import Workers, settings


def planted(n_cells, n_genes, seed=0):
    rng = np.random.default_rng(seed)
    rates = rng.gamma(0.5, 1, (n_cells, 4)) @ rng.gamma(0.5, 1, (4, n_genes))
    return sparse.csr_matrix(rng.poisson(rates), dtype=np.float32)


def components(counts, n_threads=1, **options):
    return pp.components(open_dataset(AnnData(counts)).rna, workers=Workers(n_threads), **options)


def assert_same_up_to_sign(ours, theirs, tolerance):
    aligned = theirs * np.sign((ours * theirs).sum(axis=0))
    assert np.abs(ours - aligned).max() < tolerance * np.abs(theirs).max()


@pytest.mark.parametrize("shape", [(300, 80), (80, 300)])
def test_centred_components_match_a_dense_svd(shape):
    counts = planted(*shape)
    dense = counts.toarray().astype(float)
    left, singular, _ = np.linalg.svd(dense - dense.mean(axis=0), full_matrices=False)
    assert_same_up_to_sign(components(counts, n_components=4), (left * singular)[:, :4], 1e-4)


@pytest.mark.parametrize("shape", [(300, 120), (120, 300)])
def test_a_seed_gives_the_axes_of_scikit_learn_even_among_noise(shape):
    counts = planted(*shape)
    scaled = pp.scale_cells(sparse.csr_array(counts, dtype=float), 100)
    expected = TruncatedSVD(20, random_state=3).fit(scaled).transform(scaled)
    transform = partial(pp.scale_cells, total=100)
    ours = components(counts, n_components=20, transform=transform, center=False, rng=3)
    assert_same_up_to_sign(ours, expected, 1e-3)


def test_a_sample_finds_the_same_space_at_any_block_size_and_thread_count(monkeypatch):
    counts = planted(900, 60)
    full = components(counts, n_components=4)
    monkeypatch.setattr(sys.modules["regnet_fast.pp.components"], "MAX_SAMPLE", 300)
    sampled = components(counts, n_components=40)
    design = np.column_stack([sampled[:, :4], np.ones(900)])
    assert np.linalg.lstsq(design, full)[1].sum() < 0.01 * (full**2).sum()
    monkeypatch.setattr(settings, "block_mb", 0.01)
    np.testing.assert_array_equal(components(counts, n_threads=3, n_components=40), sampled)


@pytest.mark.parametrize("shape", [(5, 40), (40, 5), (1, 3)])
def test_more_components_than_the_data_holds_keep_every_distance(shape):
    counts = planted(*shape)
    points, dense = components(counts, n_components=30), counts.toarray()
    assert points.shape == (shape[0], min(shape))
    distances = [np.linalg.norm(x - x[0], axis=1) for x in (points, dense)]
    np.testing.assert_allclose(*distances, atol=1e-3)


def test_an_empty_cell_stays_empty():
    scaled = pp.scale_cells(sparse.csr_array([[1.0, 3.0], [0.0, 0.0]]), 8)
    np.testing.assert_array_equal(scaled.toarray(), [[2, 6], [0, 0]])

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import regnet_fast as rf
from regnet_fast.io import open_dataset
from regnet_fast.pp.partition import allot, split_evenly
from regnet_fast.runtime import Workers, settings


@pytest.fixture(scope="module")
def data():
    return rf.datasets.simulate(n_cells=600, n_genes=200, n_peaks=600, n_groups=4, depth=3).data


def metacells(data, n_threads=1, groupby="cell_type", atac=True, **options):
    dataset = open_dataset(data, groupby=groupby, atac=atac)
    return rf.pp.metacells(dataset, workers=Workers(n_threads), **options)


def test_both_modalities_are_summed_over_the_same_cells_of_one_label(data):
    found = metacells(data)
    assert len(found.sizes) == 60 and found.coordinates.shape == (60, 2)
    assert list(found.labels[found.assignment]) == list(data.obs["cell_type"])
    for name in ("rna", "atac"):
        sums = data[name].to_df().groupby(found.assignment).sum().to_numpy()
        depth = sums.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(getattr(found, name), np.log1p(sums / depth * np.median(depth)), rtol=1e-5)


def test_without_labels_metacells_still_follow_the_cell_types(data):
    found = metacells(data, groupby=None)
    assert found.labels is None
    assert pd.crosstab(found.assignment, data.obs["cell_type"].to_numpy()).max(axis=1).sum() > 0.85 * 600


def test_blocks_threads_and_saving_change_nothing(data, monkeypatch, tmp_path):
    expected = metacells(data)
    monkeypatch.setattr(settings, "block_mb", 0.05)
    metacells(data, n_threads=3).save(tmp_path / "metacells")
    found = rf.load(tmp_path / "metacells")
    for field in ("assignment", "rna", "atac", "coordinates", "labels"):
        np.testing.assert_array_equal(getattr(found, field), getattr(expected, field))


@pytest.mark.parametrize("counts", [np.ones((12, 3)), np.eye(3), np.arange(30.0)[:, None]])
def test_tiny_and_featureless_data_give_finite_profiles(counts):
    found = metacells(AnnData(counts), groupby=None, atac=False)
    assert found.atac is None and found.sizes.min() >= 1
    assert np.isfinite(found.rna).all() and np.isfinite(found.coordinates).all()


@pytest.mark.parametrize("count", [3, 601])
def test_an_impossible_count_is_refused(data, count):
    with pytest.raises(ValueError, match=r"from 4 .* to 600"):
        metacells(data, n_metacells=count)


@pytest.mark.parametrize("seed", range(20))
def test_sets_stay_near_the_mean_size_despite_outliers(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, 400))
    n_sets = int(rng.integers(1, n + 1))
    sizes = np.bincount(split_evenly(rng.standard_cauchy((n, 3)), n_sets))
    assert len(sizes) == n_sets
    assert max(1, int(n / n_sets / 1.5)) <= sizes.min() and sizes.max() <= np.ceil(1.5 * n / n_sets)


def test_every_group_gets_a_set_and_none_more_than_it_has_cells():
    assert allot(12, np.array([1000, 100, 1])).tolist() == [10, 1, 1]
    assert allot(6, np.array([3, 2, 1])).tolist() == [3, 2, 1]

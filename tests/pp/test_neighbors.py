import sys

import numpy as np
import pytest
from scipy.spatial import KDTree

from regnet_fast import pp
from regnet_fast.runtime import Workers


@pytest.mark.parametrize("seed", range(12))
def test_exact_search_matches_a_tree(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([2, 17, 100, 701]))
    k = int(rng.integers(1, min(n, 30)))
    points = 1e4 + rng.normal(size=(n, rng.integers(2, 40)))
    indices, distances = pp.neighbors(points, k, workers=Workers(2))
    expected_distances, expected = KDTree(points).query(points, k + 1)
    np.testing.assert_array_equal(indices, expected[:, 1:])
    np.testing.assert_allclose(distances, expected_distances[:, 1:])


def test_a_point_among_its_copies_is_not_its_own_neighbour():
    indices, distances = pp.neighbors(np.repeat(np.eye(3), 40, axis=0), 5, workers=Workers(1))
    assert not (indices == np.arange(120)[:, None]).any()
    assert not distances.any()


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_unit_of_the_coordinates_does_not_matter(scale):
    points = np.random.default_rng(0).normal(size=(200, 4))
    indices = pp.neighbors(scale * points, 5, workers=Workers(1))[0]
    np.testing.assert_array_equal(indices, KDTree(points).query(points, 6)[1][:, 1:])


def test_approximate_search_finds_nearly_all_at_any_thread_count(monkeypatch):
    points = np.random.default_rng(0).normal(size=(4000, 5))
    module = sys.modules["regnet_fast.pp.neighbors"]
    monkeypatch.setattr(module, "MAX_EXACT", 100)
    monkeypatch.setattr(module, "_LIST_LENGTH", 100)
    indices, distances = pp.neighbors(points, 10, workers=Workers(1))
    expected = KDTree(points).query(points, 11)[1][:, 1:]
    assert (indices[:, :, None] == expected[:, None, :]).any(axis=2).mean() > 0.97
    np.testing.assert_allclose(distances, np.linalg.norm(points[indices] - points[:, None], axis=2))
    np.testing.assert_array_equal(pp.neighbors(points, 10, workers=Workers(3))[0], indices)
    many = pp.neighbors(points, 700, workers=Workers(1))[0]  # more than the first lists hold
    assert many.min() >= 0 and len(set(many[0])) == 700


def test_many_copies_of_a_point_are_not_all_compared(monkeypatch):
    module, lengths = sys.modules["regnet_fast.pp.neighbors"], []
    search = module.nearest_in_lists

    def watched(points, lists, *others):
        lengths.extend(np.bincount(lists[:, 0]))
        return search(points, lists, *others)

    for name, value in {"MAX_EXACT": 100, "_LIST_LENGTH": 40, "nearest_in_lists": watched}.items():
        monkeypatch.setattr(module, name, value)
    points = np.vstack([np.zeros((3000, 3)), np.random.default_rng(0).normal(size=(1000, 3))])
    assert not pp.neighbors(points, 5, workers=Workers(1))[1][:3000].any()
    assert max(lengths) < 600


@pytest.mark.parametrize(
    ("points", "k", "cause"), [(np.eye(3), 3, "from 1 to 2"), ([[np.nan], [1]], 1, "finite")]
)
def test_bad_input_is_refused(points, k, cause):
    with pytest.raises(ValueError, match=cause):
        pp.neighbors(points, k, workers=Workers(1))

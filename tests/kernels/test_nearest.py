import numpy as np
import pytest
from scipy.spatial.distance import cdist

from regnet_fast import kernels
from regnet_fast.kernels import _nearest


@pytest.fixture(autouse=True, params=kernels._core.instruction_sets())
def instruction_set(request, monkeypatch):
    monkeypatch.setattr(_nearest, "_BLOCK", 40)
    monkeypatch.setattr(_nearest, "_LONGEST_MEETING", 50)
    with kernels.use_instruction_set(request.param):
        yield


def grid_points(rng, size, width):
    """Whole numbers: every distance is exact, and many tie."""
    return rng.integers(-3, 4, (size, width)).astype(np.float32)


def plain_nearest(squared, count):
    nearest = np.argsort(squared, axis=1, kind="stable")[:, :count]
    return np.where(np.isfinite(np.take_along_axis(squared, nearest, axis=1)), nearest, -1)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("n_threads", [1, 3])
def test_searches_equal_a_sort_at_any_thread_count(seed, n_threads):
    rng = np.random.default_rng(seed)
    width, count = rng.integers(1, 20), rng.integers(1, 30)
    points, others = (grid_points(rng, rng.integers(30, 300), width) for _ in range(2))
    squared = cdist(points, points, "sqeuclidean")
    found = _nearest.nearest_of_all(points, count, n_threads)
    np.testing.assert_array_equal(found, plain_nearest(squared, count))
    found = _nearest.nearest_keys(others, points, count, n_threads)
    np.testing.assert_array_equal(found, plain_nearest(cdist(others, points, "sqeuclidean"), count))

    n_lists = 3 + 8 * seed
    lists = rng.random((len(points), n_lists)).argsort()[:, :2]
    visits = (lists[:, None, :] == lists[None, :, :1]).any(axis=2)
    found = _nearest.nearest_in_lists(points, lists, count, n_threads)
    np.testing.assert_array_equal(found, plain_nearest(np.where(visits | visits.T, squared, np.inf), count))


def test_rows_that_do_not_exist_are_refused():
    points = np.zeros((4, 2), np.float32)
    with pytest.raises(ValueError, match="do not exist"):
        _nearest.rank_candidates(points, np.full((4, 3), 4, np.int32), 2, 1)

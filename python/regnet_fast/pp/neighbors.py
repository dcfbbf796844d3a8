"""Nearest neighbours: exact for few points, and among the lists of nearby centres for many."""

import numpy as np
from scipy import sparse

from ..kernels._nearest import nearest_in_lists, nearest_keys, nearest_of_all, rank_candidates
from ..kernels._product import sparse_product
from ..runtime import Workers, blas_threads, require_memory
from .partition import split_evenly

MAX_EXACT = 30_000
_SPARE = 4  # Extra candidates, because the search ranks by float32 products.
# Lists of a fixed length, of which a fixed number are visited, keep the cost of a point level.
_LIST_LENGTH = 512
_VISITS = 8
_MOST_LENGTHS = 12
_SAMPLED_PER_LIST = 32
_CENTER_STEPS = 6
_FEWEST_REGIONS, _MOST_REGIONS = 6, 128


def neighbors(points: np.ndarray, k: int, *, rng: int = 0, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
    """Each point's `k` nearest other points, by Euclidean distance.

    Up to 30,000 points the search is exact, as far as float32 tells distances apart. Beyond that each
    point is compared with some 5,000 near it. The thread count never changes the result.

    Returns
    -------
    indices, distances
        Two arrays of points x `k`, nearest first.
    """
    points = np.asarray(points)
    if points.ndim != 2 or not np.isfinite(points).all():
        raise ValueError("points must be a matrix of finite numbers, with one row for each point.")
    n_points = len(points)
    if not 1 <= k < n_points:
        raise ValueError(f"k must be from 1 to {n_points - 1}, one less than the number of points, not {k}.")
    count = min(n_points, k + 1 + _SPARE)
    require_memory(4 * points.size + 16 * n_points * count, "The search for neighbours", "ask for fewer")

    if n_points <= MAX_EXACT:
        candidates = nearest_of_all(_standardized(points), count, workers.n_threads)
    else:
        candidates = _approximate(_standardized(points), count, rng, workers.n_threads)
    return rank_candidates(points, candidates, k, workers.n_threads)


def local_order(points: np.ndarray, n_threads: int) -> np.ndarray:
    """An order of the points in which many neighbours lie close enough to share the cache."""
    n_regions = min(_MOST_REGIONS, len(points) // _LIST_LENGTH)
    if n_regions < _FEWEST_REGIONS:
        return np.arange(len(points))
    points = _standardized(points)
    centers = _centers(points, n_regions, np.random.default_rng(0), n_threads)
    with blas_threads(1):
        places = split_evenly(centers, len(centers))
    return np.argsort(places[nearest_keys(points, centers, 1, n_threads)[:, 0]], kind="stable")


def _standardized(points: np.ndarray) -> np.ndarray:
    """Centred and within -1 to 1, so that float32 holds the squares and loses little of a difference."""
    moved = np.subtract(points, points.mean(axis=0), dtype=np.result_type(points, np.float32), order="C")
    moved /= max(moved.max(initial=0), -moved.min(initial=0)) or 1
    return moved.astype(np.float32, copy=False)


def _approximate(points: np.ndarray, count: int, rng: int, n_threads: int) -> np.ndarray:
    random = np.random.default_rng(rng)
    centers = _centers(points, len(points) // _LIST_LENGTH, random, n_threads)
    lists = nearest_keys(points, centers, min(_VISITS, len(centers)), n_threads)
    # Copies of one point all share a list, whose cost would be quadratic: long lists are split at random.
    n_parts = 1 + np.bincount(lists[:, 0], minlength=len(centers)) // (_MOST_LENGTHS * _LIST_LENGTH)
    lists = (np.cumsum(n_parts) - n_parts)[lists] + random.permutation(len(points))[:, None] % n_parts[lists]
    candidates = nearest_in_lists(points, lists, count, n_threads)
    if len(lonely := np.flatnonzero(candidates[:, -1] < 0)):
        candidates[lonely] = nearest_keys(points[lonely], points, count, n_threads)
    return candidates


def _centers(points: np.ndarray, n_centers: int, rng: np.random.Generator, n_threads: int) -> np.ndarray:
    """A few steps of k-means on a sample. A centre that loses all its points is dropped."""
    sample = points[rng.choice(len(points), _SAMPLED_PER_LIST * n_centers, replace=False)]
    centers = sample[:n_centers].copy()
    for _ in range(_CENTER_STEPS):
        nearest = nearest_keys(sample, centers, 1, n_threads)[:, 0]
        _, homes, sizes = np.unique(nearest, return_inverse=True, return_counts=True)
        centers = sparse_product(
            sparse.csr_array((1 / sizes[homes], (homes, np.arange(len(sample))))), sample
        )
    return centers

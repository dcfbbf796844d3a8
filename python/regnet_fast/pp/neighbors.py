"""Nearest neighbours: exact for few points, from a Faiss inverted file for many."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from regnet_fast.runtime import Workers

MAX_EXACT = 30_000
_SPARE = 4  # Extra candidates, because the search ranks by float32 products.
_QUERIES = 256
_FOLD = 16
# Lists of a fixed length, of which a fixed number are searched, keep the cost of a point level.
_LIST_LENGTH = 1024
_PROBES = 6

Search = Callable[[np.ndarray], np.ndarray]


def neighbors(points: np.ndarray, k: int, *, rng: int = 0, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
    """Each point's `k` nearest other points, by Euclidean distance.

    Up to 30,000 points the search is exact, as far as float32 tells distances apart. Beyond that each
    point is compared with some 6,000 near it. The thread count never changes the result.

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

    centered = np.subtract(points, points.mean(axis=0), dtype=np.result_type(points, np.float32))
    centered = np.ascontiguousarray(centered, dtype=np.float32)
    n_candidates = min(n_points, k + 1 + _SPARE)
    if n_points <= MAX_EXACT:
        search, order = _exact_search(centered, n_candidates), np.arange(n_points)
    else:
        search, order = _approximate_search(centered, n_candidates, rng)

    batches = np.array_split(order, -(-n_points // _QUERIES))
    found = Workers(workers.n_threads).map(_nearest, batches, search, points, k, label="neighbours")
    indices, distances = np.empty((n_points, k), np.int32), np.empty((n_points, k))
    for rows, (index, distance) in zip(batches, found, strict=True):
        indices[rows], distances[rows] = index, distance
    return indices, distances


def _nearest(rows: np.ndarray, search: Search, points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    candidates = np.sort(search(rows), axis=1)
    offsets = np.subtract(points[candidates], points[rows, None], dtype=np.float64)
    squared = np.einsum("ijk,ijk->ij", offsets, offsets)
    squared[candidates == rows[:, None]] = np.inf
    best = np.argsort(squared, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(candidates, best, axis=1), np.sqrt(np.take_along_axis(squared, best, axis=1))


def _exact_search(points: np.ndarray, n_candidates: int) -> Search:
    """One product gives x.y - |y|^2 / 2, which is largest for the y nearest to x."""
    n_points, width = points.shape
    n_padded = _FOLD * max(-(-n_points // _FOLD), n_candidates)
    keys = np.zeros((n_padded, width + 1), np.float32)
    keys[:n_points, :width] = points
    keys[:n_points, width] = -0.5 * np.einsum("ij,ij->i", points, points)
    keys[n_points:, width] = np.finfo(np.float32).min
    queries = np.column_stack([points, np.ones(n_points, np.float32)])
    return lambda rows: _largest(queries[rows] @ keys.T, n_candidates)


def _largest(scores: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's `count` largest scores.

    They lie in the `count` bundles of columns with the largest maxima, and a maximum is far cheaper
    than a partition.
    """
    peaks = scores.reshape(len(scores), _FOLD, -1).max(axis=1)
    bundles = np.argpartition(peaks, -count, axis=1)[:, -count:]
    columns = (bundles[:, None, :] + peaks.shape[1] * np.arange(_FOLD)[:, None]).reshape(len(scores), -1)
    best = np.argpartition(np.take_along_axis(scores, columns, axis=1), -count, axis=1)[:, -count:]
    return np.take_along_axis(columns, best, axis=1)


def _approximate_search(points: np.ndarray, n_candidates: int, rng: int) -> tuple[Search, np.ndarray]:
    """The search, and an order of the points in which successive queries read the same lists."""
    import faiss
    from threadpoolctl import threadpool_limits

    n_points, width = points.shape
    index: Any = faiss.index_factory(width, f"IVF{n_points // _LIST_LENGTH},Flat")
    index.cp.seed, index.cp.niter, index.cp.max_points_per_centroid = rng % 2**31, 8, 64
    with threadpool_limits(1):
        index.train(points)
        index.add(points)
        lists = index.quantizer.assign(points, 1).ravel()
    return partial(_probe, index, points, n_candidates), np.argsort(lists, kind="stable")


def _probe(index: Any, points: np.ndarray, n_candidates: int, rows: np.ndarray) -> np.ndarray:
    import faiss

    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)  # A setting of the calling thread, which is already one of several.
    settings = faiss.SearchParametersIVF()
    settings.nprobe = _PROBES
    while True:
        found = index.search(points[rows], n_candidates, params=settings)[1]
        if found.min() >= 0:  # Else the lists searched held too few points.
            faiss.omp_set_num_threads(before)
            return found
        settings.nprobe *= 2

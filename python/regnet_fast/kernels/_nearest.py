"""Nearest points, for the library's own use. Coordinates must be finite, with squares that fit float32."""

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._checks import native
from ._sparse import float_type

_BLOCK = 256
_LONGEST_MEETING = 2048  # so that its keys stay in cache, and the threads share a long list


def nearest_keys(queries: np.ndarray, keys: np.ndarray, count: int, n_threads: int) -> NDArray[np.int32]:
    """The `count` nearest of all keys to each query."""
    meetings = [
        (*visitors, *hosts)
        for visitors in _pieces(0, len(queries), _LONGEST_MEETING)
        for hosts in _pieces(0, len(keys), _LONGEST_MEETING)
    ]
    return _find(queries, keys, np.arange(max(len(queries), len(keys))), meetings, count, n_threads)


def nearest_of_all(points: np.ndarray, count: int, n_threads: int) -> NDArray[np.int32]:
    """The `count` nearest points to each, itself among them. Each pair is measured once."""
    meetings = _all_pairs(0, len(points), _BLOCK)
    return _find(points, points, np.arange(len(points)), meetings, count, n_threads)


def nearest_in_lists(points: np.ndarray, lists: np.ndarray, count: int, n_threads: int) -> NDArray[np.int32]:
    """As `nearest_of_all`, but only pairs of which one visits the other's list; -1 if they are too few.

    A point belongs to the first of its `lists` (points x visits), and visits all of them.
    """
    n_lists, n_visits = int(lists.max()) + 1, lists.shape[1]
    # Each list's members, and then each list's other visitors.
    slots = (lists + n_lists * (np.arange(n_visits) > 0)).ravel()
    rows = np.argsort(slots.astype(np.min_scalar_type(2 * n_lists)), kind="stable") // n_visits
    edges = np.r_[0, np.cumsum(np.bincount(slots, minlength=2 * n_lists))].tolist()
    meetings = []
    # Members are the likeliest neighbours: with them first, fewer later pairs reach a shortlist.
    for home in range(n_lists):
        meetings += _all_pairs(edges[home], edges[home + 1], _LONGEST_MEETING)
    for home in range(n_lists):
        visitors = edges[n_lists + home], edges[n_lists + home + 1]
        meetings += [(*visitors, *hosts) for hosts in _pieces(edges[home], edges[home + 1], _LONGEST_MEETING)]
    return _find(points, points, rows, meetings, count, n_threads)


def rank_candidates(
    points: np.ndarray, candidates: NDArray[np.int32], k: int, n_threads: int
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Each point's `k` nearest candidates but itself, and their distances, measured in float64."""
    return _core.rank_candidates(native(points, float_type(points.dtype)), candidates, k, n_threads)


def _pieces(start: int, stop: int, size: int) -> list[tuple[int, int]]:
    return [(first, min(first + size, stop)) for first in range(start, stop, size)]


def _all_pairs(start: int, stop: int, size: int) -> list[tuple[int, int, int, int]]:
    """Each block meets itself, and then all later points."""
    blocks = _pieces(start, stop, size)
    return [(*block, *block) for block in blocks] + [(block[1], stop, *block) for block in blocks[:-1]]


def _find(
    queries: np.ndarray, keys: np.ndarray, rows: np.ndarray, meetings: list, count: int, n_threads: int
) -> NDArray[np.int32]:
    ranges = np.array(meetings, np.int64)
    return _core.find_nearest(queries, keys, native(rows, np.int32), ranges, count, n_threads)

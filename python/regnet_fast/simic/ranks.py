"""Ranks within rows, as ``scipy.stats.rankdata`` gives them, several times faster."""

import numpy as np

_VALUES_IN_CACHE = 1 << 15


def rank_rows(values: np.ndarray) -> np.ndarray:
    """Ascending ranks from 1, as float32. Values that tie in float32 share their mean rank."""
    ranks = np.empty(values.shape, np.float32)
    step = max(1, _VALUES_IN_CACHE // values.shape[1])
    places = np.arange(step * values.shape[1]).reshape(step, -1)
    untied = np.tile(np.arange(1, values.shape[1] + 1, dtype=np.float32), step)
    for start in range(0, len(values), step):
        part = values[start : start + step]
        # Sorting integers that carry their own place is faster than an argsort and a gather.
        keys = _ordered_integers(part).astype(np.int64)
        keys <<= 32
        keys |= places[: len(part)]
        keys.sort()
        ranked = _average_ties(untied[: keys.size], keys >> 32)
        keys &= 0xFFFFFFFF
        ranks[start : start + step].ravel()[keys.ravel()] = ranked
    return ranks


def _ordered_integers(values: np.ndarray) -> np.ndarray:
    """Integers that compare as the floats do. Adding zero turns -0.0 into 0.0."""
    bits = np.add(values, 0, dtype=np.float32).view(np.int32)
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)


def _average_ties(ranks: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """``ranks`` of the flattened, sorted rows, with each run of equal values set to its mean."""
    width, flat = ordered.shape[1], ordered.ravel()
    repeats = np.zeros(len(flat) + 1, bool)
    np.equal(flat[1:], flat[:-1], out=repeats[1:-1])
    repeats[::width] = False
    first, last = np.flatnonzero(repeats[1:] != repeats[:-1]).reshape(-1, 2).T
    if len(first):
        ranks = ranks.copy()
        ranks[repeats[1:] | repeats[:-1]] = np.repeat((ranks[first] + ranks[last]) / 2, last - first + 1)
    return ranks

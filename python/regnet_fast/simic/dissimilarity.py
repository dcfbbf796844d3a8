"""How far a TF's activity differs between states."""

from collections.abc import Sequence

import numpy as np

_N_BINS = 100
_EDGES = np.linspace(0, 1, _N_BINS + 1)


def minmax_distance(scores: np.ndarray, states: Sequence[np.ndarray]) -> np.ndarray:
    """For each TF, how little the states' histograms of ``scores`` (cells, TFs) overlap.

    It is 0 for equal histograms and 1 for disjoint ones; for two states it is the total
    variation. It is NaN for a TF with scores in fewer than two states.
    """
    counts = np.stack([_histograms(scores[rows]) for rows in states])
    totals = counts.sum(axis=2, keepdims=True)
    shares = counts / np.where(totals > 0, totals, np.nan)
    spread = (np.fmax.reduce(shares) - np.fmin.reduce(shares)).sum(axis=1)
    n_scored = np.count_nonzero(totals[:, :, 0], axis=0)
    return spread / np.where(n_scored >= 2, n_scored, np.nan)


def _histograms(scores: np.ndarray) -> np.ndarray:
    """Counts (TFs, bins). Bins are closed on the left, the last on both sides. NaN sorts last."""
    ordered = np.ascontiguousarray(scores.T)
    ordered.sort()
    edges = np.r_[_EDGES[:-1], np.inf].astype(scores.dtype)
    return np.diff([column.searchsorted(edges) for column in ordered])

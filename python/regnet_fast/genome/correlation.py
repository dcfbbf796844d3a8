"""Correlations of profiles, and the binding that they suggest between a TF and a peak."""

from itertools import chain

import numpy as np
from scipy import sparse

from ..runtime import Workers

CORRELATION_FLOOR = 0.2
PEAKS_A_TF = 5_000
_VALUES_A_BLOCK = 1 << 25  # fixed, so that rounding does not depend on a setting
_FEWEST_METACELLS = 4


def correlation_scores(
    expression: np.ndarray, accessibility: np.ndarray, workers: Workers
) -> sparse.csr_array:
    """TF x peak ``max(0, r - 0.2)`` over the rows (metacells), for each TF's best 5,000 peaks."""
    if len(expression) < _FEWEST_METACELLS:
        raise ValueError(
            f'binding="correlation" needs at least {_FEWEST_METACELLS} metacells, not {len(expression)}: '
            "give more cells, or binding from motifs or ChIP-seq."
        )
    accessibility = np.asarray(accessibility, dtype=np.float32)
    n_metacells, n_peaks = accessibility.shape
    step = max(1, _VALUES_A_BLOCK // 64 // n_metacells)
    scales = np.concatenate(
        [_inverse_lengths(accessibility[:, at : at + step]) for at in range(0, n_peaks, step)]
    )
    tfs, step = unit_rows(expression.T), max(1, _VALUES_A_BLOCK // n_peaks)
    blocks = [tfs[at : at + step] for at in range(0, len(tfs), step)]
    found = workers.map(_best_peaks, blocks, accessibility, scales, label="TF-peak correlation")
    peaks, values = zip(*chain.from_iterable(found), strict=True)
    arrays = np.concatenate(values), np.concatenate(peaks), np.cumsum([0, *map(len, peaks)])
    return sparse.csr_array(arrays, shape=(len(tfs), n_peaks))


def unit_rows(profiles: np.ndarray) -> np.ndarray:
    """Centre each row and scale it to length 1. A constant row becomes zero."""
    rows = np.array(profiles, dtype=np.float32, order="C")
    rows -= rows[:, :1].copy()  # so that a constant row is exactly zero, whatever its mean rounds to
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-20)[:, None]
    return rows


def _inverse_lengths(values: np.ndarray) -> np.ndarray:
    """The factors that bring the centred columns to length 1; a constant column has the factor 0."""
    centred = np.subtract(values, values[0], dtype=np.float32)  # makes a constant column exactly 0
    centred -= centred.mean(axis=0)
    length = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    return 1 / np.where(length > 0, length, np.inf)


def _best_peaks(
    tfs: np.ndarray, accessibility: np.ndarray, scales: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each TF's peaks and scores. Of equal peaks at the cap, the first are kept."""
    rows = []
    for r in tfs @ accessibility:  # the TFs are centred, so the peaks need not be
        r *= scales
        peaks = np.flatnonzero(r > CORRELATION_FLOOR)
        if len(peaks) > PEAKS_A_TF:
            lowest = np.partition(r[peaks], -PEAKS_A_TF)[-PEAKS_A_TF]
            above = np.flatnonzero(r > lowest)
            peaks = np.sort(np.r_[above, np.flatnonzero(r == lowest)[: PEAKS_A_TF - len(above)]])
        rows.append((peaks, r[peaks] - CORRELATION_FLOOR))
    return rows

"""Binding guessed from the correlation of a TF's expression with a peak's accessibility."""

import numpy as np
from scipy import sparse

from ..runtime import Workers

CORRELATION_FLOOR = 0.2
PEAKS_A_TF = 5_000
_PEAKS_A_BLOCK = 8_192  # fixed, so that rounding does not depend on a setting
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
    n_peaks = accessibility.shape[1]
    blocks = (accessibility[:, start : start + _PEAKS_A_BLOCK] for start in range(0, n_peaks, _PEAKS_A_BLOCK))
    best = _BestPeaks(expression.shape[1])
    for excess in workers.map(_excess, blocks, _unit_columns(expression).T, label="TF-peak correlation"):
        best.add(excess)
    return best.scores()


def _unit_columns(values: np.ndarray) -> np.ndarray:
    """Centred columns of length 1, or 0 where constant."""
    centred = np.subtract(values, values[0], dtype=np.float32)  # makes a constant column exactly 0
    centred -= centred.mean(axis=0)
    length = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    return np.divide(centred, np.where(length > 0, length, 1), out=centred)


def _excess(accessibility: np.ndarray, tfs: np.ndarray) -> np.ndarray:
    excess = tfs @ _unit_columns(accessibility)
    excess -= CORRELATION_FLOOR
    return excess


class _BestPeaks:
    """The best peaks of each TF among the blocks added so far. Of equal ones, the first is kept."""

    def __init__(self, n_tfs: int) -> None:
        self.n_peaks = 0
        self.bars = np.zeros(n_tfs, dtype=np.float32)
        self.rows = [(np.empty(0, np.int64), np.empty(0, np.float32))] * n_tfs

    def add(self, block: np.ndarray) -> None:
        for tf, (peaks, values) in enumerate(self.rows):
            new = np.flatnonzero(block[tf] > self.bars[tf])
            peaks, values = np.append(peaks, self.n_peaks + new), np.append(values, block[tf, new])
            if len(values) > PEAKS_A_TF:
                self.bars[tf] = np.partition(values, -PEAKS_A_TF)[-PEAKS_A_TF]
                keep = values > self.bars[tf]
                keep[np.flatnonzero(values == self.bars[tf])[: PEAKS_A_TF - np.count_nonzero(keep)]] = True
                peaks, values = peaks[keep], values[keep]
            self.rows[tf] = peaks, values
        self.n_peaks += block.shape[1]

    def scores(self) -> sparse.csr_array:
        peaks, values = zip(*self.rows, strict=True)
        arrays = np.concatenate(values), np.concatenate(peaks), np.cumsum([0, *map(len, peaks)])
        return sparse.csr_array(arrays, shape=(len(self.rows), self.n_peaks))

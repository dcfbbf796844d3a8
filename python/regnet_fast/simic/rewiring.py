"""Whether a TF's weights differ between states, judged on values that were not imputed.

Imputation copies each cell's noise to its neighbours. Once states differ in anything, neighbours
share a state, each state has noise of its own, and every TF's imputed weights differ by more than
shuffled labels allow. Measured cells are independent, so shuffling them is a fair null.

The statistic is a score test of one network for all states. It sums the large standardised steps
that a refit of each state would take from that network, along one TF's weights.
"""

from dataclasses import dataclass

import numpy as np

from .states import rows_by_state

_RIDGE = 0.01
# Most of a TF's weights never change: only steps beyond two standard errors count.
_LEAST_SQUARED_STEP = 4


@dataclass(frozen=True)
class Residuals:
    """What the other TFs leave of each TF (``x``), and what the common network leaves of targets (``y``).

    ``mean_product`` is x'y per cell; ``own_tf`` is each target's place among the TFs, or -1.
    """

    x: np.ndarray
    y: np.ndarray
    mean_product: np.ndarray
    own_tf: np.ndarray


def common_residuals(x: np.ndarray, y: np.ndarray, codes: np.ndarray, own_tf: np.ndarray) -> Residuals:
    """Fit one network to all cells. Each state keeps its own means: a change of level is no rewiring."""
    x, y = _standardized(x, codes).astype(float), _standardized(y, codes)
    n_cells, n_tfs = x.shape
    partial = x @ np.linalg.inv(x.T @ x / n_cells + _RIDGE * np.eye(n_tfs))
    x, partial = x.astype(np.float32), partial.astype(np.float32)
    y -= x @ (partial.T @ y / n_cells)
    return Residuals(partial, y, partial.T @ y / n_cells, own_tf)


def _standardized(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    centered = np.empty_like(values)
    for rows in rows_by_state(codes, codes.max() + 1):
        part = values[rows]
        centered[rows] = part - part.mean(axis=0, dtype=float).astype(part.dtype)
    spread = np.sqrt(np.einsum("ij,ij->j", centered, centered) / len(values))
    centered /= np.where(spread > 0, spread, 1)
    return centered


def rewiring_scores(codes: np.ndarray, residuals: Residuals) -> np.ndarray:
    """Each TF's statistic under these labels."""
    n_tfs = residuals.x.shape[1]
    totals = np.zeros(n_tfs)
    others = np.arange(n_tfs)[:, None] != residuals.own_tf
    for rows in rows_by_state(codes, codes.max() + 1):
        x, y = residuals.x[rows], residuals.y[rows]
        step = x.T @ y - len(rows) * residuals.mean_product
        # Each state's own variance: states differ in noise, and sparse counts have long tails.
        variance = np.square(x, out=x).T @ np.square(y, out=y)
        variance += len(rows) * np.square(residuals.mean_product) + 1e-12
        squared = np.square(step) / (variance * (1 - len(rows) / len(codes)))
        totals += (np.maximum(squared - _LEAST_SQUARED_STEP, 0) * others).sum(axis=1)
    # The offset and the root make the null of a rarely positive sum about as skewed as any other's.
    return np.sqrt(totals + _LEAST_SQUARED_STEP)

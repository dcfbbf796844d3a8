"""Whether a TF's weights differ between states, judged on values that were not imputed.

Imputation copies each cell's noise to its neighbours. Once states differ in anything, neighbours
share a state, each state has noise of its own, and every TF's imputed weights differ by more than
shuffled labels allow. Measured cells are independent, so shuffling them is a fair null.

The statistic is a score test of one network for all states. It sums the large standardised steps
that a refit of each state would take from that network, along one TF's weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .states import rows_by_state

_RIDGE = 0.1
_TINY = 1e-12
_ROUNDING = 1e-6
# Most of a TF's weights never change: only steps beyond two standard errors count.
_LEAST_SQUARED_STEP = 4
# When a target gains or loses one TF, the weights of its others move a little too. That is not theirs.
_SHARE_OF_TARGETS_LARGEST = 1 / 3
_MOST_RELEVANCE = 16


@dataclass(frozen=True)
class Residuals:
    """What the other TFs leave of each TF (``x``), and what the common network leaves of targets (``y``).

    ``mean_product`` is x'y per cell, and ``squares`` the sum of its squared terms. ``relevance`` (TFs,
    targets) is larger for the edges of the common network, where one that only some states have still shows;
    it is 0 for a TF and itself.
    """

    x: np.ndarray
    y: np.ndarray
    mean_product: np.ndarray
    squares: np.ndarray
    relevance: np.ndarray


def common_residuals(x: np.ndarray, y: np.ndarray, codes: np.ndarray, own_tf: np.ndarray) -> Residuals:
    """Fit one network to all cells. Each state keeps its own means, so that only slopes are compared."""
    x, y = _standardized(x, codes).astype(float), _standardized(y, codes)
    n_cells, n_tfs = x.shape
    partial = x @ np.linalg.inv(x.T @ x / n_cells + _RIDGE * np.eye(n_tfs))
    x, partial = x.astype(np.float32), partial.astype(np.float32)
    products = partial.T @ y
    squared_z = np.square(products) / (np.square(partial).T @ np.square(y) + _TINY)
    relevance = (1 + np.minimum(squared_z, _MOST_RELEVANCE)) * (np.arange(n_tfs)[:, None] != own_tf)
    y -= x @ (products / n_cells)
    return Residuals(partial, y, partial.T @ y / n_cells, np.square(partial).T @ np.square(y), relevance)


def _standardized(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    centered = np.empty_like(values)
    for rows in rows_by_state(codes, codes.max() + 1):
        part = values[rows]
        centered[rows] = part - part.mean(axis=0, dtype=float).astype(part.dtype)
    spread = np.sqrt(np.einsum("ij,ij->j", centered, centered) / len(values))
    centered /= np.where(spread > 0, spread, 1)
    return centered


def _steps(codes: np.ndarray, residuals: Residuals) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each state's size, step and own variance: states differ in noise, and sparse counts have long tails."""
    *others, largest = sorted(rows_by_state(codes, codes.max() + 1), key=len)
    step_left, variance_left = np.zeros_like(residuals.squares), residuals.squares.copy()
    for rows in others:
        x, y = residuals.x[rows], residuals.y[rows]
        step = x.T @ y - len(rows) * residuals.mean_product
        variance = np.square(x, out=x).T @ np.square(y, out=y)
        step_left -= step
        variance_left -= variance
        yield len(rows), step, variance
    # The steps add up to zero, so the largest state needs no product.
    yield len(largest), step_left, np.maximum(variance_left, _ROUNDING * residuals.squares)


def rewiring_scores(codes: np.ndarray, residuals: Residuals) -> np.ndarray:
    """Each TF's statistic under these labels."""
    excess, floor = np.zeros_like(residuals.relevance), np.square(residuals.mean_product) + _TINY
    for n_cells, step, variance in _steps(codes, residuals):
        squared = np.square(step) / ((variance + n_cells * floor) * (1 - n_cells / len(codes)))
        squared *= residuals.relevance > 0
        threshold = np.maximum(_LEAST_SQUARED_STEP, _SHARE_OF_TARGETS_LARGEST * squared.max(axis=0))
        excess += np.maximum(squared - threshold, 0)
    # The offset and the root make the null of a rarely positive sum about as skewed as any other's.
    return np.sqrt((excess * residuals.relevance).sum(axis=1) + _LEAST_SQUARED_STEP)

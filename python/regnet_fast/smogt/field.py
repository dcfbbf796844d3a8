"""Where a change in expression would move each metacell, in a 2-D embedding."""

import numpy as np
from scipy import special
from scipy.spatial.distance import cdist

_TEMPERATURE = 0.05
_GRID = 25
_CELLS_A_POINT = 25


def cell_vectors(expression: np.ndarray, change: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    """Each metacell's mean step towards the neighbours whose difference from it is most like its `change`.

    `expression` and `change` are metacells x genes. The neighbours are the nearest fifth of the metacells.
    The mean step to all of them is taken off, so that no change gives exactly no arrow.
    """
    count = len(coordinates)
    distances = cdist(coordinates, coordinates)
    np.fill_diagonal(distances, np.inf)
    near = np.argsort(distances, axis=1, kind="stable")[:, : min(count // 5 + 1, count - 1)]
    likeness = np.take_along_axis(_correlations(expression, change), near, axis=1)
    preference = special.softmax(likeness / _TEMPERATURE, axis=1) - 1 / near.shape[1]
    lengths = np.take_along_axis(distances, near, axis=1)
    steps = (coordinates[near] - coordinates[:, None]) / np.where(lengths > 0, lengths, 1)[..., None]
    return np.einsum("ij,ijk->ik", preference, steps)


def grid_vectors(coordinates: np.ndarray, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The vectors smoothed onto a 25 x 25 grid: its x, its y, and y x x x 2 values, NaN far from any cell."""
    low, span = coordinates.min(axis=0), np.ptp(coordinates, axis=0)
    span = np.where(span > 0, span, 1)
    ticks = np.linspace(0.05, 0.95, _GRID)
    points = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
    # In units of the grid's spacing, so that the embedding's scale does not matter.
    distances = cdist(points, (coordinates - low) / span) / (ticks[1] - ticks[0])
    near = np.argsort(distances, axis=1, kind="stable")[:, :_CELLS_A_POINT]
    distances = np.take_along_axis(distances, near, axis=1)
    weights = np.exp(-2 * distances**2) * np.sqrt(2 / np.pi)  # the normal density, with SD 1/2
    smooth = np.einsum("ij,ijk->ik", weights, vectors[near]) / np.maximum(weights.sum(axis=1), 1)[:, None]
    smooth[distances[:, 0] > 1] = np.nan
    return low[0] + span[0] * ticks, low[1] + span[1] * ticks, smooth.reshape(_GRID, _GRID, 2)


def _correlations(expression: np.ndarray, change: np.ndarray) -> np.ndarray:
    """[i, j]: Pearson's r over genes between change[i] and expression[j] - expression[i]; 0 if undefined."""
    expression, change = (x - x.mean(axis=1, keepdims=True, dtype=np.float64) for x in (expression, change))
    products, gram = change @ expression.T, expression @ expression.T
    gaps = np.sqrt(np.maximum(gram.diagonal()[:, None] + gram.diagonal() - 2 * gram, 0))
    norms = np.linalg.norm(change, axis=1)[:, None] * gaps
    return np.divide(
        products - products.diagonal()[:, None], norms, out=np.zeros_like(norms), where=norms > 1e-12
    )

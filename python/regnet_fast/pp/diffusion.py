"""MAGIC's graph of similar cells, and diffusion over it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..kernels._product import multiply_in_place
from ..runtime import Workers
from .neighbors import local_order, neighbors

N_NEIGHBORS = 5
STEPS = 3
_SMALLEST_AFFINITY = 1e-4


@dataclass(frozen=True)
class Diffusion:
    """One step's row-stochastic matrix, over the cells in an ``order`` that keeps neighbours in cache."""

    step: sparse.csr_array
    order: np.ndarray

    def smooth(self, values: np.ndarray, steps: int = STEPS, n_threads: int = 1) -> None:
        """Diffuse C-ordered float32 values, cells x genes, in place."""
        multiply_in_place(self.step, steps, self.order, values, n_threads)

    def shares(self) -> np.ndarray:
        """How much each cell weighs in the mean of smoothed values."""
        shares = np.full((len(self.order), 1), 1 / len(self.order), np.float32)
        Diffusion(self.step.T.tocsr(), self.order).smooth(shares)
        return shares[:, 0]


def diffusion(points: np.ndarray, n_neighbors: int = N_NEIGHBORS, *, rng: int, workers: Workers) -> Diffusion:
    """Link each cell to three times ``n_neighbors``, with affinities that decay on the scale of that one."""
    n_cells = len(points)
    if not 1 <= n_neighbors < n_cells:
        raise ValueError(f"n_neighbors must be from 1 to {n_cells - 1:,} (cells - 1), not {n_neighbors!r}")
    width = min(3 * n_neighbors, n_cells - 1)
    nearest, distances = neighbors(points, width, rng=rng, workers=workers)
    order = local_order(points, workers.n_threads)
    nearest, distances = np.argsort(order)[nearest[order]], distances[order]
    bandwidth = np.maximum(distances[:, n_neighbors - 1, None], np.finfo(float).eps)
    affinity = np.exp(-distances / bandwidth)
    affinity[affinity < _SMALLEST_AFFINITY] = 0
    starts = np.arange(n_cells + 1) * width
    directed = sparse.csr_array((affinity.ravel(), nearest.ravel(), starts), shape=(n_cells, n_cells))
    directed.sort_indices()
    kernel = (directed + directed.T) / 2 + sparse.eye_array(n_cells)
    kernel.data /= np.repeat(kernel.sum(axis=1), np.diff(kernel.indptr))
    step = (kernel.data.astype(np.float32), kernel.indices.astype(np.int32), kernel.indptr)
    return Diffusion(sparse.csr_array(step, shape=kernel.shape), order)

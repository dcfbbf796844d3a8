"""The authors' start for the factorisation: the best of many NMFs of the mean effect, ``C ~ W H``."""

import numpy as np
from scipy.linalg import eigh

from ..runtime import Workers, blas_threads
from .descent import descend

# Starts that share each NumPy call. Fixed, so that results do not depend on the workers.
_BATCH = 10
_TRIAL_SWEEPS, _MAX_SWEEPS, _SETTLED = 50, 1000, 1e-6
_SPARE_DIRECTIONS = 20


def best_start(mean: np.ndarray, n_modules: int, *, n_starts: int, rng: int, workers: Workers) -> np.ndarray:
    """Try each start briefly on the leading part of the matrix, then finish the best on all of it."""
    n_tfs = len(mean)
    with blas_threads(1):
        first = max(0, n_tfs - n_modules - _SPARE_DIRECTIONS)
        values, vectors = eigh(mean, subset_by_index=(first, n_tfs - 1))
    seeds = np.random.SeedSequence(rng).spawn(n_starts)
    batches = [seeds[start : start + _BATCH] for start in range(0, n_starts, _BATCH)]
    scale = np.sqrt(mean.mean() / n_modules)
    trials = workers.map(_trial, batches, [vectors, (vectors * values).T], n_modules, scale, label="Starts")
    w, h, error = min(trials, key=lambda trial: trial[2])
    with blas_threads(1):
        error = np.inf
        for _ in range(_MAX_SWEEPS // 10):
            error, last = _alternate([mean], w, h, 10)[0], error
            if last - error <= _SETTLED * abs(error):
                break
    return w[0].T


def _trial(
    seeds: list[np.random.SeedSequence], factors: list[np.ndarray], n_modules: int, scale: float
) -> tuple[np.ndarray, np.ndarray, float]:
    shape = 2, n_modules, len(factors[0])
    draws = [np.random.default_rng(seed).standard_normal(shape, np.float32) for seed in seeds]
    w, h = scale * np.abs(np.stack(draws, axis=1))
    errors = _alternate(factors, w, h, _TRIAL_SWEEPS)
    best = [errors.argmin()]
    return w[best], h[best], errors.min()


def _alternate(factors: list[np.ndarray], w: np.ndarray, h: np.ndarray, n_sweeps: int) -> np.ndarray:
    """Update (starts, modules, TFs) arrays in place, for the symmetric product of ``factors``.

    Returns each start's squared error, less the energy of the matrix.
    """
    for moving, fixed in [(w, h), (h, w)] * n_sweeps:
        pulls: np.ndarray = fixed.reshape(-1, fixed.shape[2])
        for factor in factors:
            pulls = pulls @ factor
        pulls, gram = pulls.reshape(fixed.shape), fixed @ fixed.mT
        descend(moving, pulls, gram, range(gram.shape[1]))
    fitted = (gram * (h @ h.mT)).sum(axis=(1, 2), dtype=np.float64)
    return fitted - 2 * (pulls * h).sum(axis=(1, 2), dtype=np.float64)

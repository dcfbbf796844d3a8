"""``kernels.factorize`` against NumPy, or against torch on a GPU. Packing the effects is timed too."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

from ... import kernels
from ..baselines.factorize import Array, Fit, factorize_float32, factorize_float64, factorize_torch
from ..contest import Baseline, Contest, Scale

# groups, TFs, modules, steps
_SIZES = {
    "quick": [(3, 20, 2, 50), (10, 300, 7, 50)],
    "paper": [(17, 700, 9, 100), (54, 700, 25, 100)],
    "large": [(100, 1600, 25, 30)],
}
_GPU_SIZES = {"quick": (4, 100, 5, 20), "paper": (17, 700, 9, 200), "large": (54, 1600, 25, 200)}
_GPU_STARTS = 20


def planted_effects(n_groups: int, n_tfs: int, n_modules: int, rng: int = 0) -> Array:
    """Noisy planted modules, with half of the TFs silent in each group."""
    random = np.random.default_rng(rng)
    x = np.eye(n_modules)[random.integers(n_modules, size=n_tfs)] + 0.05 * random.random((n_tfs, n_modules))
    effects = np.empty((n_groups, n_tfs, n_tfs))
    for matrix in effects:
        half = (x * random.dirichlet(np.full(n_modules, 0.3))) @ x.T + 0.02 * random.random(matrix.shape)
        active = random.permutation(n_tfs) < (n_tfs + 1) // 2
        matrix[:] = (half + half.T) * np.outer(active, active)
    return effects


def random_start(n_groups: int, n_tfs: int, n_modules: int, rng: int = 0) -> tuple[Array, Array]:
    return np.random.default_rng(rng).random((n_tfs, n_modules)), np.full(
        (n_groups, n_modules), 1 / n_modules
    )


def contests(scale: Scale, *, n_threads: int, device: str) -> Iterator[Contest]:
    if device == "cuda" and find_spec("torch"):
        yield _batch_contest(*_GPU_SIZES[scale], n_threads=n_threads, device=device)
        return
    for k, m, n_modules, n_iter in _SIZES[scale]:
        problem = planted_effects(k, m, n_modules), *random_start(k, m, n_modules)
        yield Contest(
            "factorize",
            f"K={k} M={m} L={n_modules}, {n_iter} steps",
            partial(kernels.factorize, *problem, max_iter=n_iter, tol=0, n_threads=n_threads, device=device),
            [
                Baseline("NumPy float64", partial(factorize_float64, *problem, n_iter)),
                Baseline("NumPy float32, no silent TFs", partial(factorize_float32, *problem, n_iter)),
            ],
            _agrees,
        )


def _batch_contest(k: int, m: int, n_modules: int, n_iter: int, *, n_threads: int, device: str) -> Contest:
    effects = planted_effects(k, m, n_modules)
    starts = [random_start(k, m, n_modules, rng) for rng in range(_GPU_STARTS)]
    return Contest(
        "factorize",
        f"K={k} M={m} L={n_modules}, {len(starts)} starts of {n_iter} steps",
        partial(
            kernels.factorize_many,
            effects,
            starts,
            max_iter=n_iter,
            tol=0,
            n_threads=n_threads,
            device=device,
        ),
        [Baseline("torch", partial(factorize_torch, effects, starts, n_iter, device=device))],
        lambda ours, theirs: all(map(_agrees, ours, theirs)),
    )


def _agrees(ours: kernels.Factorization, theirs: Fit) -> bool:
    x, a, loss = theirs
    close = np.allclose(ours.x, x, rtol=0, atol=5e-3) and np.allclose(ours.a, a, rtol=0, atol=1e-3)
    return bool(close and np.isclose(ours.loss, loss, rtol=1e-4))

"""``kernels.fused_lasso`` against scikit-learn's LARS, skglm and NumPy, or against torch on a GPU."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from ... import kernels
from ..baselines.fused_lasso import Array, Problem, lars, proximal_gradient, skglm
from ..contest import Baseline, Contest, Scale

# States, TFs, targets and lambda1.
_SIZES = {
    "quick": [(2, 5, 3, 1e-2), (2, 100, 200, 1e-2)],
    "paper": [(2, 100, 1000, 1e-2), (2, 100, 1000, 1e-3), (2, 100, 1000, 1e-5), (54, 100, 1000, 1e-2)],
    "large": [(5, 1500, 15_000, 1e-2)],
}
_LARGEST_DENSE = 2000  # weights, for peers that need the Hessian of all states
_PEER_TARGETS = 32


def imputed(n_states: int, n_tfs: int, n_targets: int, lambda1: float, rng: int = 0) -> Problem:
    """Like imputed expression: positive, and driven by factors of quickly falling size, so nearly collinear.

    Up to five states form a chain. More are all tied alike, in total as strongly as in a chain.
    """
    random = np.random.default_rng(rng)
    n_factors, n_genes = 2 * n_tfs, n_tfs + n_targets
    loadings = random.normal(size=(n_factors, n_genes)) * random.lognormal(-1.3, 0.5, n_genes)
    loadings /= np.arange(1, n_factors + 1)[:, None] ** 1.1
    loadings = np.vstack([loadings, random.gamma(4, 0.15, n_genes)])
    loadings[:, n_tfs:] *= 2
    tfs = np.column_stack([loadings[:, :n_tfs], np.eye(n_factors + 1)[-1]])  # with an intercept
    gram, cross, energy = [], [], np.zeros(n_targets)
    for _ in range(n_states):
        factors = random.normal(random.normal(0, 0.5, n_factors + 1), size=(3 * n_tfs, n_factors + 1))
        factors[:, -1] = 1
        moments = factors.T @ factors / len(factors)
        of_targets = moments @ loadings[:, n_tfs:]
        gram.append(tfs.T @ moments @ tfs)
        cross.append(tfs.T @ of_targets)
        energy += np.einsum("ft,ft->t", loadings[:, n_tfs:], of_targets)
    chain = np.eye(n_states, k=1) + np.eye(n_states, k=-1)
    coupling = chain if n_states <= 5 else np.full((n_states, n_states), 2 / n_states)
    return Problem(np.array(gram), np.array(cross), energy, lambda1, 1e-2, coupling)


def contests(scale: Scale, *, n_threads: int, device: str) -> Iterator[Contest]:
    for size in _SIZES[scale]:
        yield contest(imputed(*size), n_threads=n_threads, device=device, quick=scale == "quick")


def contest(problem: Problem, *, n_threads: int, device: str = "cpu", quick: bool = False) -> Contest:
    def agrees(ours: kernels.LassoFit, theirs: Array) -> bool:
        objective, gap = problem.certify(ours.weights[..., :1000])
        their_objective, _ = problem.certify(theirs[..., :1000])
        same = np.allclose(objective[: len(their_objective)], their_objective, rtol=1e-6, atol=0)
        return ours.converged and gap.max() <= 1e-6 and same

    n_states, n_features, n_targets = problem.cross.shape
    return Contest(
        "fused_lasso",
        f"K={n_states} P={n_features} T={n_targets:,} lambda1={problem.lambda1:g}",
        partial(kernels.fused_lasso, **vars(problem), n_threads=n_threads, device=device),
        list(_baselines(problem, device, quick)),
        agrees,
    )


def _baselines(problem: Problem, device: str, quick: bool) -> Iterator[Baseline]:
    if device == "cuda" and find_spec("torch"):
        import torch

        yield Baseline("torch", partial(proximal_gradient, problem, xp=torch, device=device))
        return
    n_states, n_features, n_targets = problem.cross.shape
    n = min(n_targets, _PEER_TARGETS)
    peers: dict[str, Any] = {}
    if n_states * n_features <= _LARGEST_DENSE and find_spec("sklearn"):
        peers["scikit-learn LARS"] = lars
    if peers and not quick and find_spec("skglm"):
        peers["skglm"] = skglm
    if not peers or not quick or n == n_targets:
        peers["NumPy FISTA"] = lambda problem, n: proximal_gradient(problem.first_targets(n))
    for name, solve in peers.items():
        yield Baseline(name, partial(solve, problem, n), n / n_targets)

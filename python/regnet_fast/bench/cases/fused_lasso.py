"""``kernels.fused_lasso`` against scikit-learn's LARS, skglm and NumPy, or against torch on a GPU."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from ... import kernels
from ..baselines.fused_lasso import Array, Problem, lars, proximal_gradient, skglm
from ..contest import Baseline, Contest, Scale

# States, TFs, targets, lambda1 and, for data that was not imputed, the noise.
_SIZES: dict[str, list[tuple[Any, ...]]] = {
    "quick": [(2, 5, 3, 1e-2), (2, 100, 200, 1e-2)],
    "paper": [
        *((2, 100, 1000, lambda1) for lambda1 in (1e-2, 1e-3, 1e-5)),
        (54, 100, 1000, 1e-2),
        (2, 700, 64, 1e-2, 1.0),
    ],
    "large": [(5, 1500, 15_000, 1e-2)],
}
_GPU_SIZES: dict[str, list[tuple[Any, ...]]] = {
    "quick": [(2, 5, 3, 1e-2, 1.0)],
    "paper": [(2, 100, 1000, 1e-2), (2, 700, 500, 1e-2, 1.0)],
    "large": [(5, 1500, 15_000, 1e-1, 1.0)],
}
# Of a target. With more, skglm and FISTA take minutes for the few targets that they are given.
_FEW_WEIGHTS, _MOST_FOR_FISTA = 500, 6000


def generated(
    n_states: int, n_tfs: int, n_targets: int, lambda1: float, noise: float = 0, rng: int = 0
) -> Problem:
    """Like imputed expression: positive, and driven by factors of quickly falling size, so nearly collinear.

    With ``noise``, like centred counts: well conditioned. Up to five states form a chain.
    More are all tied alike, in total as strongly as in a chain.
    """
    random = np.random.default_rng(rng)
    n_factors, n_genes = 2 * n_tfs, n_tfs + n_targets
    loadings = random.normal(size=(n_factors, n_genes)) * random.lognormal(-1.3, 0.5, n_genes)
    loadings /= np.arange(1, n_factors + 1)[:, None] ** 1.1
    loadings = np.vstack([loadings, random.gamma(4, 0.15, n_genes) * (noise == 0)])
    loadings[:, n_tfs:] *= 2
    tfs = np.column_stack([loadings[:, :n_tfs], np.eye(n_factors + 1)[-1]])  # with an intercept
    gram, cross, energy = [], [], np.zeros(n_targets)
    for _ in range(n_states):
        factors = random.normal(random.normal(0, 0.5, n_factors + 1), size=(3 * n_tfs, n_factors + 1))
        factors[:, -1] = 1
        moments = factors.T @ factors / len(factors)
        of_targets = moments @ loadings[:, n_tfs:]
        gram.append(tfs.T @ moments @ tfs + noise**2 * np.eye(n_tfs + 1))
        # With noise, a target also shares a little of it with every TF, as in a sample of 10,000 cells.
        cross.append(tfs.T @ of_targets + noise**2 * random.normal(0, 0.01, (n_tfs + 1, n_targets)))
        energy += np.einsum("ft,ft->t", loadings[:, n_tfs:], of_targets) + noise**2
    chain = np.eye(n_states, k=1) + np.eye(n_states, k=-1)
    coupling = chain if n_states <= 5 else np.full((n_states, n_states), 2 / n_states)
    return Problem(np.array(gram), np.array(cross), energy, lambda1, 1e-2, coupling)


def contests(scale: Scale, *, n_threads: int, device: str) -> Iterator[Contest]:
    for size in (_GPU_SIZES if device == "cuda" else _SIZES)[scale]:
        note = ", not imputed" if len(size) > 4 else ""
        yield contest(generated(*size), n_threads=n_threads, device=device, quick=scale == "quick", note=note)


def contest(
    problem: Problem, *, n_threads: int, device: str = "cpu", quick: bool = False, note: str = ""
) -> Contest:
    def agrees(ours: kernels.LassoFit, theirs: Array) -> bool:
        objective, gap = problem.certify(ours.weights[..., :1000])
        their_objective, _ = problem.certify(theirs[..., :1000])
        same = np.allclose(objective[: len(their_objective)], their_objective, rtol=1e-6, atol=0)
        return ours.converged and gap.max() <= 1e-6 and same

    n_states, n_features, n_targets = problem.cross.shape
    return Contest(
        "fused_lasso",
        f"K={n_states} P={n_features} T={n_targets:,} lambda1={problem.lambda1:g}{note}",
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
    n_weights = n_states * n_features
    peers: dict[str, tuple[Any, int]] = {}  # with the number of targets that each is given
    if find_spec("sklearn"):
        peers["scikit-learn LARS"] = lars, 32 if n_weights <= _FEW_WEIGHTS else 8
    if n_weights <= _FEW_WEIGHTS and not quick and problem.lambda1 >= 1e-3 and find_spec("skglm"):
        peers["skglm"] = skglm, 4
    if not peers or (n_targets < 10 if quick else n_weights <= _MOST_FOR_FISTA):
        n_fista = 64 if n_states <= 2 and problem.lambda1 >= 1e-3 else 8
        peers["NumPy FISTA"] = (lambda problem, n: proximal_gradient(problem.first_targets(n)), n_fista)
    for name, (solve, most) in peers.items():
        n = min(n_targets, most)
        yield Baseline(name, partial(solve, problem, n), n / n_targets)

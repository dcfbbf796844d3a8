"""The lasso over several tied states, from Gram matrices."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..runtime import require_memory, thread_count
from . import _core
from ._checks import finite_array, native, number, real_array
from ._device import check_device

Solver = Literal["auto", "active_set", "bcd"]


@dataclass(frozen=True)
class LassoFit:
    """What `fused_lasso` returns.

    Attributes
    ----------
    weights
        (states, features, targets), with exact zeros.
    gap
        Each target's duality gap over its objective: a bound on how far above the optimum it is.
    converged
        Whether every gap is at most ``tol``.
    """

    weights: NDArray[np.float64]
    gap: NDArray[np.float64]
    converged: bool


def fused_lasso(
    gram: ArrayLike,
    cross: ArrayLike,
    energy: ArrayLike,
    *,
    lambda1: float,
    lambda2: float,
    coupling: ArrayLike | None = None,
    ridge: float = 0.0,
    allowed: ArrayLike | None = None,
    start: ArrayLike | None = None,
    solver: Solver = "auto",
    tol: float = 1e-6,
    n_threads: int | None = None,
    device: str = "cpu",
) -> LassoFit:
    """Fit sparse regressions in several states, drawing the weights of tied states together.

    For each target, it minimises over one weight vector ``w[k]`` for each state::

        sum_k (|y[k] - X[k] w[k]|^2 / n[k] + lambda1 |w[k]|_1 + ridge |w[k]|^2)
            + lambda2 sum_{k < j} coupling[k, j] |w[k] - w[j]|^2

    Parameters
    ----------
    gram
        (K, P, P): ``X[k].T @ X[k] / n[k]``. It may be singular.
    cross
        (K, P, T): ``X[k].T @ Y[k] / n[k]``.
    energy
        (T,): each target's mean square, summed over the states.
    lambda1
        Positive: without it there is no certificate.
    lambda2, ridge
        Zero or more.
    coupling
        (K, K), symmetric and not negative. By default each state is tied to the next.
    allowed
        (P, T) booleans. A weight that is not allowed is zero in every state.
    start
        (K, P, T): the weights to start from, such as those of a neighbouring setting.
    solver
        ``"active_set"`` is exact, and runs on the CPU only. ``"bcd"`` is block coordinate descent, which
        suits dense weights and well-conditioned data. ``"auto"`` chains them.
    tol
        The relative duality gap at which a target is solved.
    n_threads
        By default, the CPUs that the process may use. The result does not depend on it.
    device
        ``"cpu"`` or ``"cuda"``.
    """
    check_device(device)
    if solver not in get_args(Solver):
        raise ValueError(f"solver must be one of {get_args(Solver)}, not {solver!r}.")
    if solver == "active_set" and device != "cpu":
        raise ValueError("The active set runs on the CPU only. Use solver='auto' or device='cpu'.")
    if number(lambda1, "lambda1") == 0:
        raise ValueError("lambda1 must be positive. For nearly unpenalised weights, try 1e-6.")
    lambda2, ridge = number(lambda2, "lambda2"), number(ridge, "ridge")
    tol = number(tol, "tol", low=1e-14, high=1)
    n_threads = thread_count(n_threads)
    gram = finite_array(gram, "gram", ("K", "P", "P"))
    n_states, n_features, _ = gram.shape
    cross = finite_array(cross, "cross", (n_states, n_features, "T"))
    energy = finite_array(energy, "energy", cross.shape[2:], non_negative=True)
    coupling = _checked_coupling(coupling, n_states)
    mask = None if allowed is None else _checked_mask(allowed, cross.shape[1:])
    require_memory(cross.nbytes + 3 * gram.nbytes, "fused_lasso", "pass fewer targets or features at a time")

    weights = np.zeros(cross.shape)
    if start is not None:
        np.copyto(weights, finite_array(start, "start", cross.shape), where=True if mask is None else mask)
    gap = _core.fused_lasso(
        gram,
        cross,
        energy,
        coupling=coupling,
        allowed=mask,
        weights=weights,
        lambda1=float(lambda1),
        lambda2=lambda2,
        ridge=ridge,
        tol=tol,
        solver=solver,
        on_gpu=device == "cuda",
        n_threads=n_threads,
    )
    if np.isnan(worst := gap.max()):
        raise ValueError(
            f"Target {np.isnan(gap).argmax()} reaches a negative squared error. Compute gram, cross and "
            "energy from the same cells, in float64, each divided by the state's number of cells."
        )
    return LassoFit(weights, gap, bool(worst <= tol))


def _checked_coupling(coupling: ArrayLike | None, n_states: int) -> NDArray[np.float64]:
    if coupling is None:
        return np.eye(n_states, k=1) + np.eye(n_states, k=-1)
    ties = finite_array(coupling, "coupling", (n_states, n_states), non_negative=True)
    if np.abs(ties - ties.T).max() > 1e-12 * ties.max():
        raise ValueError("coupling must be symmetric: a tie holds both of its states alike.")
    return ties


def _checked_mask(allowed: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    mask = real_array(allowed, "allowed", shape)
    if mask.dtype != bool:
        raise ValueError(f"allowed must hold booleans, not {mask.dtype}.")
    return native(mask, bool)

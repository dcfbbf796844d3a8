"""The fused lasso of targets on TFs, and its R2 on cells that it has not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple

import numpy as np

from .. import kernels
from ..runtime import Workers, blas_threads
from .moments import Moments, sum_moments

HELD_OUT_SHARE = 0.2
_WEIGHTS_PER_BLOCK = 1 << 23


@dataclass(frozen=True)
class Lasso:
    """The penalties and constraints of a fit. ``own_tf`` is each target's place among the TFs, or -1."""

    coupling: np.ndarray
    own_tf: np.ndarray
    lambda1: float
    lambda2: float
    ridge: float = 0.0
    center: bool = False
    device: str = "cpu"
    tol: float = 1e-6

    def solve(
        self, moments: Moments, start: np.ndarray | None = None, n_threads: int = 1
    ) -> tuple[np.ndarray, bool]:
        """Weights (states, TFs + 1, targets), the intercept last, and whether they are optimal."""
        means = moments.means()
        problem = means.centered() if self.center else means
        n_inputs = problem.gram.shape[1]
        solution = kernels.fused_lasso(
            problem.gram,
            problem.cross,
            np.maximum(problem.energy, 0).sum(axis=0),
            lambda1=self.lambda1,
            lambda2=self.lambda2,
            ridge=self.ridge,
            coupling=self.coupling,
            allowed=np.arange(n_inputs)[:, None] != self.own_tf if (self.own_tf >= 0).any() else None,
            start=None if start is None else np.broadcast_to(start[:, :n_inputs], problem.cross.shape),
            tol=self.tol,
            n_threads=n_threads,
            device=self.device,
        )
        weights = solution.weights
        if self.center:
            intercepts = means.cross[:, -1:] - means.gram[:, -1:, :-1] @ weights
            weights = np.concatenate([weights, intercepts], axis=1)
        return weights, solution.converged

    def of_targets(self, chosen: slice | np.ndarray) -> "Lasso":
        return replace(self, own_tf=self.own_tf[chosen])

    def target_blocks(self, n_tfs: int) -> Iterator[tuple[slice, "Lasso"]]:
        """Targets are independent, so a large fit holds the moments of one block at a time."""
        width = max(1, _WEIGHTS_PER_BLOCK // (len(self.coupling) * (n_tfs + 1)))
        for start in range(0, len(self.own_tf), width):
            block = slice(start, start + width)
            yield block, self.of_targets(block)


@dataclass
class Regression:
    """Weights (states, TFs + 1, targets) from all cells; held-out R2 and error (states, targets)."""

    weights: np.ndarray
    r2: np.ndarray
    standard_error: np.ndarray
    target_norms: np.ndarray
    converged: bool


class Split(NamedTuple):
    """Each state's rows for training, and those held out."""

    training: list[np.ndarray]
    held_out: list[np.ndarray]


def hold_out(states: Sequence[np.ndarray], rng: np.random.Generator) -> Split:
    parts = [np.split(rng.permutation(rows), [ceil(HELD_OUT_SHARE * len(rows))]) for rows in states]
    return Split([np.sort(rest) for _, rest in parts], [np.sort(held) for held, _ in parts])


def regress(
    x: np.ndarray,
    y: np.ndarray,
    split: Split,
    lasso: Lasso,
    workers: Workers,
    *,
    start: np.ndarray | None = None,
    min_r2: float | None = None,
) -> Regression:
    """Score a fit to the training cells on the held-out ones, then fit all of them.

    With ``min_r2``, targets that reach it in no state are not fitted again, and have no weights.
    """
    shape = len(split.training), y.shape[1]
    weights = np.zeros((shape[0], x.shape[1] + 1, y.shape[1]), np.float32)
    result = Regression(weights, np.empty(shape), np.empty(shape), np.empty(y.shape[1]), True)
    for block, part in lasso.target_blocks(x.shape[1]):
        train, test = (sum_moments(x, y[:, block], sets, workers) for sets in split)
        trained, converged = part.solve(
            train, None if start is None else start[..., block], workers.n_threads
        )
        result.r2[:, block], result.standard_error[:, block] = adjusted_r2(test, trained)
        result.target_norms[block] = np.sqrt((train.energy + test.energy).sum(axis=0))
        result.converged &= converged
        needed: slice | np.ndarray = slice(None)
        if min_r2 is not None:
            needed = np.flatnonzero((result.r2[:, block] >= min_r2).any(axis=0))
        if (part := part.of_targets(needed)).own_tf.size:
            whole = train.of_targets(needed) + test.of_targets(needed)
            weights[..., block][..., needed], converged = part.solve(
                whole, trained[..., needed], workers.n_threads
            )
            result.converged &= converged
    return result


def pooled_weights(x: np.ndarray, y: np.ndarray, lasso: Lasso, workers: Workers) -> np.ndarray:
    """One network (1, TFs + 1, targets) for all cells, whatever their states."""
    everyone, pooled = [np.arange(len(x))], replace(lasso, coupling=np.zeros((1, 1)))
    parts = [
        part.solve(sum_moments(x, y[:, block], everyone, workers), None, workers.n_threads)[0]
        for block, part in pooled.target_blocks(x.shape[1])
    ]
    return np.concatenate(parts, axis=2)


@blas_threads(1)  # so that the thread count cannot change the rounding
def adjusted_r2(test: Moments, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """R2, adjusted for each target's own number of TFs, and the root mean squared error.

    R2 is NaN for a target that is constant, or has as many weights as there are cells.
    """
    n = test.n_cells[:, None]
    residual = test.energy + np.einsum("kpt,kpt->kt", weights, test.gram @ weights - 2 * test.cross)
    residual = np.maximum(residual, 0)
    total = test.energy - test.cross[:, -1] ** 2 / n
    freedom = n - 1 - np.count_nonzero(weights[:, :-1], axis=1)
    defined = (freedom > 0) & (total > 1e-11 * test.energy)
    unexplained = np.divide(
        residual * (n - 1), total * freedom, out=np.full(total.shape, np.nan), where=defined
    )
    return 1 - unexplained, np.sqrt(residual / n)

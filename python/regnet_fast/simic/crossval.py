"""Cross-validation of the two penalties."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from ..runtime import Workers
from .moments import Moments, sum_moments
from .regression import Lasso, adjusted_r2

GRID = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5)
N_FOLDS = 5
R2_TOLERANCE = 0.02


def make_folds(states: Sequence[np.ndarray], rng: np.random.Generator) -> list[list[np.ndarray]]:
    """For each fold, its rows in each state."""
    shuffled = [rng.permutation(rows) for rows in states]
    return [[np.sort(rows[fold::N_FOLDS]) for rows in shuffled] for fold in range(N_FOLDS)]


def cross_validate(
    x: np.ndarray,
    y: np.ndarray,
    folds: list[list[np.ndarray]],
    lasso: Lasso,
    grid: tuple[Sequence[float], Sequence[float]],
    workers: Workers,
) -> pd.DataFrame:
    """Mean adjusted R2 and TFs a target for each setting, and the sparsest setting near the best.

    A negative or undefined R2 counts as 0. Otherwise a few near-constant targets would decide
    the mean, and a setting would gain by making its worst fits undefined.
    """
    lambda1, lambda2 = (sorted(set(values), reverse=True) for values in grid)
    totals = np.zeros((len(lambda2), len(lambda1), 3))
    for block, part in lasso.target_blocks(x.shape[1]):
        held_out = [sum_moments(x, y[:, block], sets, Workers(workers.n_threads)) for sets in folds]
        everything = sum(held_out[1:], held_out[0])
        tasks = list(product(range(N_FOLDS), lambda2))
        paths = workers.map(_path, tasks, everything, held_out, part, lambda1, label="cross-validation")
        totals += np.reshape(list(paths), (N_FOLDS, *totals.shape)).sum(axis=0)
    r2, n_weights, failures = totals.transpose(2, 1, 0).reshape(3, -1) / (
        N_FOLDS * len(folds[0]) * y.shape[1]
    )
    table = pd.DataFrame(product(lambda1, lambda2), columns=["lambda1", "lambda2"])
    table = table.assign(r2=r2, tfs_per_target=n_weights, converged=failures == 0)
    close = table[table["r2"] >= table["r2"].max() - R2_TOLERANCE]
    best = close.sort_values(["tfs_per_target", "r2"], ascending=[True, False], kind="stable").index[0]
    return table.assign(chosen=table.index == best)


def _path(
    task: tuple[int, float],
    everything: Moments,
    held_out: list[Moments],
    lasso: Lasso,
    lambda1: Sequence[float],
) -> list[tuple[float, int, bool]]:
    """One fold's fits from sparse to dense, each starting from the one before."""
    fold, lambda2 = task
    training, weights, sums = everything - held_out[fold], None, []
    for penalty in lambda1:
        weights, converged = replace(lasso, lambda1=penalty, lambda2=lambda2).solve(training, weights)
        r2, _ = adjusted_r2(held_out[fold], weights)
        sums.append((np.fmax(r2, 0).sum(), int(np.count_nonzero(weights[:, :-1])), not converged))
    return sums

"""SimiC's steps in NumPy, SciPy and scikit-learn. Cells come as one array for each state."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from .fused_lasso import Problem, lars

Cells = Sequence[np.ndarray]


def magic_impute(values: Any, components: np.ndarray, n_threads: int) -> np.ndarray:
    """The authors' package, with its graph built on the given components."""
    from magic import MAGIC

    model = MAGIC(n_pca=None, n_jobs=n_threads, verbose=0).fit(components)
    return model._impute(values)  # transform() accepts only the matrix that the graph was built on


def magic_scipy(values: Any, components: np.ndarray, n_threads: int) -> np.ndarray:
    from sklearn.neighbors import NearestNeighbors

    n_cells = len(components)
    distances, nearest = (
        NearestNeighbors(n_neighbors=16, n_jobs=n_threads).fit(components).kneighbors(components)
    )
    affinity = np.exp(-distances / np.maximum(distances[:, 5:6], np.finfo(float).eps))
    affinity[affinity < 1e-4] = 0
    kernel = sparse.csr_array(
        (affinity.ravel(), nearest.ravel(), np.arange(n_cells + 1) * 16), (n_cells,) * 2
    )
    kernel = kernel + kernel.T
    step = sparse.diags_array(1 / kernel.sum(axis=1)) @ kernel
    return step @ (step @ (step @ values.toarray()))


def with_ones(x: np.ndarray) -> np.ndarray:
    return np.column_stack([x, np.ones(len(x))])


def adjusted_r2(x: Cells, y: Cells, weights: np.ndarray) -> np.ndarray:
    scores = []
    for inputs, targets, w in zip(x, y, weights, strict=True):
        unexplained = np.mean((targets - inputs @ w) ** 2, axis=0) / targets.var(axis=0)
        freedom = len(targets) - 1 - np.count_nonzero(w[:-1], axis=0)
        scores.append(1 - unexplained * (len(targets) - 1) / np.where(freedom > 0, freedom, np.nan))
    return np.array(scores)


def _cells(x: np.ndarray, y: np.ndarray, sets: Cells) -> tuple[list[np.ndarray], list[np.ndarray]]:
    return [with_ones(x[rows]) for rows in sets], [y[rows].astype(float) for rows in sets]


def fit(
    x: np.ndarray, y: np.ndarray, training: Cells, held_out: Cells, **penalties: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The weights from all cells, and the held-out adjusted R2, by LARS on Gram matrices."""
    trained = lars(Problem.from_cells(*_cells(x, y, training), **penalties), y.shape[1])
    everything = [np.r_[first, second] for first, second in zip(training, held_out, strict=True)]
    weights = lars(Problem.from_cells(*_cells(x, y, everything), **penalties), y.shape[1])
    return weights, adjusted_r2(*_cells(x, y, held_out), trained)


def cross_validate(
    x: np.ndarray, y: np.ndarray, folds: Sequence[Cells], lambda1: Sequence[float], lambda2: Sequence[float]
) -> np.ndarray:
    """The mean adjusted R2 of each setting. One LARS path serves every lambda1."""
    from sklearn.linear_model import lars_path_gram

    scores = np.zeros((len(lambda1), len(lambda2)))
    scale = 1e3 / min(lambda1)  # as in lars()
    for fold, held_out in enumerate(folds):
        others = [sets for other, sets in enumerate(folds) if other != fold]
        training = [np.concatenate(rows) for rows in zip(*others, strict=True)]
        problem, test = (
            Problem.from_cells(*_cells(x, y, training), lambda1=0, lambda2=0),
            _cells(x, y, held_out),
        )
        for column, tie in enumerate(lambda2):
            hessian = replace(problem, lambda2=tie).hessian()
            weights = np.empty((len(lambda1), len(hessian), y.shape[1]))
            for target in range(y.shape[1]):
                alphas, _, path = lars_path_gram(
                    problem.cross[..., target].ravel() * scale,
                    hessian,
                    n_samples=1,
                    alpha_min=min(lambda1) / 2 * scale,
                    method="lasso",
                    max_iter=20 * len(hessian),
                )
                weights[..., target] = _along(path, alphas, np.array(lambda1) / 2 * scale) / scale
            for row, setting in enumerate(weights.reshape(len(lambda1), len(held_out), -1, y.shape[1])):
                scores[row, column] += np.fmax(adjusted_r2(*test, setting), 0).mean() / len(folds)
    return scores.ravel()


def _along(path: np.ndarray, alphas: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """A lasso path is linear between its knots."""
    place = np.interp(-wanted, -alphas, np.arange(len(alphas)))
    below, above = np.floor(place).astype(int), np.ceil(place).astype(int)
    return (path[:, below] + (path[:, above] - path[:, below]) * (place - below)).T


def activity(y: np.ndarray, states: Cells, targets: Cells, strengths: Cells) -> np.ndarray:
    """One ranking and one product for each state."""
    from scipy.stats import rankdata

    scores = np.empty((len(y), len(strengths[0])), np.float32)
    for rows, columns, strength in zip(states, targets, strengths, strict=True):
        total = len(columns) * strength.sum(axis=1)
        ranks = rankdata(y[rows].take(columns, axis=1), axis=1).astype(np.float32)
        scores[rows] = ranks @ strength.T / np.where(total > 0, total, np.nan)
    return scores

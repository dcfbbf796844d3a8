"""Sums over cells: all that the regression and its R2 need to know of the data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..runtime import Workers

# Fixed, so that rounding does not depend on any setting.
_CELLS_PER_TASK = 4096
_CELLS_PER_PRODUCT = 256


@dataclass(frozen=True)
class Moments:
    """For each of K sets of cells: X'X (P, P), X'Y (P, T) and the squared norms of Y's columns.

    X holds the TFs, then a column of ones.
    """

    gram: np.ndarray
    cross: np.ndarray
    energy: np.ndarray

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.gram + other.gram, self.cross + other.cross, self.energy + other.energy)

    def __sub__(self, other: "Moments") -> "Moments":
        return Moments(self.gram - other.gram, self.cross - other.cross, self.energy - other.energy)

    @property
    def n_cells(self) -> np.ndarray:
        return self.gram[:, -1, -1]

    def of_targets(self, chosen: slice | np.ndarray) -> "Moments":
        return Moments(self.gram, self.cross[..., chosen], self.energy[:, chosen])

    def means(self) -> "Moments":
        n = self.n_cells[:, None]
        return Moments(self.gram / n[:, None], self.cross / n[:, None], self.energy / n)

    def centered(self) -> "Moments":
        """The moments about each set's mean, without the column of ones."""
        n = self.n_cells[:, None]
        x_mean, y_sum = self.gram[:, :-1, -1:] / n[:, None], self.cross[:, -1:]
        return Moments(
            self.gram[:, :-1, :-1] - x_mean * self.gram[:, -1:, :-1],
            self.cross[:, :-1] - x_mean * y_sum,
            self.energy - y_sum[:, 0] ** 2 / n,
        )


def sum_moments(x: np.ndarray, y: np.ndarray, sets: Sequence[np.ndarray], workers: Workers) -> Moments:
    """The moments of each set, a set being an array of rows."""
    n_sets, n_inputs, n_targets = len(sets), x.shape[1] + 1, y.shape[1]
    gram, cross = np.zeros((n_sets, n_inputs, n_inputs)), np.zeros((n_sets, n_inputs, n_targets))
    energy = np.zeros((n_sets, n_targets))
    owners, tasks = split_sets(sets, _CELLS_PER_TASK)
    for owner, (products, squares) in zip(owners, workers.map(_products, tasks, x, y), strict=True):
        gram[owner] += products[:, :n_inputs]
        cross[owner] += products[:, n_inputs:]
        energy[owner] += squares
    return Moments((gram + gram.mT) / 2, cross, energy)


def split_sets(sets: Sequence[np.ndarray], size: int) -> tuple[list[int], list[np.ndarray]]:
    """Pieces of at most ``size`` rows, and the set that each comes from."""
    places = [(k, start) for k, rows in enumerate(sets) for start in range(0, len(rows), size)]
    return [k for k, _ in places], [sets[k][start : start + size] for k, start in places]


def _products(rows: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """X'[X Y] and Y's squared norms, in float64: imputed TFs are too collinear for less."""
    n_inputs = x.shape[1] + 1
    step = max(_CELLS_PER_PRODUCT, n_inputs)
    buffer = np.ones((min(step, len(rows)), n_inputs + y.shape[1]))
    products, squares = np.zeros((n_inputs, buffer.shape[1])), np.zeros(y.shape[1])
    for start in range(0, len(rows), step):
        chosen = rows[start : start + step]
        joined = buffer[: len(chosen)]
        joined[:, : n_inputs - 1], joined[:, n_inputs:] = x[chosen], y[chosen]
        products += joined[:, :n_inputs].T @ joined
        squares += np.einsum("ij,ij->j", joined[:, n_inputs:], joined[:, n_inputs:])
    return products, squares

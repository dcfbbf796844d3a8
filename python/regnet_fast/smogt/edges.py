"""Edges as plain arrays. A training step is too short for SciPy's checks on every sparse matrix."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Edges:
    """The entries of a targets x sources matrix, sorted by target."""

    target: np.ndarray
    source: np.ndarray
    weight: np.ndarray
    shape: tuple[int, int]

    @classmethod
    def of_rows(cls, matrix: sparse.csr_array, rows: np.ndarray) -> Self:
        """``matrix[rows]``."""
        ends = matrix.indptr[rows + 1]
        counts = ends - matrix.indptr[rows]
        entries = np.arange(counts.sum()) + np.repeat(ends - np.cumsum(counts), counts)
        target = np.repeat(np.arange(len(rows)), counts)
        return cls(target, matrix.indices[entries], matrix.data[entries], (len(rows), matrix.shape[1]))

    def take(self, chosen: np.ndarray) -> Self:
        arrays = {name: part[chosen] for name, part in vars(self).items() if name != "shape"}
        return replace(self, **arrays)

    def sorted(self) -> Self:
        # NumPy sorts narrow integers by radix.
        return self.take(np.argsort(self.target.astype(np.min_scalar_type(self.shape[0])), kind="stable"))

    def both_ways(self) -> "Edges":
        target, source = np.concatenate([[self.target, self.source], [self.source, self.target]], axis=1)
        return Edges(target, source, np.tile(self.weight, 2), self.shape).sorted()

    def holds(self, target: np.ndarray, source: np.ndarray) -> np.ndarray:
        """Whether each pair is an edge."""
        known = np.sort(np.append(self.target.astype(np.int64) * self.shape[1] + self.source, -1))
        asked = target.astype(np.int64) * self.shape[1] + source
        return known[np.searchsorted(known, asked, side="right") - 1] == asked

    def matrix(self) -> sparse.csr_array:
        return sparse.csr_array((self.weight, (self.target, self.source)), shape=self.shape)

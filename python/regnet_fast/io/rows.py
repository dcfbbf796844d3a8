"""Where a cells x features matrix lies, and how to get some of its rows.

Every kind can be sent to another process, and opens its file only while it reads.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import h5py
import numpy as np
from scipy import sparse

from ..runtime import require_memory, settings
from . import csr


class Rows(Protocol):
    def sizes(self) -> np.ndarray:
        """About how many bytes each row takes once read."""

    def take(self, rows: np.ndarray) -> sparse.csr_array:
        """The rows at these ascending positions. The result may share memory with the source."""

    def to_send(self, rows: np.ndarray) -> tuple["Rows", np.ndarray]:
        """The least that another process needs to take these rows, and their positions in it."""


def rows_of(matrix: Any, what: str) -> Rows:
    """Wrap any matrix that an AnnData can hold."""
    if matrix is None:
        raise ValueError(f"{what} is missing")
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"{what} holds {matrix.dtype} values, not numbers")
    if hasattr(matrix, "dask"):
        return DaskRows(matrix)
    if hasattr(matrix, "group") and matrix.format == "csr":
        return StoredSparseRows(
            _Stored.of(matrix.group), matrix.shape[1], matrix.group["indptr"][...].astype(np.int64)
        )
    if hasattr(matrix, "group"):
        require_memory(
            2 * csr.BYTES_PER_VALUE * matrix.group["data"].shape[0],
            f"{what} is stored by column (CSC), so it cannot be streamed by cell, and loading it",
            "save it as CSR",
        )
        matrix = matrix.to_memory()
    if sparse.issparse(matrix):
        if matrix.format == "csc":
            csr.check_structure(matrix.indptr, matrix.indices, matrix.data, matrix.shape[0])
        rows = matrix if matrix.format == "csr" else matrix.tocsr()
        csr.check_offsets(rows.indptr, min(len(rows.indices), len(rows.data)))
        return SparseRows(rows)
    if isinstance(matrix, np.ndarray):
        return DenseRows(np.asarray(matrix))
    return StoredDenseRows(_Stored.of(matrix), matrix.shape)


@dataclass
class SparseRows:
    matrix: Any

    def sizes(self) -> np.ndarray:
        return np.diff(self.matrix.indptr).astype(np.int64) * csr.BYTES_PER_VALUE

    def take(self, rows: np.ndarray) -> sparse.csr_array:
        matrix = self.matrix
        return csr.take_sparse(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1], rows)

    def to_send(self, rows: np.ndarray) -> tuple[Rows, np.ndarray]:
        return SparseRows(self.take(rows)), np.arange(len(rows))


@dataclass
class DenseRows:
    matrix: np.ndarray

    def sizes(self) -> np.ndarray:
        return np.full(len(self.matrix), self.matrix.shape[1] * csr.BYTES_PER_VALUE)

    def take(self, rows: np.ndarray) -> sparse.csr_array:
        return csr.compress(self.matrix[csr.as_slice(rows)])

    def to_send(self, rows: np.ndarray) -> tuple[Rows, np.ndarray]:
        return DenseRows(self.matrix[rows]), np.arange(len(rows))


@dataclass
class _Stored:
    """An HDF5 object by file and name, or a Zarr object, which can be pickled as it is."""

    node: Any

    @classmethod
    def of(cls, node: Any) -> "_Stored":
        if isinstance(node, h5py.HLObject):
            return cls((Path(node.file.filename).resolve(), node.name))
        return cls(node)

    @contextmanager
    def open(self, **options: Any) -> Iterator[Any]:
        if not isinstance(self.node, tuple):
            yield self.node
            return
        path, name = self.node
        with h5py.File(path, "r", **options) as file:
            yield file[name]


@dataclass
class StoredSparseRows:
    group: _Stored
    n_columns: int
    indptr: np.ndarray

    def sizes(self) -> np.ndarray:
        return np.diff(self.indptr) * csr.BYTES_PER_VALUE

    def take(self, rows: np.ndarray) -> sparse.csr_array:
        # No chunk is read twice, and without its cache HDF5 makes one copy less.
        with self.group.open(rdcc_nbytes=0) as group:
            indices, data = group["indices"], group["data"]
            return csr.take_sparse(self.indptr, indices, data, self.n_columns, rows)

    def to_send(self, rows: np.ndarray) -> tuple[Rows, np.ndarray]:
        indptr = self.indptr[rows[0] : rows[-1] + 2]
        return StoredSparseRows(self.group, self.n_columns, indptr), rows - rows[0]


@dataclass
class StoredDenseRows:
    array: _Stored
    shape: tuple[int, int]

    def sizes(self) -> np.ndarray:
        return np.full(self.shape[0], self.shape[1] * csr.BYTES_PER_VALUE)

    def take(self, rows: np.ndarray) -> sparse.csr_array:
        with self.array.open() as array:
            runs = csr.close_runs(rows, rows * self.shape[1], (rows + 1) * self.shape[1])
            return csr.stack(
                [csr.compress(array[run[0] : run[-1] + 1][csr.as_slice(run - run[0])]) for run in runs]
            )

    def to_send(self, rows: np.ndarray) -> tuple[Rows, np.ndarray]:
        return self, rows


@dataclass
class DaskRows:
    array: Any

    def sizes(self) -> np.ndarray:
        """A chunk is computed whole, so each is sized to fill one block."""
        chunks = np.array(self.array.chunks[0])
        return np.repeat(settings.block_bytes / np.maximum(chunks, 1), chunks)

    def take(self, rows: np.ndarray) -> sparse.csr_array:
        edges = np.cumsum([0, *self.array.chunks[0]])
        chunk_of_row = np.searchsorted(edges, rows, side="right") - 1
        return csr.stack(
            [
                rows_of(self.array.blocks[chunk].compute(), "the Dask array").take(
                    rows[chunk_of_row == chunk] - edges[chunk]
                )
                for chunk in np.unique(chunk_of_row).tolist()
            ]
        )

    def to_send(self, rows: np.ndarray) -> tuple[Rows, np.ndarray]:
        return self, rows


@dataclass
class JoinedRows:
    """Matrices one below the other. Each part has the positions of its rows and of the shared columns."""

    parts: list[tuple[Rows, np.ndarray, np.ndarray | None]]

    def sizes(self) -> np.ndarray:
        return np.concatenate([source.sizes()[rows] for source, rows, _ in self.parts])

    def take(self, rows: np.ndarray) -> sparse.csr_array:
        return csr.stack([take(*part) for part in self._parts_with(rows)])

    def to_send(self, rows: np.ndarray) -> tuple[Rows, np.ndarray]:
        return JoinedRows(
            [(*to_send(source, own), columns) for source, own, columns in self._parts_with(rows)]
        ), np.arange(len(rows))

    def _parts_with(self, rows: np.ndarray) -> Iterator[tuple[Rows, np.ndarray, np.ndarray | None]]:
        start = 0
        for source, own, columns in self.parts:
            first, last = np.searchsorted(rows, [start, start + len(own)])
            if last > first:
                yield source, own[rows[first:last] - start], columns
            start += len(own)


def take(source: Rows, rows: np.ndarray, columns: np.ndarray | None) -> sparse.csr_array:
    """Rows and columns in any order."""
    if (np.diff(rows) > 0).all():
        matrix = source.take(rows)
    else:
        ascending, order = np.unique(rows, return_inverse=True)
        matrix = source.take(ascending)[order]
    return matrix if columns is None else matrix[:, columns]


def to_send(source: Rows, rows: np.ndarray) -> tuple[Rows, np.ndarray]:
    ascending, order = np.unique(rows, return_inverse=True)
    source, positions = source.to_send(ascending)
    return source, positions[order]

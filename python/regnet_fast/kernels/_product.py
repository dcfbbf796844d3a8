"""Sparse times dense in float32, for the library's own use: the structure is not checked here."""

from typing import Any

import numpy as np

from . import _core
from ._checks import native


def sparse_product(matrix: Any, dense: np.ndarray, n_threads: int = 1) -> np.ndarray:
    """``matrix @ dense``, for a CSR matrix whose structure has been checked."""
    return _core.sparse_product(*_rows(matrix, dense), native(dense, np.float32), n_threads)


def multiply_in_place(
    matrix: Any, n_times: int, order: np.ndarray, dense: np.ndarray, n_threads: int
) -> None:
    """``dense[order] = matrix @ dense[order]``, once or more, for C-ordered float32 and a permutation."""
    _core.multiply_in_place(*_rows(matrix, dense), n_times, native(order, np.int64), dense, n_threads)


def _rows(matrix: Any, dense: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if matrix.format != "csr" or dense.ndim != 2 or matrix.shape[1] != len(dense):
        raise ValueError(f"Cannot multiply a {matrix.format} matrix of {matrix.shape} by {dense.shape}.")
    return native(matrix.indptr, np.int64), native(matrix.indices, np.int32), native(matrix.data, np.float32)

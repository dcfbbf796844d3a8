"""Sparse times dense in float32, for the library's own use: the structure is not checked here."""

from typing import Any

import numpy as np

from . import _core
from ._checks import native


def sparse_product(matrix: Any, dense: np.ndarray, n_threads: int = 1) -> np.ndarray:
    """``matrix @ dense``, for a CSR matrix whose structure has been checked."""
    if matrix.format != "csr" or dense.ndim != 2 or matrix.shape[1] != len(dense):
        raise ValueError(f"Cannot multiply a {matrix.format} matrix of {matrix.shape} by {dense.shape}.")
    rows = native(matrix.indptr, np.int64), native(matrix.indices, np.int32), native(matrix.data, np.float32)
    return _core.sparse_product(*rows, native(dense, np.float32), n_threads)

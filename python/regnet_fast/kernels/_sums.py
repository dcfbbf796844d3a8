"""Weighted sums of sparse rows, for the library's own use: the structure is not checked here."""

from typing import Any

import numpy as np

from . import _core
from ._checks import native


def add_rows(sums: np.ndarray, weights: Any, matrix: Any) -> None:
    """``sums += weights @ matrix``, for two CSR matrices whose structure has been checked."""
    value_type = matrix.dtype if matrix.dtype in (np.float32, np.int32) else np.float64
    _core.add_rows(sums, *_arrays(weights, np.float64), *_arrays(matrix, value_type))


def _arrays(matrix: Any, value_type: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return native(matrix.indptr, np.int64), native(matrix.indices, np.int32), native(matrix.data, value_type)

"""SciPy's sparse matrices, checked before any native code reads them. That includes SciPy's own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._checks import check_values, native

CompressedRows = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[Any]]


def compressed_rows(matrix: Any, name: str) -> CompressedRows:
    """Return the offsets, columns and values of a matrix whose values must not be negative."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be a matrix of real numbers, not {matrix.shape} of {matrix.dtype}.")
    if max(matrix.shape) >= 2**31:
        raise ValueError(f"{name} must have fewer than 2^31 rows and columns, not {matrix.shape}.")
    if matrix.format not in ("csr", "csc", "coo"):
        matrix = matrix.tocoo()
    if not _is_sound(matrix):
        raise ValueError(
            f"{name} is a broken sparse matrix: its indices do not fit its shape or values. Build it again."
        )
    if matrix.format != "csr":
        matrix = matrix.astype(float_type(matrix.dtype), copy=False).tocsr()
    n_stored = matrix.indptr[-1]
    values = native(matrix.data[:n_stored], float_type(matrix.dtype))
    check_values(values, f"{name}.data", non_negative=True)
    return native(matrix.indptr, np.int64), native(matrix.indices[:n_stored], np.int32), values


def float_type(dtype: np.dtype[Any]) -> type:
    """The type in which native code reads values of this one."""
    return np.float32 if dtype == np.float32 else np.float64


def all_below(indices: NDArray[Any], size: int) -> bool:
    """Whether these are positions in a sequence of that size."""
    return indices.dtype.kind in "iu" and (indices.size == 0 or (indices.min() >= 0 and indices.max() < size))


def _is_sound(matrix: Any) -> bool:
    if matrix.data.ndim != 1:
        return False
    if matrix.format == "coo":
        return all(
            indices.shape == matrix.data.shape and all_below(indices, size)
            for indices, size in zip((matrix.row, matrix.col), matrix.shape, strict=True)
        )
    n_major, n_minor = matrix.shape if matrix.format == "csr" else matrix.shape[::-1]
    offsets, indices = matrix.indptr, matrix.indices
    return (
        offsets.shape == (n_major + 1,)
        and offsets.dtype.kind == "i"
        and indices.shape == matrix.data.shape
        and offsets[0] == 0
        and offsets[-1] <= indices.size
        and not np.count_nonzero(offsets[1:] < offsets[:-1])
        and all_below(indices[: offsets[-1]], n_minor)
    )

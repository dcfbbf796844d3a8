"""One-thread passes over a dense matrix of scores. Callers spread matrices over threads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._checks import check_values, native, real_array


@dataclass(frozen=True)
class Standardized:
    """``z`` is float32. ``row_sd`` and ``column_sd`` are those of the logarithms: 0 for a constant line."""

    z: NDArray[np.float32]
    row_sd: NDArray[np.float64]
    column_sd: NDArray[np.float64]


def standardize(scores: ArrayLike) -> Standardized:
    """Return the positive part of the mean of the row and column z-scores of ``log(1 + scores)``.

    Scores must be finite and not negative. Float32 input is read in place, in C or Fortran order.
    """
    array = real_array(scores, "scores", ("rows", "columns"))
    flipped = array.flags.f_contiguous
    valid, z, row_sd, column_sd = _core.standardize(native(array.T if flipped else array, np.float32))
    if not valid:
        check_values(native(array, np.float32), "scores", non_negative=True)
    return Standardized(z.T, column_sd, row_sd) if flipped else Standardized(z, row_sd, column_sd)


def correlate_rows(values: ArrayLike) -> NDArray[np.float64]:
    """Return the Pearson correlations between rows; 0 for a constant row, with itself too.

    It is made for matrices that are mostly zero, as `standardize` leaves them, and works in float32.
    """
    array = real_array(values, "values", ("rows", "columns"))
    flipped, n_columns = array.flags.f_contiguous, array.shape[1]
    products, sums = _core.row_products(native(array.T if flipped else array, np.float32), flipped)
    if not np.isfinite(products.diagonal()).all():
        raise ValueError("values must be finite, and small enough to square in float32.")
    products -= np.outer(sums, sums) / n_columns
    spread = products.diagonal()
    # Rounding leaves a constant row a trace of spread.
    scale = np.where(spread > 1e-4 * sums**2 / n_columns, spread, np.inf) ** -0.5
    products *= np.outer(scale, scale)
    return products


def weighted_product(
    left: Any, right: Any, weights: ArrayLike, column_weights: ArrayLike
) -> NDArray[np.float32]:
    """Return the dense ``(left @ right) * weights * column_weights`` of two sparse matrices, in float32."""
    if left.shape[1] != right.shape[0]:
        raise ValueError(f"Matrices of shapes {left.shape} and {right.shape} cannot be multiplied.")
    shape = left.shape[0], right.shape[1]
    return _core.weighted_product(
        *_sparse_rows(left),
        *_sparse_rows(right),
        native(real_array(weights, "weights", shape), np.float32),
        native(real_array(column_weights, "column_weights", shape[1:]), np.float32),
    )


def _sparse_rows(matrix: Any) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    rows = matrix.tocsr()
    return native(rows.indptr, np.int64), native(rows.indices, np.int32), native(rows.data, np.float32)

"""Cutting rows from CSR arrays, in memory or on disk, and checking them before native code reads them."""

from typing import Any

import numpy as np
from scipy import sparse

from ..runtime import settings

BYTES_PER_VALUE = 8
_SMALL_GAP = 1 << 14  # reading through this many unwanted values costs less than another read


def take_sparse(
    indptr: np.ndarray, indices: Any, data: Any, n_columns: int, rows: np.ndarray
) -> sparse.csr_array:
    check_offsets(indptr[rows[0] : rows[-1] + 2], min(indices.shape[0], data.shape[0]))
    chunk = (getattr(data, "chunks", None) or (0,))[0]
    pieces = []
    for run in close_runs(rows, indptr[rows], indptr[rows + 1], max(_SMALL_GAP, chunk)):
        offsets = indptr[run[0] : run[-1] + 2]
        span = slice(int(offsets[0]), int(offsets[-1]))
        piece = _checked_csr(offsets - offsets[0], _read(indices, span), _read(data, span), n_columns)
        pieces.append(piece if len(run) == piece.shape[0] else piece[run - run[0]])
    return stack(pieces)


def _read(array: Any, span: slice) -> np.ndarray:
    if not hasattr(array, "read_direct"):
        return array[span]
    # Slicing HDF5 first fills its result with zeros, on small pages if it runs in a thread.
    values = np.empty(span.stop - span.start, array.dtype)
    array.read_direct(values, span)
    return values


def close_runs(
    rows: np.ndarray, starts: np.ndarray, stops: np.ndarray, gap: int = _SMALL_GAP
) -> list[np.ndarray]:
    """Split rows into runs that are each read at once: close together, and no longer than a block."""
    window = (starts - starts[0]) // (settings.block_bytes // BYTES_PER_VALUE + 1)
    skipped = starts[1:] - stops[:-1]
    if not skipped.any():
        return [rows]
    return np.split(rows, np.flatnonzero((skipped > gap) | (np.diff(window) > 0)) + 1)


def _checked_csr(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, n_columns: int
) -> sparse.csr_array:
    check_structure(indptr, indices, data, n_columns)
    index = np.int32 if max(n_columns, len(data)) < 2**31 else np.int64
    # SciPy's constructor would copy slices of a larger matrix.
    matrix = sparse.csr_array((len(indptr) - 1, n_columns))
    matrix.indptr, matrix.indices = indptr.astype(index), indices.astype(index, copy=False)
    matrix.data = data.astype(
        np.float32 if data.dtype == np.float16 else data.dtype.newbyteorder("="), copy=False
    )
    return matrix


def check_offsets(indptr: np.ndarray, n_values: int) -> None:
    if indptr[0] < 0 or indptr[-1] > n_values or (indptr[1:] < indptr[:-1]).any():
        raise ValueError("the sparse matrix is broken: its offsets (indptr) fall, or point beyond its values")


def check_structure(indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, width: int) -> None:
    check_offsets(indptr, min(len(indices), len(data)))
    # Seen as unsigned, a negative index is huge, so one pass finds both faults.
    if indices.dtype.kind not in "iu" or (
        len(indices) and indices.view(f"u{indices.itemsize}").max() >= width
    ):
        raise ValueError("the sparse matrix is broken: an index lies outside its shape")


def compress(dense: np.ndarray) -> sparse.csr_array:
    """Several times faster than ``csr_array(dense)``, which goes through coordinates."""
    stored = dense != 0
    indptr = np.concatenate([[0], np.cumsum(np.count_nonzero(stored, axis=1))])
    indices = np.broadcast_to(np.arange(dense.shape[1], dtype=np.int32), dense.shape)[stored]
    return _checked_csr(indptr, indices, dense[stored], dense.shape[1])


def stack(pieces: list[sparse.csr_array]) -> sparse.csr_array:
    return pieces[0] if len(pieces) == 1 else sparse.vstack(pieces, format="csr")


def as_slice(rows: np.ndarray) -> slice | np.ndarray:
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows

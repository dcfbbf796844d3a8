"""Motif scanning."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ..runtime import thread_count
from . import _core
from ._checks import native, real_array

_CODES = bytes("ACGT".find(chr(byte).upper()) % 5 if byte < 128 else 4 for byte in range(256))


def sum_motif_sites(
    sequences: Sequence[bytes],
    motifs: Sequence[ArrayLike],
    thresholds: ArrayLike,
    *,
    n_threads: int | None = None,
) -> NDArray[np.int64]:
    """Sum the scores of each motif's sites in each sequence, over both strands, exactly.

    Parameters
    ----------
    sequences
        DNA in either letter case. No site holds a letter other than A, C, G or T.
    motifs
        Integer score matrices, width x 4 (A, C, G, T), within the range of int16.
    thresholds
        For each motif, the lowest integer score of a site.

    Returns
    -------
    A sequence x motif array.
    """
    if not len(motifs):
        raise ValueError("motifs is empty.")
    matrices = [real_array(motif, "each motif", ("width", 4)) for motif in motifs]
    lowest = _integers(real_array(thresholds, "thresholds", (len(motifs),)), "thresholds", np.int32)
    return _core.sum_motif_sites(
        np.frombuffer(b"".join(sequences).translate(_CODES), dtype=np.uint8),
        np.cumsum([0, *map(len, sequences)], dtype=np.int64),
        _integers(np.concatenate(matrices), "motifs", np.int16),
        np.cumsum([0, *map(len, matrices)], dtype=np.int64),
        lowest.astype(np.int64),
        thread_count(n_threads),
    )


def _integers(values: NDArray, name: str, dtype: DTypeLike) -> NDArray:
    if values.dtype.kind == "f" or (native(values, dtype) != values).any():
        raise ValueError(f"{name} must be integers within the range of {np.dtype(dtype)}.")
    return native(values, dtype)

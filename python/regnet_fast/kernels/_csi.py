"""The connection specificity index."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..runtime import require_memory, thread_count
from . import _core
from ._checks import check_symmetric, check_values, native, number, real_array
from ._device import check_device

_SCRATCH_BYTES_PER_ENTRY = 8


def csi(
    corr: ArrayLike, margin: float = 0.05, *, n_threads: int | None = None, device: str = "cpu"
) -> NDArray[np.float64]:
    """Connection specificity index: how few others are as close to ``i`` or ``j`` as they are to each other.

    ``csi[i, j]`` is the share of all ``h`` for which ``corr[i, h]`` and ``corr[j, h]`` are both strictly
    below ``corr[i, j] - margin``. Every count is exact, with comparisons in float64.

    Parameters
    ----------
    corr
        A symmetric (M, M) matrix, or a (K, M, M) stack of them, with M at most 32,767. Where rounding makes
        the two triangles differ, the upper one is used.
    margin
        How far below the pair's own correlation the others must lie.
    n_threads
        None uses every CPU that the process may use.
    device
        ``"cpu"`` or ``"cuda"``.

    Returns
    -------
    ndarray
        Counts divided by M, in the shape of ``corr``.
    """
    check_device(device)
    margin = number(margin, "margin")
    corr = np.asanyarray(corr)
    corr = real_array(corr, "corr", ("K", "M", "M") if corr.ndim == 3 else ("M", "M"))
    n = corr.shape[-1]
    if n > _core.MAX_CSI_SIZE:
        raise ValueError(f"corr has {n:,} rows, and csi takes at most {_core.MAX_CSI_SIZE:,}.")
    require_memory(8 * corr.size + _SCRATCH_BYTES_PER_ENTRY * n * n, f"The CSI of {n:,} TFs", "use fewer TFs")
    stack = native(corr, np.float64).reshape(-1, n, n)
    n_threads = thread_count(n_threads)
    try:
        return _core.csi(stack, margin=margin, n_threads=n_threads, cuda=device == "cuda").reshape(corr.shape)
    except ValueError:
        # The kernel notices bad input as it reads it. These slower checks name the place.
        check_values(corr, "corr")
        check_symmetric(corr, "corr")
        raise

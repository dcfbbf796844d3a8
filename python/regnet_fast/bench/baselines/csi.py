"""The connection specificity index by other means."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


def csi_numpy(corr: Matrix, margin: float = 0.05) -> Matrix:
    """One row of the upper triangle at a time."""
    n = len(corr)
    counts = np.empty((n, n))
    for i in range(n):
        below = np.maximum(corr[i], corr[i:]) < corr[i, i:, None] - margin
        counts[i, i:] = counts[i:, i] = below.sum(axis=1)
    return counts / n


def csi_numba(corr: Matrix, margin: float = 0.05, *, n_threads: int = 1) -> Matrix:
    """A branch-free loop over cache tiles of the upper triangle, which Numba vectorises."""
    import numba

    numba.set_num_threads(min(n_threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    return _compiled_loop()(corr, margin)


@cache
def _compiled_loop() -> Callable[[Matrix, float], Matrix]:
    import numba

    tile = 16

    @numba.njit(parallel=True)
    def loop(corr: Matrix, margin: float) -> Matrix:
        n = len(corr)
        out = np.empty((n, n))
        n_tiles = (n + tile - 1) // tile
        for turn in numba.prange(n_tiles):
            # Long and short rows of tiles alternate, so that threads get equal shares.
            t: Any = np.int64(turn)
            first = tile * (t // 2 if t % 2 == 0 else n_tiles - 1 - t // 2)
            for j in range(first, n):
                for i in range(first, min(first + tile, j + 1)):
                    threshold, row_i, row_j = corr[i, j] - margin, corr[i], corr[j]
                    count = 0
                    for h in range(n):
                        count += (row_i[h] < threshold) & (row_j[h] < threshold)
                    out[i, j] = out[j, i] = count / n
        return out

    return loop


def csi_torch(corr: Matrix, margin: float = 0.05, *, device: str) -> Matrix:
    """Blocks of rows of the upper triangle, for a stack of matrices; transfers included."""
    import torch

    n = corr.shape[-1]
    stack = torch.from_numpy(corr).to(device).reshape(-1, n, n)
    counts = torch.zeros_like(stack)
    step = max(1, (1 << 28) // (n * n))
    for matrix, out in zip(stack, counts, strict=True):
        for i in range(0, n, step):
            thresholds = matrix[i : i + step, i:, None] - margin
            below = (matrix[i : i + step, None] < thresholds) & (matrix[None, i:] < thresholds)
            out[i : i + step, i:] = below.sum(dim=2, dtype=torch.int32)
    counts = counts.triu() + counts.triu(1).mT
    return (counts / torch.tensor(n, device=device)).cpu().numpy().reshape(corr.shape)

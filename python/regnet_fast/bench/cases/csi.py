"""``kernels.csi`` against a Numba loop, or against torch on a GPU."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from ... import kernels
from ..baselines.csi import csi_numba, csi_numpy, csi_torch
from ..contest import Baseline, Contest, Scale

_SIZES = {"quick": [20, 400], "paper": [700, 1600], "large": [3500]}
_GPU_STACKS = {"quick": [(4, 200)], "paper": [(17, 700)], "large": [(54, 1600)]}


def correlations(n_tfs: int, rng: int = 0) -> NDArray[np.float64]:
    """Correlations of TFs that share a few programmes. One TF in twenty is constant, which gives ties."""
    random = np.random.default_rng(rng)
    programmes = random.gamma(0.3, size=(n_tfs, 12)) @ random.normal(size=(12, 300))
    corr = np.atleast_2d(np.corrcoef(programmes + 2 * random.normal(size=programmes.shape)))
    varies = random.random(n_tfs) > 0.05
    return (corr + corr.T) / 2 * np.outer(varies, varies)


def contests(scale: Scale, *, n_threads: int, device: str) -> Iterator[Contest]:
    ours = partial(kernels.csi, n_threads=n_threads, device=device)
    if device == "cuda" and find_spec("torch"):
        for n_groups, n in _GPU_STACKS[scale]:
            stack = np.stack([correlations(n, k) for k in range(n_groups)])
            peer = Baseline("torch", partial(csi_torch, stack, device=device))
            yield Contest("csi", f"K={n_groups} M={n}", partial(ours, stack), [peer], np.array_equal)
        return
    for n in _SIZES[scale]:
        corr = correlations(n)
        if scale != "quick" and find_spec("numba"):
            csi_numba(correlations(2))  # compiles it
            peer = Baseline("Numba", partial(csi_numba, corr, n_threads=n_threads))
        else:
            peer = Baseline("NumPy", partial(csi_numpy, corr))
        yield Contest("csi", f"M={n}", partial(ours, corr), [peer], np.array_equal)

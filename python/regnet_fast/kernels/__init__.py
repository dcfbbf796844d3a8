"""Native kernels: arrays in, arrays out. Needs only NumPy, SciPy and threadpoolctl."""

from ._csi import csi
from ._device import check_device, info, use_instruction_set
from ._factorize import Factorization, PackedEffects, factorize, factorize_many
from ._fused_lasso import LassoFit, fused_lasso
from ._motifs import sum_motif_sites
from ._random_walk import Walk, random_walk
from ._scores import correlate_rows, standardize, weighted_product
from ._sparse_net import SparseNet

__all__ = [
    "Factorization",
    "LassoFit",
    "PackedEffects",
    "SparseNet",
    "Walk",
    "check_device",
    "correlate_rows",
    "csi",
    "factorize",
    "factorize_many",
    "fused_lasso",
    "info",
    "random_walk",
    "standardize",
    "sum_motif_sites",
    "use_instruction_set",
    "weighted_product",
]

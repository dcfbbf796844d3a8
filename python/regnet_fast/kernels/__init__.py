"""Native kernels: arrays in, arrays out. Needs only NumPy, SciPy and threadpoolctl."""

from ._csi import csi
from ._device import check_device, info, use_instruction_set
from ._factorize import Factorization, PackedEffects, factorize, factorize_many
from ._motifs import sum_motif_sites
from ._scores import standardize, weighted_product

__all__ = [
    "Factorization",
    "PackedEffects",
    "check_device",
    "csi",
    "factorize",
    "factorize_many",
    "info",
    "standardize",
    "sum_motif_sites",
    "use_instruction_set",
    "weighted_product",
]

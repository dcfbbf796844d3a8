"""Native kernels: arrays in, arrays out. Needs only NumPy, SciPy and threadpoolctl."""

from ._device import check_device, info, use_instruction_set
from ._scores import standardize, weighted_product

__all__ = [
    "check_device",
    "info",
    "standardize",
    "use_instruction_set",
    "weighted_product",
]

"""Native kernels: arrays in, arrays out. Needs only NumPy, SciPy and threadpoolctl."""

from ._device import check_device, info, use_instruction_set

__all__ = [
    "check_device",
    "info",
    "use_instruction_set",
]

"""Where the kernels run: the device, and the processor's instruction set."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import _core

AVAILABLE = "available"


def info() -> dict[str, Any]:
    """Describe what the kernels can use on this machine.

    Returns
    -------
    dict
        ``instruction_set`` (the one in use), ``instruction_sets`` (all that run here), ``cuda``
        (``"available"``, or why not) and ``cuda_device`` (the card's name, or None).
    """
    cuda = _core.cuda_status()
    return {
        "instruction_set": _core.instruction_set(),
        "instruction_sets": _core.instruction_sets(),
        "cuda": cuda,
        "cuda_device": _core.cuda_device_name() if cuda == AVAILABLE else None,
    }


def check_device(device: str) -> None:
    """Raise ValueError for an unknown device, and RuntimeError with the cause for an unusable one."""
    if device not in ("cpu", "cuda"):
        raise ValueError(
            f"device must be 'cpu' or 'cuda', not {device!r}. CUDA_VISIBLE_DEVICES chooses among cards."
        )
    if device == "cuda" and (status := _core.cuda_status()) != AVAILABLE:
        raise RuntimeError(f"CUDA is unavailable ({status}). Use device='cpu'.")


@contextmanager
def use_instruction_set(name: str) -> Iterator[None]:
    """Run the CPU kernels of the whole process on one of ``info()["instruction_sets"]``."""
    before = _core.instruction_set()
    _core.use_instruction_set(name)
    try:
        yield
    finally:
        _core.use_instruction_set(before)

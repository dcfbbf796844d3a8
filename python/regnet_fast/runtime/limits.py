"""The memory setting, and early refusals of work that this machine or install cannot do."""

import os
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

_ALWAYS_AVAILABLE = 1 << 26


@dataclass(slots=True)
class Settings:
    """``block_mb`` is the size of the blocks in which matrices are streamed, in megabytes."""

    block_mb: float = 64

    @property
    def block_bytes(self) -> int:
        if not self.block_mb > 0:
            raise ValueError(f"settings.block_mb must be positive, not {self.block_mb!r}")
        return max(1, int(self.block_mb * 1e6))


settings = Settings()


def available_memory() -> int:
    """Free bytes, within the limit of a container or a batch job. Off Linux, all of the memory."""
    if sys.platform != "linux":
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    free_kb = Path("/proc/meminfo").read_text().partition("MemAvailable:")[2].split()[0]
    return min([1024 * int(free_kb), *_control_group_limits()])


def _control_group_limits() -> list[int]:
    membership = Path("/proc/self/cgroup")
    lines = membership.read_text().splitlines() if membership.exists() else []
    groups = [Path("/sys/fs/cgroup" + line[3:]) for line in lines if line.startswith("0::")]
    files = [folder / "memory.max" for group in groups for folder in (group, *group.parents)]
    return [int(text) for file in files if file.exists() and (text := file.read_text().strip()).isdigit()]


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Raise a MemoryError now if ``what`` would not fit."""
    if n_bytes > _ALWAYS_AVAILABLE and n_bytes > (free := available_memory()):
        raise MemoryError(
            f"{what} would need about {n_bytes / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB is free: {remedy}"
        )


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f'{error.name} is not installed: run pip install ".[{extra}]" in the source folder of '
            f'regnet-fast (this installs "regnet-fast[{extra}]")'
        ) from error

"""The hardware and the versions that a measurement was made with."""

import platform
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from .. import __version__, kernels
from ..runtime import thread_count

_LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "anndata",
    "scikit-learn",
    "torch",
    "torch-geometric",
    "distributed",
)


def describe() -> dict[str, str]:
    native = kernels.info()
    return {
        "version": __version__,
        "processor": _processor(),
        "instruction set": native["instruction_set"],
        "threads": str(thread_count(None)),
        "CUDA": native["cuda"] if native["cuda"] == "available" else f"unavailable ({native['cuda']})",
        "python": platform.python_version(),
        **{name: _installed(name) for name in _LIBRARIES},
    }


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    return next(
        (line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine()
    )


def _installed(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return "not installed"

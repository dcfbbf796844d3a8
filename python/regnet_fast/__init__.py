"""Gene regulatory networks from single-cell data: cRegulon, SimiC and SMOGT.

Parts load on first use, so that ``regnet_fast.kernels`` works without anndata, pandas or torch.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_PACKAGES = "bench cregulon datasets genome io kernels metrics pipeline pl pp simic smogt walk".split()  # noqa: SIM905
_HOMES = {"read": "io", "load": "io", "run": "pipeline", "settings": "runtime"}


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_PACKAGES, *_HOMES, "__version__"])

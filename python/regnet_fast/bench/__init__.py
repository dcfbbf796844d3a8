"""Each kernel and method beside other ways to do its job.

The kernels' cases also run on hosts that have only NumPy and SciPy, so this file imports nothing.
"""

from importlib import import_module
from typing import Any

_HOMES = {"Row": "runner", "case_names": "runner", "run": "runner", "plot": "display", "table": "display"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

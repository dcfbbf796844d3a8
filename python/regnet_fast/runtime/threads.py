"""How many threads a call uses, its own and BLAS's."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from numbers import Integral
from threading import Lock
from typing import Any

_lock = Lock()
_wanted: list[int] = []
_original: dict[str, int] = {}


def thread_count(n_threads: int | None) -> int:
    """``n_threads``, checked; for None, the CPUs that the process may use."""
    if n_threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(n_threads, Integral) or n_threads < 1:
        raise ValueError(f"n_threads must be a positive integer or None, not {n_threads!r}")
    return int(n_threads)


@contextmanager
def blas_threads(n_threads: int) -> Iterator[None]:
    """Hold BLAS to ``n_threads``.

    The setting belongs to the process, so overlapping calls share it: the smallest request
    holds, and the last to leave restores what the first found.
    """
    with _lock:
        _wanted.append(n_threads)
        _apply()
    try:
        yield
    finally:
        with _lock:
            _wanted.remove(n_threads)
            _apply()


def _apply() -> None:
    for library in _blas_libraries(len(sys.modules)):
        original = _original.setdefault(library.filepath, library.num_threads)
        library.set_num_threads(min(_wanted, default=original))
    if not _wanted:
        _original.clear()


@lru_cache(maxsize=1)
def _blas_libraries(n_modules: int) -> list[Any]:
    """The search takes milliseconds, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)

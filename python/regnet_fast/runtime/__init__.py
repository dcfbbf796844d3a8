"""Threads, workers, progress and limits. Importing this loads only the standard library."""

from .limits import require, require_memory, settings
from .progress import log, stage, track
from .threads import blas_threads, thread_count
from .workers import Workers

__all__ = [
    "Workers",
    "blas_threads",
    "log",
    "require",
    "require_memory",
    "settings",
    "stage",
    "thread_count",
    "track",
]

"""The library's log, and progress bars that show only on a terminal."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("regnet_fast")


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Log a finished step with its time. The record's ``stage`` is ``(name, seconds)``."""
    start = time.perf_counter()
    yield
    seconds = time.perf_counter() - start
    log.info("%s: %.1f s", name, seconds, extra={"stage": (name, seconds)})


def track(items: Iterable[T], label: str | None, total: int | None = None) -> Iterable[T]:
    """``items``, with a progress bar once they have taken a second."""
    if label is None or not sys.stderr.isatty() or log.getEffectiveLevel() > logging.WARNING:
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, leave=False, delay=1)

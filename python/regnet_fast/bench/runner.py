"""Finding the contests and timing them."""

import pkgutil
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from threading import Event, Thread
from typing import Any

import psutil
from threadpoolctl import threadpool_limits

from .. import kernels
from ..runtime import log, thread_count
from . import cases
from .contest import Contest, Scale

_SECONDS_OF_REPEATS = {"quick": 0.15, "paper": 2.0, "large": 2.0}
_LONGEST_WARM_UP = 20.0


@dataclass(frozen=True)
class Row:
    """One job beside one baseline. Times are the best of the repeats; ``peak_mb`` is beyond the input."""

    kernel: str
    size: str
    seconds: float
    baseline: str
    baseline_seconds: float
    agrees: bool
    peak_mb: float
    baseline_extrapolated: bool

    @property
    def speedup(self) -> float:
        return self.baseline_seconds / self.seconds


def case_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(cases.__path__) if not module.name.startswith("_")]


def contests(name: str, scale: Scale, *, n_threads: int = 1, device: str = "cpu") -> Iterator[Contest]:
    if name not in case_names():
        raise ValueError(f"there is no benchmark '{name}': choose from {', '.join(case_names())}")
    return iter(import_module(f"{cases.__name__}.{name}").contests(scale, n_threads=n_threads, device=device))


def run(
    names: Sequence[str] | None = None,
    *,
    scale: Scale = "paper",
    n_threads: int | None = 1,
    device: str = "cpu",
) -> list[Row]:
    """Time each job of the named cases, by default all, beside its baselines at equal threads."""
    kernels.check_device(device)
    n_threads = thread_count(n_threads)
    rows = []
    for name in names or case_names():
        for contest in contests(name, scale, n_threads=n_threads, device=device):
            log.info("Timing %s, %s", contest.kernel, contest.size)
            rows += measure(contest, _SECONDS_OF_REPEATS[scale], n_threads)
    return rows


def measure(contest: Contest, budget: float, n_threads: int) -> list[Row]:
    ours, seconds = best_time(contest.ours, budget, n_threads)
    peak = peak_mb(contest.ours)
    rows = []
    for baseline in contest.baselines:
        theirs, their_seconds = best_time(baseline.run, budget, n_threads)
        agrees = bool(contest.agrees(ours, theirs))
        whole_job = their_seconds / baseline.share
        rows.append(
            Row(
                contest.kernel,
                contest.size,
                seconds,
                baseline.name,
                whole_job,
                agrees,
                peak,
                baseline.share < 1,
            )
        )
    return rows


def best_time(job: Callable[[], Any], budget: float, n_threads: int) -> tuple[Any, float]:
    """The job's result and its shortest time. Unless it is very slow, it runs again once it is warm."""
    with threadpool_limits(n_threads):
        result, best = _timed(job)
    if best > _LONGEST_WARM_UP:
        return result, best
    with threadpool_limits(n_threads):  # again, for libraries that the first call loaded
        times = [_timed(job)[1]]
        while sum(times) < budget and len(times) < 1000:
            times.append(_timed(job)[1])
    return result, min(times)


def _timed(job: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    result = job()
    return result, time.perf_counter() - start


def peak_mb(job: Callable[[], Any]) -> float:
    """The larger of two lower bounds: the rise of resident memory, and what Python and NumPy allocate."""
    process, done = psutil.Process(), Event()
    resident = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.002):
            resident.append(process.memory_info().rss)

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    tracemalloc.start()
    try:
        job()
        traced = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        done.set()
        watcher.join()
    return max(traced, max(resident) - resident[0]) / 1e6

"""The one seam through which work is spread: over this machine's threads, or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from .progress import track
from .threads import blas_threads, thread_count

T = TypeVar("T")


class Workers:
    """Runs independent tasks, and returns their results in the order of the tasks.

    Parameters
    ----------
    n_threads
        Threads on this machine; None uses every CPU that the process may use.
    client
        A ``distributed.Client``. The tasks then run on its workers.
    """

    def __init__(self, n_threads: int | None = None, client: Any = None) -> None:
        self.n_threads = thread_count(n_threads)
        self.client = client

    def map(
        self, fn: Callable[..., T], tasks: Iterable[Any], *shared: Any, label: str | None = None
    ) -> Iterator[T]:
        """Yield ``fn(task, *shared)`` for each task. Only a few results are held at a time."""
        total = len(tasks) if isinstance(tasks, Sized) else None
        job = partial(_call, fn, shared)
        if self.client is not None:
            results: Iterator[T] = _on_cluster(job, tasks, self.client)
        elif self.n_threads == 1 or total == 1:
            results = map(job, tasks)
        else:
            results = _on_threads(job, tasks, self.n_threads)
        return iter(track(results, label, total))

    def sum(
        self, fn: Callable[..., Any], tasks: Iterable[Any], *shared: Any, label: str | None = None
    ) -> Any:
        """Add the results in the order of the tasks, so that rounding is the same on any workers."""
        results = self.map(fn, tasks, *shared, label=label)
        total = 0 + next(results, 0)  # a copy, since the first result may be shared or read-only
        for result in results:
            total += result
        return total


def _call(fn: Callable[..., T], shared: tuple[Any, ...], task: Any) -> T:
    with blas_threads(1):
        return fn(task, *shared)


def _in_order(submit: Callable[[Any], Any], tasks: Iterable[Any], ahead: int) -> Iterator[Any]:
    waiting = iter(tasks)
    running = deque(map(submit, islice(waiting, ahead)))
    try:
        while running:
            result = running.popleft().result()
            running.extend(map(submit, islice(waiting, 1)))
            yield result
    finally:
        for future in running:
            future.cancel()


def _on_threads(job: Callable[[Any], T], tasks: Iterable[Any], n_threads: int) -> Iterator[T]:
    pool = ThreadPoolExecutor(n_threads)
    try:
        # threadpoolctl lets only the first thread that asks set OpenBLAS's limit, so this one asks too.
        with blas_threads(1):
            yield from _in_order(lambda task: pool.submit(job, task), tasks, n_threads + n_threads // 2)
    finally:
        pool.shutdown(wait=False)  # so that Ctrl-C returns at once


def _on_cluster(job: Callable[[Any], T], tasks: Iterable[Any], client: Any) -> Iterator[T]:
    import dask

    def submit(fn: Callable[..., Any], value: Any, *futures: Any) -> Any:
        # Bound with partial, a value is opaque to Dask, which would otherwise look for keys in it.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            return client.submit(partial(fn, value), *futures, pure=False)

    # Unlike scattered data, a task's result is computed again when its worker dies.
    remote_job = submit(_identity, job)
    ahead = 2 * max(2, sum(client.nthreads().values()))
    yield from _in_order(lambda task: submit(_apply_job, task, remote_job), tasks, ahead)


def _identity(value: T) -> T:
    return value


def _apply_job(task: Any, job: Callable[[Any], T]) -> T:
    return job(task)

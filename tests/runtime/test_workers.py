import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from regnet_fast.runtime import Workers, require, require_memory, thread_count


def blas_counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_results_come_in_order_and_few_run_ahead():
    started = []

    def work(task):
        started.append(task)
        time.sleep(0.002 * (task % 3))
        return task

    for expected, result in enumerate(Workers(4).map(work, range(40))):
        assert result == expected
        assert len(started) <= expected + 7


def test_sums_round_alike_on_any_number_of_threads():
    parts = np.random.default_rng(0).lognormal(0, 20, (50, 3))
    parts.flags.writeable = False
    sums = [Workers(n).sum(lambda i, parts: parts[i], range(50), parts) for n in (1, 2, 5)]
    np.testing.assert_array_equal(sums, [np.cumsum(parts, axis=0)[-1]] * 3)


def test_blas_is_held_to_one_thread_and_then_restored():
    with threadpool_limits(2, "blas"):
        before = blas_counts()
        assert list(Workers(3).map(lambda _: blas_counts(), range(6))) == [{1}] * 6
        assert blas_counts() == before


def test_an_error_stops_the_remaining_tasks():
    done = threading.Event()

    def work(task):
        if task == 999:
            done.set()
        return 1 / task

    with pytest.raises(ZeroDivisionError):
        list(Workers(2).map(work, range(1000)))
    assert not done.is_set()


def test_refusals():
    with pytest.raises(MemoryError, match=r"the job would need about 1,000,000\.0 GB.*use less"):
        require_memory(1e15, "the job", "use less")
    with pytest.raises(ImportError, match=r"pip install.*\[dask\]"):
        require("a_module_that_is_absent", "dask")
    with pytest.raises(ValueError, match="n_threads"):
        thread_count(0)

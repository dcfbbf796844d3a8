"""Each job runs for seconds unless it is interrupted, which takes two polls of a tenth of a second."""

import linecache
import signal
import sys
import threading
from functools import partial

import numpy as np
import pytest
from scipy import sparse

from regnet_fast import kernels
from regnet_fast.bench.cases.factorize import planted_effects, random_start


def long_csi():
    half = np.random.default_rng(0).random((4000, 4000))
    return partial(kernels.csi, half + half.T)


def long_factorize(n_starts=1):
    starts = [random_start(4, 300, 24)] * n_starts
    effects = kernels.PackedEffects(planted_effects(4, 300, 24))
    return partial(kernels.factorize_many, effects, starts, max_iter=10**6, tol=0)


def long_factorize_many():
    return long_factorize(n_starts=10)


def long_fused_lasso():
    random = np.random.default_rng(0)
    x, y = (
        random.normal(size=(2, 300, 1)) + 0.01 * random.normal(size=(2, 300, 200)),
        random.normal(size=(2, 300, 4000)),
    )
    moments = x.mT @ x, x.mT @ y, np.square(y).sum(axis=(0, 1))
    return partial(kernels.fused_lasso, *moments, lambda1=0.1, lambda2=0.1)


def long_random_walk():
    n = 20_000
    ring = sparse.diags_array([0.5, 0.5], offsets=[-1, 1], shape=(n, n), format="csr")
    return partial(kernels.random_walk, ring, sparse.eye_array(n, 256, format="csr"), restart=1e-3)


def main_thread_is_in_native_code():
    """Seeing this from another thread shows that the GIL has been released."""
    frame = sys._current_frames()[threading.main_thread().ident]
    return "_core." in linecache.getline(frame.f_code.co_filename, frame.f_lineno)


@pytest.mark.parametrize("n_threads", [1, 2])
@pytest.mark.parametrize(
    "make_job", [long_csi, long_factorize, long_factorize_many, long_fused_lasso, long_random_walk]
)
def test_ctrl_c_stops_a_kernel_that_has_released_the_gil(make_job, n_threads):
    job, finished, presses = make_job(), threading.Event(), []

    def keep_pressing():
        while not finished.wait(0.01):
            if len(presses) < 2 and main_thread_is_in_native_code():
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    def stop_at_second_press(*_):
        # A kernel that never looked for signals would get here only once, after it had finished.
        presses.append(None)
        if len(presses) == 2:
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, stop_at_second_press)
    presser = threading.Thread(target=keep_pressing)
    presser.start()
    try:
        with kernels.use_instruction_set("baseline"), pytest.raises(KeyboardInterrupt):
            job(n_threads=n_threads)
    finally:
        finished.set()
        presser.join()
        signal.signal(signal.SIGINT, before)

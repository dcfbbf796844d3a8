"""The time and the memory of one call."""

import ctypes
import gc
import io
import resource
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from threading import Event, Thread

import psutil
from matplotlib.axes import Axes

from regnet_fast.genome.motifs import _fetch_jaspar
from regnet_fast.pl import style

_SAMPLE_SECONDS = 0.01


@dataclass
class Cost:
    seconds: float = 0.0
    megabytes: float = 0.0


def cpu_time():
    """Of this process and its finished children."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(name, call, inputs, clock):
    """Inputs are made before the clock starts."""
    if isinstance(call, str):
        words = [*name.split()[1:], *(word.format_map(inputs) for word in shlex.split(call))]
        job = partial(_command, words)
    else:
        job = partial(_function, partial(call, **inputs.arguments(call)))
    shutil.rmtree(inputs["out"], ignore_errors=True)
    inputs["out"].mkdir()
    _fetch_jaspar.cache_clear()
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed memory, and seem to need none
    cost, start = Cost(), clock()
    job(cost)
    cost.seconds = clock() - start
    return cost


def _function(call, cost):
    process = psutil.Process()
    with _watching(process, process.memory_info().rss, cost):
        result = call()
        if isinstance(result, Axes):
            style.save(result, io.BytesIO(), file_format="png")


def _command(words, cost):
    command = [sys.executable, "-m", "regnet_fast", *words]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    with _watching(process, 0, cost):
        errors = process.communicate()[1]
    if process.returncode:
        raise RuntimeError(errors.strip())


@contextmanager
def _watching(process, before, cost):
    done = Event()

    def watch():
        with suppress(psutil.NoSuchProcess):
            while not done.wait(_SAMPLE_SECONDS):
                cost.megabytes = max(cost.megabytes, (process.memory_info().rss - before) / 1e6)

    watcher = Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()

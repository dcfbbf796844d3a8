"""SMOGT's time and memory, each in a process of its own.

python benchmarks/smogt_cost.py step      a training step at typical size, beside PyG's message passing
python benchmarks/smogt_cost.py cortex    the whole method on the cortex set in REGNET_FAST_DATA
python benchmarks/smogt_cost.py simulated N_TFS N_PEAKS    a fit on all peaks of a simulation
"""

import logging
import multiprocessing
import os
import resource
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

import regnet_fast as rf


def peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


@contextmanager
def timed(name):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name:22} {wall:7.1f} s, {cpu:7.1f} s of CPU, peak so far {peak_mb():6.0f} MB", flush=True)


def one_step(kind):
    import torch

    from regnet_fast.bench.baselines import smogt

    torch.set_num_threads(1)
    step, times = getattr(smogt, kind)(smogt.random_graph(400, 15_000, 2000, 600)), []
    before = psutil.Process().memory_info().rss / 1e6
    for _ in range(3):
        start = time.perf_counter()
        gradients = step()
        times.append(time.perf_counter() - start)
    print(f"{kind}: {min(times):.2f} s, peak {peak_mb():.0f} MB, {peak_mb() - before:.0f} MB over the input")
    return gradients


def step():
    import numpy as np

    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        ours, theirs = pool.map(one_step, ["training_step", "message_passing_step"], chunksize=1)
    print(
        f"relative difference of the gradients: {np.linalg.norm(ours - theirs) / np.linalg.norm(theirs):.1e}"
    )


def cortex():
    folder = Path(os.environ["REGNET_FAST_DATA"])
    with timed("fit"):
        result = rf.smogt.fit(
            folder / "paired/snare_mouse_cortex.h5mu",
            tss=folder / "annotation/tss_mm10.tsv.gz",
            tfs=folder / "annotation/tfs_mouse_aertslab.txt",
            binding="correlation",
            groupby="cell_type",
        )
    print(result, result.network["relation"].value_counts().to_dict())
    with timed("targets and drivers"):
        rf.smogt.target_genes(result)
        rf.smogt.drivers(result, kind="cre")
        drivers = rf.smogt.drivers(result)
    with timed("co-CRE modules"):
        rf.smogt.comodules(result)
    with timed("BioStreamNet"):
        model = rf.smogt.biostream(result)
    with timed("a knock-out"):
        rf.smogt.perturb(model, {"Sox10": 0})
    print(drivers.groupby("group", observed=True)["tf"].agg(lambda tfs: " ".join(tfs[:5])).to_string())


def simulated(n_tfs="48", n_peaks="3000"):
    size = {"n_tfs": int(n_tfs), "n_peaks": int(n_peaks), "n_genes": int(n_peaks) // 5}
    simulation = rf.datasets.simulate(rng=1000, **size)
    priors = {name: getattr(simulation, name) for name in ("tss", "binding", "contacts", "interactions")}
    with timed("fit"):
        result = rf.smogt.fit(simulation.data, groupby="cell_type", n_peaks=None, **priors)
    print(f"{result.history['step'].max()} steps, {len(result.network):,} edges")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="  %(message)s")
    {"step": step, "cortex": cortex, "simulated": simulated}[sys.argv[1]](*sys.argv[2:])

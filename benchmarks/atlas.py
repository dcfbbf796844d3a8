"""Time and peak memory of each stage on a generated atlas, each in a process of its own.

    python benchmarks/atlas.py FOLDER --cells 100000 1000000

The atlas takes 16 kB of disk a cell, and is kept for later runs.
"""

import argparse
import logging
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import regnet_fast as rf


def fit(method, atlas, n_threads):
    steps = []
    handler = logging.Handler()
    handler.emit = lambda record: steps.extend([record.stage] if hasattr(record, "stage") else [])
    logging.getLogger("regnet_fast").addHandler(handler)
    logging.getLogger("regnet_fast").setLevel(logging.INFO)
    options = {"groupby": "cell_type", "tfs": f"{atlas}_tfs.tsv", "n_threads": n_threads}
    if method != "simic":
        options |= {"tss": f"{atlas}_tss.tsv", "binding": f"{atlas}_binding.tsv"}
    start = time.perf_counter()
    getattr(rf, method).fit(f"{atlas}.h5mu", **options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return time.perf_counter() - start, time.process_time(), peak, steps


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def generate(path, n_cells):
    rf.datasets.write_atlas(path, n_cells=n_cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cells", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--methods", nargs="*", default=["cregulon", "simic", "smogt"])
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    for n_cells in options.cells:
        atlas = options.folder / f"atlas{n_cells}"
        if not atlas.with_suffix(".h5mu").exists():
            in_new_process(generate, atlas.with_suffix(".h5mu"), n_cells)
        for method in options.methods:
            seconds, cpu, gigabytes, steps = in_new_process(fit, method, atlas, options.threads)
            print(
                f"{method}, {n_cells:,} cells: {seconds:.1f} s ({cpu:.1f} s of CPU), {gigabytes:.2f} GB",
                flush=True,
            )
            print("".join(f"    {name}: {spent:.1f} s\n" for name, spent in steps), end="", flush=True)


if __name__ == "__main__":
    main()

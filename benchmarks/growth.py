"""How the main job grows when one dimension at a time is made ten times larger, on one thread."""

import logging
import resource
import sys
import tempfile
import time
from pathlib import Path

from atlas import in_new_process

import regnet_fast as rf

USUAL = {"n_cells": 5_000, "n_genes": 2_000, "n_peaks": 15_000, "n_tfs": 70, "n_groups": 6}
CASES = {"usual": USUAL} | {name: USUAL | {name: 10 * size} for name, size in USUAL.items()}
CASES["n_peaks"]["n_genes"] = 6_000  # the generator puts at most 25 peaks by a gene


def run(sizes):
    logging.getLogger("regnet_fast").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        atlas = in_new_process(generate, Path(folder, "atlas.h5mu"), sizes)
        options = {
            "tfs": atlas.tfs,
            "tss": atlas.tss,
            "binding": atlas.binding,
            "min_r2": 0.3,
            "n_threads": 1,
        }
        start = time.perf_counter()
        result = rf.run(atlas.data, groupby="cell_type", out=Path(folder, "out"), **options)
        rest = time.perf_counter() - start - sum(result.seconds.values())
    return {**result.seconds, "checks, saving and report": rest}, resource.getrusage(
        resource.RUSAGE_SELF
    ).ru_maxrss


def generate(path, sizes):
    return rf.datasets.write_atlas(path, n_modules=5, values_a_cell=300, rng=7, **sizes)


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        seconds, peak_kb = in_new_process(run, CASES[name])
        stages = ", ".join(f"{stage} {spent:.1f} s" for stage, spent in seconds.items())
        print(f"{name}: {stages}; {peak_kb * 1024 / 1e9:.2f} GB", flush=True)

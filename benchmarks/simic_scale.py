"""Time and memory of a whole SimiC fit on one thread, by stage.

python benchmarks/simic_scale.py paper         16,000 cells, 100 TFs, 1,000 targets, 2 states; defaults
python benchmarks/simic_scale.py wide          10,000 cells, 1,500 TFs, 15,000 targets, 5 states; no tests
python benchmarks/simic_scale.py FILE TF_FILE  an atlas on disk, by cell_type; defaults
"""

import logging
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import regnet_fast as rf
from regnet_fast.runtime import stage

SIZES = {
    "paper": {"n_cells": 16_000, "n_states": 2, "n_tfs": 100, "n_genes": 1000},
    "wide": {
        "n_cells": 10_000,
        "n_states": 5,
        "n_tfs": 1500,
        "n_genes": 15_000,
        "n_peaks": 40_000,
        "n_groups": 20,
        "n_modules": 25,
    },
}
OPTIONS = {"paper": {}, "wide": {"n_tfs": None, "n_targets": None, "n_permutations": 0}}


class StageTable(logging.Handler):
    last = 0.0

    def emit(self, record):
        if hasattr(record, "stage"):
            cpu, self.last = time.process_time() - self.last, time.process_time()
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            print(f"{record.stage[0]:<30}{record.stage[1]:9.2f} s{cpu:9.2f} s CPU{peak:7.2f} GB", flush=True)


def write(size, path):
    simulation = rf.datasets.simulate(**SIZES[size], rng=1000)
    simulation.data["rna"].write_h5ad(path)
    return simulation.tfs


def timed_fit(path, **options):
    table, log, fit = StageTable(), logging.getLogger("regnet_fast"), rf.simic.fit
    log.addHandler(table)
    log.setLevel(logging.INFO)
    table.last = time.process_time()
    with stage("All; CPU: the tables"):
        result = fit(path, n_threads=1, **options)
    print(result)


if __name__ == "__main__":
    if sys.argv[1] in SIZES:
        with TemporaryDirectory() as folder, ProcessPoolExecutor(1) as other:
            # Simulated elsewhere, so that the peak memory is the fit's.
            path = Path(folder) / "counts.h5ad"
            tfs = other.submit(write, sys.argv[1], path).result()
            other.shutdown()
            timed_fit(path, groupby="state", tfs=tfs, **OPTIONS[sys.argv[1]])
    else:
        timed_fit(sys.argv[1], groupby="cell_type", tfs=sys.argv[2])

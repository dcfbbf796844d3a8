"""Pseudobulk beside merely reading the file and beside ``scanpy.get.aggregate``.

python benchmarks/pseudobulk.py ATLAS.h5mu      an atlas that benchmarks/atlas.py wrote
python benchmarks/pseudobulk.py --huge FOLDER   exact sums of more than 2^31 stored values
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.io import read_elem, sparse_dataset

import regnet_fast as rf

VALUES_AT_ONCE = 8_000_000


def drop_from_cache(path):
    with Path(path).open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def best_of_three(job, before=None):
    times = []
    for _ in range(3):
        if before:
            before()
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return result, min(times)


def merely_read(group):
    read_elem(group["obs"]), read_elem(group["var"]), group["X/indptr"][...]
    for start in range(0, len(group["X/data"]), VALUES_AT_ONCE):
        group["X/data"][start : start + VALUES_AT_ONCE], group["X/indices"][start : start + VALUES_AT_ONCE]


def opened(group, lazy):
    matrix = sparse_dataset(group["X"]) if lazy else read_elem(group["X"])
    return AnnData(matrix, obs=read_elem(group["obs"]), var=read_elem(group["var"]))


def compare(group):
    import scanpy

    def ours_on(n_threads):
        return rf.pp.pseudobulk(opened(group, True), groupby="cell_type", n_threads=n_threads)

    for where, before in (("on disk", lambda: drop_from_cache(group.file.filename)), ("cached", None)):
        _, reading = best_of_three(lambda: merely_read(group), before)
        ours, one = best_of_three(lambda: ours_on(1), before)
        _, two = best_of_three(lambda: ours_on(2), before)
        print(f"{group.name}, {where}: reading {reading:.2f} s; pseudobulk on one thread", end=" ")
        print(f"{one:.2f} s ({one / reading:.2f}x), on two {two:.2f} s ({two / reading:.2f}x)")
    if len(group["X/data"]) > 3e8:
        return  # scanpy would need it in memory, several times over
    adata = opened(group, False)
    _, seconds = best_of_three(lambda: rf.pp.pseudobulk(adata, groupby="cell_type", n_threads=1))
    theirs, their_seconds = best_of_three(lambda: scanpy.get.aggregate(adata, "cell_type", "sum"))
    same = np.array_equal(ours.X, theirs[ours.obs_names].layers["sum"])
    print(f"    in memory: {seconds:.2f} s, scanpy {their_seconds:.2f} s, equal: {same}")


def huge(folder):
    """Cell i has the value 1 + (i + j) % 7 in gene j, so the sums are known in closed form."""
    n_cells, n_genes, n_groups, step = 112_000, 20_000, 5, 700
    path = Path(folder) / "huge.h5ad"
    obs = pd.DataFrame(
        {"group": np.arange(n_cells) * n_groups // n_cells}, index=np.arange(n_cells).astype(str)
    )
    AnnData(obs=obs, var=pd.DataFrame(index=[f"g{j}" for j in range(n_genes)])).write_h5ad(path)
    with h5py.File(path, "r+") as file:
        matrix = file.create_group("X")
        matrix.attrs.update(
            {"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": (n_cells, n_genes)}
        )
        matrix["indptr"] = np.arange(n_cells + 1) * n_genes
        data = matrix.create_dataset("data", (n_cells * n_genes,), np.uint8)
        indices = matrix.create_dataset("indices", (n_cells * n_genes,), np.int16)
        values = (1 + np.add.outer(np.arange(step), np.arange(n_genes)) % 7).astype(np.uint8).ravel()
        columns = np.tile(np.arange(n_genes, dtype=np.int16), step)
        for start in range(0, len(data), len(values)):
            data[start : start + len(values)], indices[start : start + len(values)] = values, columns
    start = time.perf_counter()
    sums = rf.pp.pseudobulk(path, groupby="group")
    exact = np.array_equal(sums.X, np.full((n_groups, n_genes), 4 * n_cells // n_groups))
    print(f"{n_cells * n_genes:,} values in {time.perf_counter() - start:.1f} s, exact: {exact}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--huge", action="store_true")
    options = parser.parse_args()
    if options.huge:
        with tempfile.TemporaryDirectory(dir=options.path) as folder:
            huge(folder)
    else:
        with h5py.File(options.path, rdcc_nbytes=0) as file:
            compare(file["mod/rna"])
            compare(file["mod/atac"])

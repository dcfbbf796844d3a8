"""``fused_lasso`` on real data, and both it and ``random_walk`` against this machine's limits.

python benchmarks/lasso_and_walk.py [kang] [lasso] [walk]

``kang`` reads the folder REGNET_FAST_DATA. The ratios on generated data come from ``regnet-fast bench``.
"""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np
from limits import one_and_two_threads, read_rate, seconds
from scipy import sparse

import regnet_fast as rf
from regnet_fast import kernels
from regnet_fast.bench.baselines.fused_lasso import Problem
from regnet_fast.bench.cases.fused_lasso import contest, generated
from regnet_fast.bench.cases.random_walk import BOTH_WAYS, TO_TARGETS, network
from regnet_fast.bench.runner import best_time
from regnet_fast.runtime import blas_threads

LAYERS = (700, 100_000, 15_300)
MOST_SWEEPS = 100_000  # that the descent takes; their products are float32


def kang():
    data = rf.read(Path(os.environ["REGNET_FAST_DATA"]) / "rna/kang_pbmc_ifnb.h5ad")
    prepared = rf.simic.prepare(data, groupby="condition", tfs=data.var_names[data.var["is_tf"]], n_threads=1)
    x, y = np.column_stack([prepared.x, np.ones(len(prepared.x))]), prepared.y.astype(float)
    cells = [x[rows] for rows in prepared.rows], [y[rows] for rows in prepared.rows]
    for lambda1 in (1e-2, 1e-3, 1e-5):
        job = contest(Problem.from_cells(*cells, lambda1=lambda1, lambda2=1e-2), n_threads=1)
        fit, time = best_time(job.ours, 0.5, 1)
        print(f"Kang, {job.size}: {time * 1e3:.0f} ms, largest gap {fit.gap.max():.0e}")
        for peer in job.baselines:
            weights, their_time = best_time(peer.run, 0.5, 1)
            print(f"  {their_time / peer.share / time:,.0f}x {peer.name}; agrees: {job.agrees(fit, weights)}")


def lasso():
    """The active set's work is counted at its least: one factor of the final support, and one gradient."""
    square = np.ones((1024, 1024))
    product_rate = 2 * len(square) ** 3 / seconds(partial(np.matmul, square, square))
    print(f"One core: float64 product {product_rate / 1e9:.0f} GFLOP/s")
    for lambda1 in (1e-2, 1e-3):
        job = partial(kernels.fused_lasso, **vars(generated(2, 100, 2000, lambda1)))
        time, gain = one_and_two_threads(job)
        support = np.count_nonzero(job().weights, axis=(0, 1))
        share = 2 * np.sum(support**3 / 3 + 101 * support) / time / product_rate
        print(
            f"active set, lambda1={lambda1:g}: {time * 1e3:.0f} ms, {share:.0%} of the product rate, {gain}"
        )
    endless = partial(kernels.fused_lasso, **vars(generated(1, 100, 16, 1e-9)), solver="bcd", tol=1e-14)
    rate = MOST_SWEEPS * 2 * 101**2 * 16 / seconds(endless, n_threads=1)
    print(f"descent: {rate / 1e9:.0f}  GFLOP/s, {rate / product_rate / 2:.0%} of twice the float64 rate")


def walk():
    """Each edge gathers four bytes for each seed and sweep, from a panel of 15 MB."""
    cache_rate = read_rate(128 * sum(LAYERS), number=20)
    print(f"One core: reading 15 MB in order, {cache_rate / 1e9:.0f} GB/s")
    seeds = sparse.eye_array(sum(LAYERS), LAYERS[0], format="csr")
    genes = np.arange(sum(LAYERS[:2]), sum(LAYERS))
    time, gain = one_and_two_threads(
        partial(kernels.random_walk, network(LAYERS, TO_TARGETS), seeds, outputs=genes)
    )
    print(f"TFs to genes: {time:.2f} s, {gain}")
    one_stage = network(LAYERS, BOTH_WAYS)
    job = partial(kernels.random_walk, one_stage, seeds[:, :256], outputs=genes, n_threads=1)
    rate = 4 * 256 * one_stage.nnz * (job().n_iter - 0.5) / seconds(job)
    print(
        f"one strongly connected graph: gathers {rate / 1e9:.0f} GB/s, {rate / cache_rate:.0%} of that rate"
    )


if __name__ == "__main__":
    with blas_threads(1):
        for name in sys.argv[1:] or ["kang", "lasso", "walk"]:
            {"kang": kang, "lasso": lasso, "walk": walk}[name]()

"""How close ``csi`` and ``factorize`` come to this machine's limits, and what a second thread gains."""

from functools import partial
from timeit import repeat

import numpy as np

from regnet_fast import kernels
from regnet_fast.bench.cases.csi import correlations
from regnet_fast.bench.cases.factorize import planted_effects, random_start
from regnet_fast.runtime import blas_threads

STEPS = 40


def seconds(job, *, number=1, **options):
    return min(repeat(partial(job, **options), number=number, repeat=5)) / number


def one_and_two_threads(job):
    one = seconds(job, n_threads=1)
    return one, f"two threads {one / seconds(job, n_threads=2):.2f}x"


def read_rate(n_bytes, number):
    a, b = np.ones((2, n_bytes // 8), np.float32)
    return n_bytes / seconds(partial(np.dot, a, b), number=number)


def report_csi(n, cache_rate):
    """The sweep reads two rows of bits for each pair, from the level 2 cache at best."""
    corr = correlations(n)
    time, gain = one_and_two_threads(partial(kernels.csi, corr))
    share = n * (n + 1) / 2 * 2 * n / 8 / time / cache_rate
    sorting = seconds(partial(np.argsort, corr[np.triu_indices(n)]))
    print(
        f"csi M={n}: {time * 1e3:.1f} ms, {share:.0%} of the cache rate, {gain}; "
        f"argsort of the pairs {sorting * 1e3:.1f} ms"
    )


def report_factorize(k, m, n_modules, n_starts, product_rate, memory_rate):
    """Only the products of TFs that are not silent count as work."""
    effects = planted_effects(k, m, n_modules)
    starts = [random_start(k, m, n_modules, rng) for rng in range(n_starts)]
    job = partial(kernels.factorize_many, kernels.PackedEffects(effects), starts, max_iter=STEPS - 1, tol=0)
    time, gain = one_and_two_threads(job)
    step = time / STEPS / n_starts
    rate = 2 * np.count_nonzero(effects) * n_modules / step
    packing = seconds(partial(kernels.PackedEffects, effects), n_threads=1)
    print(
        f"factorize K={k} M={m} L={n_modules}, {n_starts} start(s): {step * 1e3:.2f} ms a step, "
        f"{rate / 1e9:.0f} GFLOP/s, {rate / product_rate:.0%} of the product rate, {gain}; "
        f"packing {packing * 1e3:.0f} ms, {effects.nbytes / packing / memory_rate:.0%} of the memory rate"
    )


def main():
    square = np.ones((1536, 1536), np.float32)
    product_rate = 2 * len(square) ** 3 / seconds(partial(np.matmul, square, square))
    cache_rate, memory_rate = read_rate(1 << 18, number=1000), read_rate(1 << 29, number=1)
    print(
        f"One core, {kernels.info()['instruction_set']}: float32 product {product_rate / 1e9:.0f} GFLOP/s, "
        f"level 2 cache {cache_rate / 1e9:.0f} GB/s, memory {memory_rate / 1e9:.0f} GB/s"
    )
    for n in (700, 1600, 3500):
        report_csi(n, cache_rate)
    for size in [(17, 700, 9, 1), (17, 700, 9, 24), (54, 700, 25, 1), (17, 700, 2, 1), (30, 1600, 13, 1)]:
        report_factorize(*size, product_rate, memory_rate)


if __name__ == "__main__":
    with blas_threads(1):
        main()

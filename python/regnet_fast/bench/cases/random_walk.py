"""``kernels.random_walk`` against SciPy, MKL and igraph, or against torch on a GPU."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ... import kernels
from ..baselines import random_walk as peers
from ..contest import Baseline, Contest, Scale

_LAYERS = {
    "quick": [(4, 60, 16), (64, 8_000, 1_200)],
    "paper": [(700, 100_000, 15_300)],
    "large": [(1_500, 1_000_000, 20_000)],
}
# The chance of a step to (TF, peak, gene), by rows, from each of them, by columns: HuMMuS's two settings.
TO_TARGETS = np.array([[1 / 2, 0, 0], [1 / 2, 1 / 2, 1 / 2], [0, 1 / 2, 1 / 2]])
BOTH_WAYS = np.array([[1 / 2, 1 / 3, 0], [1 / 2, 1 / 3, 1 / 2], [0, 1 / 3, 1 / 2]])
_TOL = 1e-6
_PEER_SEEDS = 128


def network(
    layers: tuple[int, int, int], jumps: NDArray[np.float64], *, shuffle: bool = False, rng: int = 0
) -> Any:
    """The float32 transition matrix of TFs, peaks and genes, with about 26 edges a node for `TO_TARGETS`.

    Peaks link to nearby peaks and genes; TFs bind anywhere; genes are co-expressed with any gene.
    """
    random = np.random.default_rng(rng)
    n_tfs, n_peaks, n_genes = layers
    names = [
        np.arange(n_tfs),
        random.permutation(n_peaks) if shuffle else np.arange(n_peaks),
        np.arange(n_genes),
    ]

    def links(a: int, b: int, degree: float, spread: int) -> Any:
        first = random.integers(layers[a], size=int(degree * layers[a]))
        second = (first * layers[b] // layers[a] + random.integers(1, spread + 1, first.size)) % layers[b]
        entries = random.random(first.size) + 0.1, (names[a][first], names[b][second])
        return sparse.csr_array(entries, shape=(layers[a], layers[b]))

    within = [links(0, 0, 20, n_tfs), links(1, 1, 5.3, 40), links(2, 2, 15, n_genes)]
    tfs, peaks, genes = (block + block.T for block in within)
    binding, nearby = links(1, 0, 12, n_tfs), links(1, 2, 1.6, 8)
    blocks = [[tfs, binding.T, None], [binding, peaks, nearby], [None, nearby.T, genes]]
    for (to, source), chance in np.ndenumerate(jumps):
        block = blocks[to][source]
        blocks[to][source] = chance * _normalised(block) if chance else None
    return _normalised(sparse.block_array(blocks)).astype(np.float32)


def _normalised(weights: Any) -> Any:
    return sparse.csr_array(weights @ sparse.diags_array(1 / np.maximum(weights.sum(axis=0), 1e-300)))


def contests(scale: Scale, *, n_threads: int, device: str) -> Iterator[Contest]:
    for layers in _LAYERS[scale]:
        tfs, _, genes = np.split(np.arange(sum(layers)), np.cumsum(layers[:2]))
        contest = partial(_contest, layers=layers, n_threads=n_threads, device=device, quick=scale == "quick")
        transition = network(layers, TO_TARGETS)
        if scale != "large":
            yield contest("TFs to all", transition, tfs, np.arange(sum(layers)))
        if scale != "quick":
            yield contest("TFs to genes", transition, tfs, genes)
        if scale == "paper":
            yield contest(
                "TFs to genes, shuffled peaks", network(layers, TO_TARGETS, shuffle=True), tfs, genes
            )
            yield contest("genes to TFs", network(layers, BOTH_WAYS), genes, tfs)


def _contest(
    job: str,
    transition: Any,
    seeds: NDArray[np.int64],
    outputs: NDArray[np.int64],
    *,
    layers: tuple[int, ...],
    n_threads: int,
    device: str,
    quick: bool,
) -> Contest:
    restarts = sparse.eye_array(sum(layers), format="csr")[:, seeds]
    options: dict[str, Any] = {"outputs": outputs, "layers": layers, "n_threads": n_threads, "device": device}
    # The peers also walk backwards when that takes fewer walks.
    backwards = len(outputs) < len(seeds)
    job_of_peers = (transition.T.tocsr(), outputs, seeds) if backwards else (transition, seeds, outputs)
    n_steps = peers.steps_needed(transition, seeds, outputs, _TOL)

    def agrees(ours: kernels.Walk, theirs: NDArray[Any]) -> bool:
        scores = (ours.scores.T if backwards else ours.scores)[:, : theirs.shape[1]]
        error = np.abs(scores - theirs).sum(axis=0, dtype=np.float64)
        return ours.converged and bool(np.all(error <= 3 * _TOL * theirs.sum(axis=0, dtype=np.float64)))

    return Contest(
        "random_walk",
        f"{job}: {len(seeds):,} seeds, {sum(layers):,} nodes, {transition.nnz:,} edges",
        partial(kernels.random_walk, transition, restarts, tol=_TOL, **options),
        list(_baselines(*job_of_peers, n_steps, device=device, quick=quick, with_igraph=job == "TFs to all")),
        agrees,
    )


def _baselines(
    transition: Any, seeds: Any, outputs: Any, n_steps: int, *, device: str, quick: bool, with_igraph: bool
) -> Iterator[Baseline]:
    if device == "cuda" and find_spec("torch"):
        yield Baseline(
            "torch", partial(peers.torch_steps, transition, seeds, outputs, n_steps, device=device)
        )
        return
    some = seeds[:_PEER_SEEDS]
    job, share = (transition, some, outputs, n_steps), len(some) / len(seeds)
    yield Baseline("SciPy", partial(peers.power_steps, *job), share)
    if not quick and find_spec("sparse_dot_mkl"):
        yield Baseline("sparse-dot-mkl", partial(peers.mkl_steps, *job), share)
    if not quick and with_igraph and find_spec("igraph"):
        yield Baseline("igraph", partial(peers.igraph_walks(transition), seeds[:2], outputs), 2 / len(seeds))

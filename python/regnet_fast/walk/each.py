"""A walk with restart from each seed on its own."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from regnet_fast import kernels
from regnet_fast.runtime import require_memory

from .multilayer import Multilayer
from .result import Aggregate, SeedScores, combine_layers, warn_unless_converged
from .seeds import locate_seeds
from .transition import checked_jumps, transition

_SCORES_AT_ONCE = 2**25


def from_each(
    network: Multilayer,
    seeds: Iterable[str] | None = None,
    *,
    source: str,
    output: str,
    restart: float = 0.7,
    jumps: ArrayLike | None = None,
    aggregate: Aggregate = "gmean",
    top: int | None = None,
    n_threads: int | None = None,
    device: str = "cpu",
) -> SeedScores:
    """Walk from each seed on its own, and score the nodes of one multiplex.

    Parameters
    ----------
    seeds
        Nodes of the multiplex `source`; by default all of them.
    output
        The multiplex to score. `aggregate` combines its layers, where it has several.
    top
        Keep only each seed's best nodes. Memory then does not grow with seeds x nodes.
    """
    known, nodes = network[source].nodes, network[output].nodes
    positions = (
        np.arange(len(known)) if seeds is None else locate_seeds(seeds, known, f"the multiplex {source!r}")
    )
    if not len(positions):
        raise ValueError("There are no seeds.")
    if top is not None and top < 1:
        raise ValueError(f"top must be at least 1, not {top}.")
    kept = len(nodes) if top is None else 6 * min(top, len(nodes))
    require_memory(
        4 * len(positions) * kept, "the walks' scores", "give fewer seeds, or a small top= (--top)"
    )

    dense = np.empty((len(nodes), len(positions) if top is None else 0), np.float32)
    best, converged = [], True
    walks = batches(
        network,
        positions,
        source,
        output,
        restart=restart,
        jumps=jumps,
        aggregate=aggregate,
        n_threads=n_threads,
        device=device,
    )
    for batch, scores, done in walks:
        converged &= done
        if top is None:
            dense[:, batch] = scores
        else:
            best.append(_best(scores.T, top))
    params = {"source": source, "output": output, "restart": restart, "aggregate": aggregate, "top": top}
    return SeedScores(
        params=params | {"jumps": checked_jumps(network, jumps).tolist()},
        left_out=network.left_out.frame(),
        seeds=known[positions],
        nodes=nodes,
        values=dense.T if top is None else sparse.vstack(best, format="csr"),
        converged=converged,
    )


def batches(
    network: Multilayer,
    positions: np.ndarray,
    source: str,
    output: str,
    *,
    restart: float,
    jumps: ArrayLike | None,
    aggregate: str,
    n_threads: int | None,
    device: str,
) -> Iterator[tuple[slice, np.ndarray, bool]]:
    """For as many seeds at a time as fit: their place in `positions`, scores (nodes x seeds), convergence."""
    moves, outputs = transition(network, jumps).astype(np.float32), network.states(output)
    states, tau = network.states(source), network[source].tau / network[source].tau.sum()
    size = max(128, _SCORES_AT_ONCE // outputs.size // 128 * 128)
    for first in range(0, len(positions), size):
        rows = states[:, positions[first : first + size]]
        count = rows.shape[1]
        entries = np.repeat(tau, count), (rows.ravel(), np.tile(np.arange(count), len(tau)))
        solved = kernels.random_walk(
            moves,
            sparse.csc_array(entries, shape=(moves.shape[0], count)),
            restart=restart,
            outputs=outputs.ravel(),
            layers=network.sizes,
            n_threads=n_threads,
            device=device,
        )
        scores = combine_layers(solved.scores.reshape(*outputs.shape, count), aggregate)
        yield slice(first, first + count), scores, warn_unless_converged(solved)


def _best(scores: np.ndarray, top: int) -> sparse.csr_array:
    """Each row's `top` largest positive values."""
    scores, top = np.ascontiguousarray(scores), min(top, scores.shape[1])
    columns = np.sort([np.argpartition(-row, top - 1)[:top] for row in scores], axis=1)
    values = np.take_along_axis(scores, columns, axis=1).ravel()
    best = sparse.csr_array((values, columns.ravel(), top * np.arange(len(scores) + 1)), shape=scores.shape)
    best.eliminate_zeros()
    return best

"""Random walks with restart on a multilayer network: one from all seeds, or one from each."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from regnet_fast import kernels
from regnet_fast.runtime import log, require_memory

from .multilayer import Multilayer, shares
from .result import Aggregate, Ranking, SeedScores, combine_layers
from .transition import checked_jumps, transition

Request = Literal["target_genes", "binding_regions", "grn", "enhancers"]

# Seeds, output, and the jumps from TF, from CRE and from gene, each towards (TF, CRE, gene).
REQUESTS: dict[str, tuple[int, int, list[list[float]]]] = {
    "target_genes": (0, 2, [[1 / 2, 1 / 2, 0], [0, 1 / 2, 1 / 2], [0, 1 / 2, 1 / 2]]),
    "binding_regions": (0, 1, [[1 / 2, 1 / 2, 0], [1 / 2, 1 / 2, 0], [0, 1, 0]]),
    "grn": (2, 0, [[1 / 2, 1 / 2, 0], [1 / 3, 1 / 3, 1 / 3], [0, 1 / 2, 1 / 2]]),
    "enhancers": (2, 1, [[0, 1, 0], [0, 1, 0], [0, 1, 0]]),
}
_SCORES_AT_ONCE = 2**25


def rank(
    network: Multilayer,
    seeds: Iterable[str] | Mapping[str, Iterable[str]],
    *,
    restart: float = 0.7,
    eta: ArrayLike | None = None,
    jumps: ArrayLike | None = None,
    n_threads: int | None = None,
    device: str = "cpu",
) -> Ranking:
    """Rank every node by one walk that restarts at all the seeds, as MultiXrank does.

    Parameters
    ----------
    seeds
        Node names. A name that several multiplexes hold is a seed in each; names by multiplex say which.
    restart
        The chance of going back to the seeds at each step.
    eta
        Each multiplex's share of a restart. By default it falls with the multiplex's number of seeds.
    jumps
        See `transition`.
    """
    positions = _seeds_by_multiplex(network, seeds)
    counts = np.array([len(found) for found in positions.values()])
    weights = (counts > 0) / np.maximum(counts, 1) if eta is None else shares(eta, len(counts), "eta")
    start = np.zeros(sum(network.sizes))
    for (name, found), weight in zip(positions.items(), weights, strict=True):
        start[network.states(name)[:, found]] = weight * network[name].tau[:, None] / max(len(found), 1)
    if not start.any():
        raise ValueError("eta gives no share to the multiplexes that hold the seeds.")

    solved = kernels.random_walk(
        transition(network, jumps),
        start[:, None] / start.sum(),
        restart=restart,
        tol=1e-12,  # One walk is cheap, and the ranking of far nodes rests on tiny scores.
        layers=network.sizes,
        n_threads=n_threads,
        device=device,
    )
    states = [
        pd.DataFrame({"multiplex": name, "node": multiplex.nodes, "layer": layer})
        for name, multiplex in network.multiplexes.items()
        for layer in multiplex.layer_names
    ]
    params = {"restart": restart, "eta": (weights / weights.sum()).tolist()}
    return Ranking(
        params=params | {"jumps": checked_jumps(network, jumps).tolist()},
        left_out=network.left_out.frame(),
        scores=pd.concat(states, ignore_index=True).assign(score=solved.scores[:, 0].astype(np.float64)),
        converged=_converged(solved),
    )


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
    positions = np.arange(len(known)) if seeds is None else _locate(seeds, known, f"the multiplex {source!r}")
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
    options: dict[str, Any] = {
        "restart": restart,
        "jumps": jumps,
        "aggregate": aggregate,
        "n_threads": n_threads,
    }
    for batch, scores, done in batches(network, positions, source, output, device=device, **options):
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


def hummus(
    network: Multilayer,
    request: Request,
    seeds: Iterable[str] | None = None,
    *,
    roles: tuple[str, str, str] | None = None,
    restart: float = 0.7,
    aggregate: Aggregate = "gmean",
    top: int | None = None,
    n_threads: int | None = None,
    device: str = "cpu",
) -> SeedScores:
    """One of the four HuMMuS requests, on a network of TFs, CREs and genes.

    Parameters
    ----------
    request
        ``target_genes`` (TF to genes), ``binding_regions`` (TF to CREs), ``grn`` (gene to TFs) or
        ``enhancers`` (gene to CREs).
    roles
        The names of the TF, CRE and gene multiplexes. By default the network's three, in their order.
    seeds, aggregate, top
        As in `from_each`.
    """
    if request not in REQUESTS:
        raise ValueError(f"request must be one of {', '.join(REQUESTS)}, not {request!r}.")
    names = list(network.multiplexes)
    order = list(roles or names)
    if len(names) != 3 or sorted(order) != sorted(names):
        raise ValueError(
            f"A request needs three multiplexes, as roles (TF, CRE, gene). The network has {names}."
        )
    linked = {frozenset(pair) for pair in network.links}
    if not {frozenset(order[:2]), frozenset(order[1:])} <= linked:
        raise ValueError(
            f"{order[1]!r} has no links to both other multiplexes: give roles as (TF, CRE, gene)."
        )
    source, output, jumps_from = REQUESTS[request]
    role = [order.index(name) for name in names]
    return from_each(
        network,
        seeds,
        source=order[source],
        output=order[output],
        restart=restart,
        jumps=np.transpose(jumps_from)[np.ix_(role, role)],
        aggregate=aggregate,
        top=top,
        n_threads=n_threads,
        device=device,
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
        yield slice(first, first + count), scores, _converged(solved)


def _converged(solved: kernels.Walk) -> bool:
    if not solved.converged:
        log.warning("A walk did not converge, so its scores are approximate. Raise restart.")
    return solved.converged


def _best(scores: np.ndarray, top: int) -> sparse.csr_array:
    """Each row's `top` largest positive values."""
    scores, top = np.ascontiguousarray(scores), min(top, scores.shape[1])
    columns = np.sort([np.argpartition(-row, top - 1)[:top] for row in scores], axis=1)
    values = np.take_along_axis(scores, columns, axis=1).ravel()
    best = sparse.csr_array((values, columns.ravel(), top * np.arange(len(scores) + 1)), shape=scores.shape)
    best.eliminate_zeros()
    return best


def _locate(seeds: Iterable[str], known: pd.Index, where: str) -> np.ndarray:
    names = pd.Index(
        [seeds] if isinstance(seeds, str) else [str(seed) for seed in seeds], dtype=object
    ).unique()
    positions = known.get_indexer(names)
    if (positions < 0).any():
        raise ValueError(
            f"{(positions < 0).sum()} of the {len(names)} seeds are not in {where}, such as "
            f"{names[positions < 0][0]!r}. Its nodes have names such as {known[0]!r}."
        )
    return positions


def _seeds_by_multiplex(
    network: Multilayer, seeds: Iterable[str] | Mapping[str, Iterable[str]]
) -> dict[str, np.ndarray]:
    if isinstance(seeds, Mapping):
        given = {name: _locate(seeds[name], network[name].nodes, f"the multiplex {name!r}") for name in seeds}
        positions = {name: given.get(name, np.zeros(0, int)) for name in network.multiplexes}
    else:
        every = pd.Index(np.concatenate([m.nodes for m in network.multiplexes.values()])).unique()
        names = every[_locate(seeds, every, "the network")]
        positions = {name: np.flatnonzero(m.nodes.isin(names)) for name, m in network.multiplexes.items()}
    if not any(len(found) for found in positions.values()):
        raise ValueError("There are no seeds.")
    return positions

"""One walk with restart from all seeds together, which ranks every node."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from regnet_fast import kernels

from .multilayer import Multilayer, shares
from .result import Ranking, warn_unless_converged
from .seeds import seeds_by_multiplex
from .transition import checked_jumps, transition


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
    positions = seeds_by_multiplex(network, seeds)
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
        converged=warn_unless_converged(solved),
    )

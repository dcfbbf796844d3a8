"""The nodes from which a walk starts, found by name."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from .multilayer import Multilayer


def read_seeds(path: str | Path) -> list[str]:
    """One name a line."""
    return [name for line in Path(path).read_text(encoding="utf-8-sig").split("\n") if (name := line.strip())]


def locate_seeds(seeds: Iterable[str], known: pd.Index, where: str) -> np.ndarray:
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


def seeds_by_multiplex(
    network: Multilayer, seeds: Iterable[str] | Mapping[str, Iterable[str]]
) -> dict[str, np.ndarray]:
    if isinstance(seeds, Mapping):
        given = {
            name: locate_seeds(seeds[name], network[name].nodes, f"the multiplex {name!r}") for name in seeds
        }
        positions = {name: given.get(name, np.zeros(0, int)) for name in network.multiplexes}
    else:
        every = pd.Index(np.concatenate([m.nodes for m in network.multiplexes.values()])).unique()
        names = every[locate_seeds(seeds, every, "the network")]
        positions = {name: np.flatnonzero(m.nodes.isin(names)) for name, m in network.multiplexes.items()}
    if not any(len(found) for found in positions.values()):
        raise ValueError("There are no seeds.")
    return positions

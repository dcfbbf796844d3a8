"""A network of multiplexes joined by bipartite links."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from regnet_fast.io import LeftOut, Table

from .edges import EdgeList, Edges, read_edges


@dataclass(frozen=True)
class Multiplex:
    """Layers over one set of nodes. Each layer is a matrix of weights [to, from]."""

    nodes: pd.Index
    layers: list[sparse.csr_array]
    layer_names: list[str]
    delta: float
    tau: np.ndarray

    @property
    def n_states(self) -> int:
        """A state is a node in one layer. States are ordered by layer, then by node."""
        return len(self.layers) * len(self.nodes)


@dataclass(frozen=True, repr=False)
class Multilayer:
    """Made by `multilayer` or `read_config`. ``links[a, b]`` holds the weights [to b, from a]."""

    multiplexes: dict[str, Multiplex]
    links: dict[tuple[str, str], sparse.csr_array]
    left_out: LeftOut

    def __repr__(self) -> str:
        parts = (f"{name}: {len(m.nodes):,} nodes x {len(m.layers)}" for name, m in self.multiplexes.items())
        return f"Multilayer({'; '.join(parts)})"

    def __getitem__(self, name: str) -> Multiplex:
        if name not in self.multiplexes:
            raise ValueError(f"There is no multiplex {name!r}; the network has {list(self.multiplexes)}.")
        return self.multiplexes[name]

    @property
    def sizes(self) -> list[int]:
        """The number of states in each multiplex."""
        return [multiplex.n_states for multiplex in self.multiplexes.values()]

    def states(self, name: str) -> np.ndarray:
        """The numbers of one multiplex's states, as layers x nodes."""
        multiplex = self[name]
        first = sum(self.sizes[: list(self.multiplexes).index(name)])
        return first + np.arange(multiplex.n_states).reshape(len(multiplex.layers), -1)


def multilayer(
    multiplexes: Mapping[str, Edges | Table | Sequence[Edges | Table]],
    links: Mapping[tuple[str, str], Edges | Table] | None = None,
    *,
    nodes: Mapping[str, Iterable[str]] | None = None,
    delta: Mapping[str, float] | None = None,
    tau: Mapping[str, ArrayLike] | None = None,
    self_loops: bool = True,
) -> Multilayer:
    """Build a multilayer network from edge tables.

    Parameters
    ----------
    multiplexes
        For each name, one layer or a list of layers. Wrap a table in `Edges` to make it directed.
    links
        Edges between two multiplexes, by (source, target). Those that name an unknown node are counted
        in ``left_out``.
    nodes
        For a multiplex, nodes that it has besides those in its layers. With these it needs no layer: ``[]``.
    delta, tau
        For a multiplex of several layers: the coupling of its layers (0.5), and each layer's share of
        a restart (equal).
    self_loops
        Whether a row ``u u`` declares the node u. The loop itself is never walked.
    """
    nodes, delta, tau = nodes or {}, delta or {}, tau or {}
    named = [*nodes, *delta, *tau, *(name for pair in links or {} for name in pair)]
    if not multiplexes:
        raise ValueError("A network needs at least one multiplex.")
    if unknown := [name for name in named if name not in multiplexes]:
        raise ValueError(f"There is no multiplex {unknown[0]!r}; the network has {list(multiplexes)}.")

    built = {}
    for name, given in multiplexes.items():
        tables = given if isinstance(given, list | tuple) else [given]
        layers = [read_edges(table, f"{name}_{n}") for n, table in enumerate(tables, start=1)]
        declared = [layer.nodes(self_loops=self_loops) for layer in layers]
        names = sorted({*map(str, nodes.get(name, ()))}.union(*declared))
        built[name] = _multiplex(
            name, pd.Index(names, dtype=object), layers, delta.get(name, 0.5), tau.get(name)
        )

    left_out, matrices = LeftOut(), {}
    for (source, target), table in (links or {}).items():
        if source == target:
            raise ValueError(f"Links join two multiplexes. Give the edges within {source!r} as a layer.")
        edges = read_edges(table, f"the links from {source} to {target}")
        matrices[source, target] = _link(edges, built[source].nodes, built[target].nodes, left_out)
        if not edges.directed:
            matrices[target, source] = matrices[source, target].T.tocsr()
    return Multilayer(built, matrices, left_out)


def shares(values: ArrayLike, count: int, what: str) -> np.ndarray:
    """Check `count` shares of a whole. A sum within 0.02 of 1 passes, since people write 0.33 for a third."""
    parts = np.asarray(values, dtype=np.float64)
    if parts.shape != (count,) or not (parts >= 0).all() or not abs(parts.sum() - 1) <= 0.02:
        raise ValueError(f"{what} must be {count} numbers of 0 or more that sum to 1, not {parts.tolist()}.")
    return parts / max(parts.sum(), 1)


def _multiplex(
    name: str, nodes: pd.Index, layers: list[EdgeList], delta: float, tau: ArrayLike | None
) -> Multiplex:
    if nodes.empty:
        raise ValueError(f"The multiplex {name!r} has no node: its layers are empty.")
    if not 0 <= delta <= 1:
        raise ValueError(f"delta of {name!r} must be from 0 to 1, not {delta}.")
    matrices = [_layer(layer, nodes) for layer in layers] or [sparse.csr_array((len(nodes), len(nodes)))]
    count = len(matrices)
    tau = np.full(count, 1 / count) if tau is None else shares(tau, count, f"tau of {name!r}")
    return Multiplex(nodes, matrices, [layer.name for layer in layers] or [name], delta, tau)


def _layer(edges: EdgeList, nodes: pd.Index) -> sparse.csr_array:
    sources, targets = edges.positions(nodes, nodes)
    real, shape = sources != targets, (len(nodes), len(nodes))
    if edges.directed:
        return edges.matrix(targets, sources, real, shape)
    upper = edges.matrix(np.minimum(sources, targets), np.maximum(sources, targets), real, shape)
    return upper + upper.T


def _link(edges: EdgeList, sources: pd.Index, targets: pd.Index, left_out: LeftOut) -> sparse.csr_array:
    ends = np.array(edges.positions(sources, targets))
    known = ends.min(axis=0) >= 0
    if not edges.directed and not known.all():
        swapped = np.array(edges.positions(targets, sources))[::-1]
        known_swapped = swapped.min(axis=0) >= 0
        # Where the multiplexes share names a row may fit both ways: it then goes as most rows do.
        swap = known_swapped if known_swapped.sum() > known.sum() else known_swapped & ~known
        ends, known = np.where(swap, swapped, ends), known | known_swapped
    if len(known) and not known.any():
        raise ValueError(
            f"No edge of {edges.name} joins known nodes: the first is {edges.sources.names[0]!r} to "
            f"{edges.targets.names[0]!r}, but the nodes have names such as {sources[0]!r} and {targets[0]!r}."
        )
    left_out.add(f"edges of {edges.name}", "they name an unknown node", int((~known).sum()))
    return edges.matrix(ends[1], ends[0], known, (len(targets), len(sources)))

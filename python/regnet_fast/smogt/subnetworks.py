"""Each gene's part of the hierarchical network, laid out as an untrained BioStreamNet."""

from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.kernels import SparseNet
from regnet_fast.smogt.edges import Edges
from regnet_fast.smogt.result import SmogtResult

# Units are z-scores. A ReLU's corner lies this far below its node's level at no counts: at that
# level, rare TFs' noise was rectified, and held-out accuracy on sparse data fell.
CORNER = 1.0
_BINDING_PENALTY = 100.0
_MEASURED_SHARE = 0.15  # of a CRE's unit, at the start; the rest is what its TFs predict
_PARTNER_SHARE = 0.5
# How far training may be expected to move a unit's weights of each kind, taken together.
_SCALES = {"bias": 0.05, "TF-TF": 0.5, "TF-CRE": 0.35, "measured": 0.05, "CRE-CRE": 0.5, "CRE-TG": 0.075}


@dataclass(frozen=True)
class Wiring:
    """The measured nodes' edges, each kind as a matrix [to, from] over all nodes."""

    tf_tf: sparse.csr_array
    tf_cre: sparse.csr_array
    cre_cre: sparse.csr_array
    cre_gene: sparse.csr_array

    @classmethod
    def of(cls, result: SmogtResult) -> "Wiring":
        tf_tf, tf_cre, cre_cre, cre_gene = (
            relation_matrix(result, relation, measured_only=True)
            for relation in ("TF-TF", "TF-CRE", "CRE-CRE", "CRE-TG")
        )
        return cls(tf_tf.maximum(tf_tf.T), tf_cre, cre_cre.maximum(cre_cre.T), cre_gene)

    def most_weights(self, genes: np.ndarray) -> int:
        """A bound on the number of edges in all these genes' networks."""
        n_bound, partners = np.diff(self.tf_cre.indptr) + 3.0, self.cre_cre > 0
        behind_each_cre = n_bound + partners @ n_bound
        return int(((self.cre_gene[genes] > 0) @ behind_each_cre).sum()) + len(genes) * self.tf_tf.nnz

    def bindings_behind(self, genes: np.ndarray) -> sparse.csr_array:
        """`tf_cre`, without the CREs that are in none of these genes' networks."""
        used = np.zeros(self.tf_cre.shape[0], np.float32)
        linked = np.unique(self.cre_gene[genes].indices)
        used[np.r_[linked, self.cre_cre[linked].indices]] = 1
        return sparse.csr_array(sparse.diags_array(used) @ self.tf_cre)


@dataclass(frozen=True)
class Subnetwork:
    """One gene's network. Its inputs are a constant, the `tfs` and the `cres`; its units are the `tfs`,
    the `cres`, the first `n_linked` of the `cres` again, and the gene. All are positions among the nodes.
    """

    gene: int
    tfs: np.ndarray
    cres: np.ndarray
    n_linked: int
    net: SparseNet

    @property
    def input_nodes(self) -> np.ndarray:
        return np.concatenate([self.tfs, self.cres])

    @property
    def unit_nodes(self) -> np.ndarray:
        return np.concatenate([self.tfs, self.cres, self.cres[: self.n_linked], [self.gene]])

    def inputs(self, values: np.ndarray) -> np.ndarray:
        """The network's inputs, from `values` of nodes x samples."""
        inputs = values[np.concatenate([[0], self.tfs, self.cres])]
        inputs[0] = 1
        return inputs


def relation_matrix(result: SmogtResult, relation: str, *, measured_only: bool = False) -> sparse.csr_array:
    """One relation's weights as a matrix [target, source] over all nodes, without loops."""
    edges, nodes = result.edges(relation), result.nodes
    sources, targets = (nodes.index.get_indexer(edges[end]) for end in ("source", "target"))
    usable = nodes["measured"].to_numpy() | (not measured_only)
    kept = usable[sources] & usable[targets] & (sources != targets)
    weights = edges["weight"].to_numpy(np.float32)[kept]
    return sparse.csr_array((weights, (targets[kept], sources[kept])), shape=(len(nodes), len(nodes)))


def standardize(profiles: np.ndarray, nodes: pd.DataFrame) -> np.ndarray:
    """Metacells x nodes become z-scores of nodes x metacells, by the ``mean`` and ``sd`` in `nodes`."""
    values = np.array(profiles.T, np.float32, order="C")
    values -= nodes[["mean"]].to_numpy()
    values /= nodes[["sd"]].to_numpy()
    return values


def floors(zeros: np.ndarray, tfs: np.ndarray, cres: np.ndarray, n_linked: int) -> np.ndarray:
    """Each unit's least value, from the nodes' z-scores at no counts. The gene's unit is linear."""
    least = [zeros[tfs], zeros[cres], zeros[cres[:n_linked]], [-np.inf]]
    return np.concatenate(least, dtype=np.float32) - CORNER


def binding_effects(tf_cre: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """For each CRE, the ridge regression of its accessibility on the TFs that bind it.

    The genes that share a CRE all start from these weights. A surer edge is shrunk less.
    """
    tfs, slots = np.unique(tf_cre.indices, return_inverse=True)
    expression = values[tfs]
    gram, effects = expression.astype(np.float64) @ expression.T, np.zeros(tf_cre.nnz, np.float32)
    for cre in np.flatnonzero(np.diff(tf_cre.indptr)):
        span = slice(tf_cre.indptr[cre], tf_cre.indptr[cre + 1])
        bound = slots[span]
        system = gram[bound][:, bound] + np.diag(_BINDING_PENALTY / tf_cre.data[span])
        effects[span] = np.linalg.solve(system, expression[bound] @ values[cre])
    return sparse.csr_array((effects, tf_cre.indices, tf_cre.indptr), shape=tf_cre.shape)


def lay_out(
    gene: int, wiring: Wiring, effects: sparse.csr_array, zeros: np.ndarray
) -> tuple[Subnetwork, np.ndarray]:
    """A gene's network at its starting weights, and how far training may be expected to move each weight.

    At the start each CRE's unit blends its measured accessibility with what its TFs predict, and the
    gene is the mean of its CREs. `zeros` holds each node's z-score at no counts.
    """
    linked = Edges.of_rows(wiring.cre_gene, np.array([gene])).source
    near = Edges.of_rows(wiring.cre_cre, linked)
    slot = np.full(len(zeros), -1, np.int32)
    slot[linked] = 0
    cres = np.concatenate([linked, np.unique(near.source[slot[near.source] < 0])])
    bound = Edges.of_rows(effects, cres)
    tfs = np.unique(bound.source[bound.source != gene])
    partners = Edges.of_rows(wiring.tf_tf, tfs)
    each_tf, each_cre, each_linked = (np.arange(len(nodes)) for nodes in (tfs, cres, linked))
    slot[tfs], slot[cres] = each_tf, each_cre

    # Where each kind of value starts: the inputs, then the three layers and the gene.
    sizes = [1, len(tfs), len(cres), len(tfs), len(cres), len(linked)]
    tf_input, cre_input, first, second, third, output = accumulate(sizes)
    hidden, partner_share = np.arange(first, output), _PARTNER_SHARE / np.bincount(near.target)[near.target]
    kinds = [
        _Kind(hidden, 0, 0, 0, _SCALES["bias"]),
        _Kind(np.array([output]), 0, 0, 0, 0.5),
        _Kind(first + each_tf, tf_input, each_tf, 1, 0),
        _Kind(first + partners.target, tf_input, slot[partners.source], 0, _SCALES["TF-TF"]),
        _Kind(
            second + bound.target,
            first,
            slot[bound.source],
            (1 - _MEASURED_SHARE) * bound.weight,
            _SCALES["TF-CRE"],
        ),
        _Kind(second + each_cre, cre_input, each_cre, _MEASURED_SHARE, _SCALES["measured"]),
        _Kind(third + each_linked, second, each_linked, 1, 0),
        _Kind(third + near.target, second, slot[near.source], partner_share, _SCALES["CRE-CRE"]),
        _Kind(np.full(len(linked), output), third, each_linked, 1 / len(linked), _SCALES["CRE-TG"]),
    ]
    units, sources, start, scales = _by_unit(kinds)
    net = SparseNet(
        offsets=np.searchsorted(units, np.arange(first, output + 2)),
        sources=sources.astype(np.int32),
        weights=start.astype(np.float32),
        floors=floors(zeros, tfs, cres, len(linked)),
    )
    return Subnetwork(gene, tfs, cres, len(linked), net), scales


class _Kind(NamedTuple):
    """Weights by which `units` read ``layer + slots``. A slot of -1 is a node outside this network.

    Each unit's weights of one kind share `scale` among them.
    """

    units: np.ndarray
    layer: int
    slots: np.ndarray | int
    start: np.ndarray | float
    scale: float


def _by_unit(kinds: list[_Kind]) -> tuple[np.ndarray, ...]:
    """The weights' units, sources, starts and scales, in the order of the units."""
    counts = [len(kind.units) for kind in kinds]
    units, number = np.concatenate([kind.units for kind in kinds]), np.repeat(np.arange(len(kinds)), counts)
    slots, start = np.empty(len(units), int), np.empty(len(units))
    for kind, count, end in zip(kinds, counts, accumulate(counts), strict=True):
        slots[end - count : end], start[end - count : end] = kind.slots, kind.start
    order = np.argsort(units, kind="stable")
    order = order[slots[order] >= 0]
    units, number = units[order], number[order]
    layers, scales = np.array([kind.layer for kind in kinds]), np.array([kind.scale for kind in kinds])
    sharers = units * len(kinds) + number
    return (
        units,
        layers[number] + slots[order],
        start[order],
        scales[number] / np.sqrt(np.bincount(sharers)[sharers]),
    )

"""Each gene's part of the hierarchical network, laid out as an untrained BioStreamNet."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.kernels import SparseNet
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
            adjacency(result, relation, measured_only=True)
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
        return np.r_[self.tfs, self.cres]

    @property
    def unit_nodes(self) -> np.ndarray:
        return np.r_[self.tfs, self.cres, self.cres[: self.n_linked], self.gene]

    def inputs(self, values: np.ndarray) -> np.ndarray:
        """The network's inputs, from `values` of nodes x samples."""
        return np.vstack([np.ones_like(values[:1]), values[self.input_nodes]])


def adjacency(result: SmogtResult, relation: str, *, measured_only: bool = False) -> sparse.csr_array:
    """One relation's weights as a matrix [target, source] over all nodes, without loops."""
    edges, nodes = result.edges(relation), result.nodes
    sources, targets = (nodes.index.get_indexer(edges[end]) for end in ("source", "target"))
    usable = nodes["measured"].to_numpy() | (not measured_only)
    kept = usable[sources] & usable[targets] & (sources != targets)
    weights = edges["weight"].to_numpy(np.float32)[kept]
    return sparse.csr_array((weights, (targets[kept], sources[kept])), shape=(len(nodes), len(nodes)))


def standardize(profiles: np.ndarray, nodes: pd.DataFrame) -> np.ndarray:
    """Metacells x nodes become z-scores of nodes x metacells, by the ``mean`` and ``sd`` in `nodes`."""
    return np.ascontiguousarray(
        ((profiles - nodes["mean"].to_numpy()) / nodes["sd"].to_numpy()).T, np.float32
    )


def floors(zeros: np.ndarray, tfs: np.ndarray, cres: np.ndarray, n_linked: int) -> np.ndarray:
    """Each unit's least value, from the nodes' z-scores at no counts. The gene's unit is linear."""
    return np.r_[zeros[tfs], zeros[cres], zeros[cres[:n_linked]], -np.inf].astype(np.float32) - CORNER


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
    linked = _rows(wiring.cre_gene, np.array([gene]))[1]
    near_cre, near, _ = _rows(wiring.cre_cre, linked)
    cres = np.r_[linked, np.setdiff1d(near, linked)]
    bound_cre, binders, effect = _rows(effects, cres)
    tfs = np.setdiff1d(binders, [gene])
    partner_tf, partners, _ = _rows(wiring.tf_tf, tfs)
    slot = np.full(len(zeros), -1, np.int32)
    slot[tfs], slot[cres] = np.arange(len(tfs)), np.arange(len(cres))

    # Where each kind of value starts: the inputs, then the three layers and the gene.
    sizes = [1, len(tfs), len(cres), len(tfs), len(cres), len(linked)]
    tf_input, cre_input, first, second, third, output = np.cumsum(sizes)
    partner_share = _PARTNER_SHARE / np.bincount(near_cre)[near_cre]
    parts = [
        _weights(np.arange(first, output), 0, 0, 0, _SCALES["bias"]),
        _weights(output, 0, np.zeros(1, int), 0, 0.5),
        _weights(first + slot[tfs], tf_input, slot[tfs], 1, 0),
        _weights(first + partner_tf, tf_input, slot[partners], 0, _SCALES["TF-TF"]),
        _weights(second + bound_cre, first, slot[binders], (1 - _MEASURED_SHARE) * effect, _SCALES["TF-CRE"]),
        _weights(second + slot[cres], cre_input, slot[cres], _MEASURED_SHARE, _SCALES["measured"]),
        _weights(third + slot[linked], second, slot[linked], 1, 0),
        _weights(third + near_cre, second, slot[near], partner_share, _SCALES["CRE-CRE"]),
        _weights(output, third, slot[linked], 1 / len(linked), _SCALES["CRE-TG"]),
    ]
    units, sources, start, scales = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(units, kind="stable")
    net = SparseNet(
        offsets=np.r_[0, np.cumsum(np.bincount(units - first))],
        sources=sources[order].astype(np.int32),
        weights=start[order].astype(np.float32),
        floors=floors(zeros, tfs, cres, len(linked)),
    )
    return Subnetwork(gene, tfs, cres, len(linked), net), scales[order]


def _rows(matrix: sparse.csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """These rows' entries: place in `rows`, column and value. SciPy's indexing would outlast the training."""
    counts = matrix.indptr[rows + 1] - matrix.indptr[rows]
    entries = np.arange(counts.sum()) + np.repeat(matrix.indptr[rows + 1] - np.cumsum(counts), counts)
    return np.repeat(np.arange(len(rows)), counts), matrix.indices[entries], matrix.data[entries]


def _weights(
    units: np.ndarray | int, layer: int, slots: np.ndarray | int, start: np.ndarray | float, scale: float
) -> tuple[np.ndarray, ...]:
    """Units, sources, starts and scales of the weights by which `units` read ``layer + slots``.

    A slot of -1 is a node outside this network. Each unit's weights share `scale` among them.
    """
    every_unit, every_slot, every_start = np.broadcast_arrays(units, slots, start)
    inside = every_slot >= 0
    readers = every_unit[inside]
    return (
        readers,
        layer + every_slot[inside],
        every_start[inside],
        scale / np.sqrt(np.bincount(readers)[readers]),
    )

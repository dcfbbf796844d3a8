"""Trained BioStreamNets, one for each gene."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regnet_fast.io import match_names
from regnet_fast.kernels import SparseNet
from regnet_fast.smogt.derived import Derived
from regnet_fast.smogt.subnetworks import Subnetwork, floors, standardize

_RELATIONS = np.array(["TF-TF", "TF-CRE", "CRE-CRE", "CRE-TG"], dtype=object)


@dataclass(kw_only=True, repr=False)
class BioStream(Derived):
    """Models that predict each gene from its TFs and CREs.

    Attributes
    ----------
    genes
        Indexed by gene: ``r`` (Pearson's, over the held-out metacells), ``train_r``, and the sizes
        ``n_tfs, n_cres, n_linked, n_weights``.
    nodes
        Indexed by node: ``type``, ``measured``, and the ``mean`` and ``sd`` over the training metacells.
    profiles, metacells
        As in the SMOGT result. `metacells` also has ``held_out``.
    input_nodes, fan_in, sources, weights
        The genes' networks, end to end. `subnetwork` gives one as a table.
    """

    genes: pd.DataFrame
    nodes: pd.DataFrame
    profiles: np.ndarray
    metacells: pd.DataFrame
    input_nodes: np.ndarray
    fan_in: np.ndarray
    sources: np.ndarray
    weights: np.ndarray

    def predict(self, genes: str | Iterable[str] | None = None) -> pd.DataFrame:
        """Metacells x genes: the predicted log expression."""
        rows, values = self._rows(genes), standardize(self.profiles, self.nodes)
        predicted = [self.expression_of(part, values) for part in self.networks(rows)]
        return pd.DataFrame(
            np.transpose(predicted), index=self.metacells.index, columns=self.genes.index[rows]
        )

    def subnetwork(
        self, genes: str | Iterable[str] | None = None, *, min_weight: float = 0.15
    ) -> pd.DataFrame:
        """The edges that predict each gene: ``gene, source, target, weight, relation``.

        Weights are signed, in standard deviations. Only those beyond `min_weight` are listed.
        """
        parts = [_edges(part, min_weight) for part in self.networks(self._rows(genes))]
        gene, source, target, weight, layer = map(np.concatenate, zip(*parts, strict=True))
        names = self.nodes.index
        columns = {"gene": names[gene], "source": names[source], "target": names[target]}
        return pd.DataFrame(columns | {"weight": weight, "relation": _RELATIONS[layer]})

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"biostream_genes": self.genes, "biostream_edges": self.subnetwork()}

    def feature_scores(self) -> dict[str, pd.DataFrame]:
        return {"biostream": self.genes}

    def networks(self, rows: Iterable[int]) -> Iterator[Subnetwork]:
        """The networks of these rows of `genes`."""
        n_tfs, n_cres, n_linked, n_weights = (
            self.genes[["n_tfs", "n_cres", "n_linked", "n_weights"]].to_numpy().T
        )
        inputs, units, weights = (
            np.r_[0, np.cumsum(sizes)] for sizes in (n_tfs + n_cres, n_tfs + n_cres + n_linked + 1, n_weights)
        )
        ends = np.r_[0, np.cumsum(self.fan_in)]
        genes = self.nodes.index.get_indexer(self.genes.index)
        zeros = standardize(np.zeros((1, len(self.nodes))), self.nodes)[:, 0]
        for row in rows:
            tfs, cres = np.split(self.input_nodes[inputs[row] : inputs[row + 1]], [n_tfs[row]])
            span = slice(weights[row], weights[row + 1])
            offsets = ends[units[row] : units[row + 1] + 1] - weights[row]
            net = SparseNet(
                offsets, self.sources[span], self.weights[span], floors(zeros, tfs, cres, n_linked[row])
            )
            yield Subnetwork(genes[row], tfs, cres, n_linked[row], net)

    def expression_of(self, part: Subnetwork, values: np.ndarray) -> np.ndarray:
        """One gene's log expression, from standardised `values` of nodes x metacells."""
        mean, sd = (self.nodes[column].to_numpy()[part.gene] for column in ("mean", "sd"))
        return np.maximum(mean + sd * part.net.run(part.inputs(values)), 0)

    def _rows(self, genes: str | Iterable[str] | None) -> np.ndarray:
        if genes is None:
            return np.arange(len(self.genes))
        names = [genes] if isinstance(genes, str) else list(genes)
        rows = match_names(names, self.genes.index, "genes")
        if (rows < 0).any():
            raise ValueError(f"{names[rows.argmin()]!r} has no model: see .genes, and .left_out for why.")
        return rows


def _edges(part: Subnetwork, min_weight: float) -> tuple[np.ndarray, ...]:
    """Gene, source, target, weight and layer of the strong weights between two different nodes."""
    net, unit_nodes = part.net, part.unit_nodes
    units = np.repeat(np.arange(len(unit_nodes)), np.diff(net.offsets))
    source, target = np.concatenate([[-1], part.input_nodes, unit_nodes])[net.sources], unit_nodes[units]
    kept = (source >= 0) & (source != target) & (np.abs(net.weights) > min_weight)
    layer = np.repeat(np.arange(4), [len(part.tfs), len(part.cres), part.n_linked, 1])[units[kept]]
    return np.full(len(layer), part.gene), source[kept], target[kept], net.weights[kept], layer

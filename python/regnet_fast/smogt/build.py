"""The graph of a data set: metacells, the chosen features, and the prior edges between them."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast import genome, pp
from regnet_fast.genome.tss import starts_of_genes
from regnet_fast.io import LeftOut, Modality, Table, open_dataset, read_names, read_table
from regnet_fast.runtime import Workers, stage
from regnet_fast.smogt.assemble import assemble
from regnet_fast.smogt.features import choose_features
from regnet_fast.smogt.graph import Graph, adjacency
from regnet_fast.smogt.nodes import describe_nodes
from regnet_fast.smogt.options import check_counts

N_PEAKS, N_GENES, WINDOW = 15_000, 2_000, 25_000

_PARTNER_COLUMNS = {
    "source": ["gene1", "protein1", "from", "gene_a", "official symbol interactor a"],
    "target": ["gene2", "protein2", "to", "gene_b", "official symbol interactor b"],
}


def build_graph(
    data: Any,
    *,
    tss: Table | None = None,
    binding: Any = None,
    tfs: Any = None,
    contacts: Table | None = None,
    interactions: Table | None = None,
    groupby: str | None = None,
    layer: str | None = None,
    n_peaks: int | None = N_PEAKS,
    n_genes: int | None = N_GENES,
    n_metacells: int | None = None,
    window: int = WINDOW,
    max_cells_per_group: int | None = None,
    rng: int = 0,
    n_threads: int | None = None,
    client: Any = None,
) -> Graph:
    """The first half of :func:`fit`, with the same arguments."""
    check_counts(n_peaks=n_peaks, n_genes=n_genes, n_metacells=n_metacells)
    dataset = open_dataset(
        data, groupby=groupby, layer=layer, atac=True, max_cells_per_group=max_cells_per_group, rng=rng
    )
    dataset.require_pairs("SMOGT")
    if tss is None:
        raise ValueError("SMOGT needs tss (--tss): a GTF, or a table with gene, chrom, tss and strand.")
    assert dataset.atac is not None
    rna, peaks, left_out = dataset.rna, dataset.atac.features, dataset.left_out

    # The priors are read before the pass over the cells, so that a mistake in them is reported at once.
    @cache
    def metacells() -> Any:
        return pp.metacells(dataset, n_metacells=n_metacells, rng=rng, workers=Workers(n_threads, client))

    def tf_profiles() -> tuple[pd.Index, np.ndarray, np.ndarray]:
        found = rna.locate(genome.default_tfs() if tfs is None else read_names(tfs, "TF list"), "TFs")
        left_out.add("TFs", "not among the genes", int((found < 0).sum()))
        found = np.unique(found[found >= 0])
        return rna.features[found], metacells().rna[:, found], metacells().atac

    tss = genome.read_tss(tss)
    starts = starts_of_genes(tss, rna, left_out).drop_duplicates("gene").set_index("gene").sort_index()
    links = genome.link_peaks(peaks, rna.select(features=starts.index.to_numpy()), tss, window=window)
    pairs = None if contacts is None else genome.contact_pairs(contacts, peaks, left_out=left_out)
    partners = None if interactions is None else _read_partners(interactions, rna, left_out)
    bound = genome.resolve_binding(
        binding, peaks=peaks, tfs=tfs, profiles=tf_profiles, left_out=left_out, n_threads=n_threads
    )
    pooled = metacells()

    with stage("SMOGT graph"):
        chosen = choose_features(pooled, bound.tfs, rna, n_genes, n_peaks, left_out)
        nodes, profiles = describe_nodes(chosen, pooled, tss, starts, window)
        n_tfs, no_genes = len(chosen.tfs), np.full(len(chosen.peaks), -1)
        of_tf = _placement(np.arange(n_tfs), 0, n_tfs, len(nodes))
        of_peak = _placement(chosen.peaks, n_tfs, len(peaks), len(nodes))
        of_gene = _placement(np.r_[chosen.tf_genes, no_genes, chosen.genes], 0, rna.shape[1], len(nodes))
        return assemble(
            nodes,
            profiles,
            binding=of_tf.T.tocsr() @ bound.scores @ of_peak,
            links=_between(of_peak, links["peak"], starts.index[links["gene"]], of_gene),
            contacts=None if pairs is None else _between(of_peak, pairs["peak1"], pairs["peak2"], of_peak),
            interactions=None if partners is None else _between(of_gene, partners[0], partners[1], of_gene),
            markers=chosen.markers,
            derived=["TF-CRE"] * (bound.kind == "correlation"),
            left_out=left_out,
            metacells=_metacell_table(pooled),
            assignment=pd.Series(pooled.assignment, index=pooled.cells, name="metacell"),
            params={
                "groupby": groupby,
                "layer": layer,
                "binding": bound.kind,
                "n_peaks": n_peaks,
                "n_genes": n_genes,
                "n_metacells": len(profiles),
                "window": window,
                "max_cells_per_group": max_cells_per_group,
            },
        )


def _read_partners(interactions: Table, rna: Modality, left_out: LeftOut) -> np.ndarray:
    """2 x pairs of gene positions."""
    table = read_table(
        interactions, {"source": str, "target": str}, aliases=_PARTNER_COLUMNS, what="interaction table"
    )
    codes, names = pd.factorize(pd.concat([table["source"], table["target"]]))
    pairs = rna.locate(names, "genes of the interaction table")[codes].reshape(2, -1)
    known = (pairs >= 0).all(axis=0)
    left_out.add("interactions", "a partner is not among the genes", int((~known).sum()))
    return pairs[:, known]


def _placement(features: np.ndarray, first_node: int, n_features: int, n_nodes: int) -> sparse.csr_array:
    """Features x nodes, where consecutive nodes stand for ``features``; -1 stands for none."""
    nodes = np.flatnonzero(features >= 0)
    return adjacency(features[nodes], first_node + nodes, (n_features, n_nodes))


def _between(
    of_source: sparse.csr_array, sources: Any, targets: Any, of_target: sparse.csr_array
) -> sparse.csr_array:
    """Edges between features, as edges between those of them that are nodes."""
    return (
        of_source.T.tocsr()
        @ adjacency(sources, targets, (of_source.shape[0], of_target.shape[0]))
        @ of_target
    )


def _metacell_table(pooled: Any) -> pd.DataFrame:
    x, y = pooled.coordinates.T
    group = "all" if pooled.labels is None else pooled.labels
    return pd.DataFrame({"group": group, "n_cells": pooled.sizes, "x": x, "y": y}).rename_axis("metacell")

"""The graph of a data set: metacells, the chosen features, and the prior edges between them."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast import genome, pp
from regnet_fast.genome.intervals import on_one_axis
from regnet_fast.genome.tss import around, starts_of_genes
from regnet_fast.io import LeftOut, Modality, Table, open_dataset, read_names, read_table
from regnet_fast.runtime import Workers, stage
from regnet_fast.smogt.assemble import assemble
from regnet_fast.smogt.features import marker_table, most_variable
from regnet_fast.smogt.graph import Graph, adjacency
from regnet_fast.smogt.options import check_counts

_GENE_MARKERS, _GENE_LOG2FC = 300, 0.5
_PEAK_MARKERS, _PEAK_LOG2FC = 3000, 0.4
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
    n_peaks: int | None = 15_000,
    n_genes: int | None = 2_000,
    n_metacells: int | None = None,
    window: int = 25_000,
    max_cells_per_group: int | None = None,
    rng: int = 0,
    n_threads: int | None = None,
    client: Any = None,
) -> Graph:
    """The first half of :func:`fit`, with the same arguments. It needs no torch."""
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
    links = genome.link_peaks(peaks, rna.features, tss, window=window)
    pairs = None if contacts is None else genome.contact_pairs(contacts, peaks, left_out=left_out)
    partners = None if interactions is None else _read_partners(interactions, rna, left_out)
    bound = genome.resolve_binding(
        binding, peaks=peaks, tfs=tfs, profiles=tf_profiles, left_out=left_out, n_threads=n_threads
    )
    pooled = metacells()

    with stage("SMOGT graph"):
        tf_genes = _genes_of(bound.tfs, rna)
        markers = marker_table(pooled.rna, pooled.labels, rna.features, _GENE_MARKERS, _GENE_LOG2FC)
        genes = np.union1d(most_variable(pooled.rna, n_genes), rna.features.get_indexer(markers["gene"]))
        genes, cres = np.setdiff1d(genes, tf_genes), _choose_peaks(pooled, n_peaks)
        left_out.add(
            "genes", "not variable enough (n_genes)", rna.shape[1] - len(genes) - int((tf_genes >= 0).sum())
        )
        left_out.add("peaks", "not variable enough (n_peaks)", len(peaks) - len(cres))

        nodes = _node_table(bound.tfs, tf_genes, genes, rna.features, peaks[cres], tss, left_out)
        nodes["tss_distance"] = np.r_[
            np.zeros_like(tf_genes), _tss_distances(peaks, tss, window)[cres], np.zeros_like(genes)
        ]
        profiles = np.hstack(
            [pooled.rna[:, tf_genes] * (tf_genes >= 0), pooled.atac[:, cres], pooled.rna[:, genes]]
        )
        nodes["measured"] &= (nodes["type"] != "TF") | profiles.any(axis=0)
        of_tf = _placement(np.arange(len(tf_genes)), 0, len(tf_genes), len(nodes))
        of_peak = _placement(cres, len(tf_genes), len(peaks), len(nodes))
        of_gene = _placement(np.r_[tf_genes, np.full(len(cres), -1), genes], 0, rna.shape[1], len(nodes))
        return assemble(
            nodes,
            profiles,
            binding=of_tf.T.tocsr() @ bound.scores @ of_peak,
            links=_between(of_peak, links["peak"], links["gene"], of_gene),
            contacts=None if pairs is None else _between(of_peak, pairs["peak1"], pairs["peak2"], of_peak),
            interactions=None if partners is None else _between(of_gene, partners[0], partners[1], of_gene),
            markers=markers,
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


def _genes_of(tfs: pd.Index, rna: Modality) -> np.ndarray:
    """Each factor's gene, or -1. Of two names for one gene, only the first has it."""
    found = rna.locate(tfs, "TFs of the binding")
    return np.where(pd.Index(found).duplicated(), -1, found)


def _choose_peaks(pooled: Any, n_peaks: int | None) -> np.ndarray:
    variable = most_variable(pooled.atac, n_peaks)
    if n_peaks is None or n_peaks >= len(pooled.peaks) or pooled.labels is None:
        return variable
    # With many groups, markers would otherwise bring back every peak.
    each = int(np.clip(n_peaks // len(pooled.labels.unique()), 1, _PEAK_MARKERS))
    markers = marker_table(pooled.atac, pooled.labels, pooled.peaks, each, _PEAK_LOG2FC)
    return np.union1d(variable, pooled.peaks.get_indexer(markers["gene"]))


def _node_table(
    tfs: pd.Index,
    tf_genes: np.ndarray,
    genes: np.ndarray,
    names: pd.Index,
    cres: pd.Index,
    tss: pd.DataFrame,
    left_out: LeftOut,
) -> pd.DataFrame:
    starts = starts_of_genes(tss, names, left_out).drop_duplicates("gene").set_index("gene")

    def at_tss(positions: np.ndarray, index: Any, kind: str) -> pd.DataFrame:
        rows = starts.reindex(positions)
        start = rows["tss"].fillna(-1).to_numpy(np.int64)
        columns = {"chrom": rows["chrom"].fillna("").to_numpy(), "start": start, "end": start + 1}
        return pd.DataFrame({"type": kind, "measured": positions >= 0, **columns}, index=index)

    peaks = genome.parse_peaks(cres).assign(type="CRE", measured=True)
    nodes = pd.concat(
        [
            at_tss(tf_genes, np.where(tf_genes >= 0, names[tf_genes], tfs), "TF"),
            peaks,
            at_tss(genes, names[genes], "TG"),
        ]
    )
    contigs = pd.Index(peaks["chrom"].unique())
    found = genome.match_contigs(nodes["chrom"], contigs)
    return nodes.assign(chrom=np.where(found >= 0, contigs[found], nodes["chrom"]))


def _tss_distances(peaks: pd.Index, tss: pd.DataFrame, window: int) -> np.ndarray:
    """To any gene of the annotation, measured or not: promoters are bound more than other peaks."""
    peak_spans, (starts, _) = on_one_axis(genome.parse_peaks(peaks), around(tss, 0, 0), "genes")
    starts, middle = np.sort(starts), peak_spans.sum(axis=0) // 2
    sides = np.clip(np.searchsorted(starts, middle) - np.array([[0], [1]]), 0, len(starts) - 1)
    return np.abs(starts[sides] - middle).min(axis=0).clip(max=window)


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

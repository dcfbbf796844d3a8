"""The table of nodes, with their places in the genome, and their profiles."""

from typing import Any

import numpy as np
import pandas as pd

from regnet_fast.genome import match_contigs
from regnet_fast.genome.intervals import on_one_axis
from regnet_fast.genome.tss import around
from regnet_fast.io import parse_peaks
from regnet_fast.smogt.features import Features


def describe_nodes(
    chosen: Features, pooled: Any, tss: pd.DataFrame, starts: pd.DataFrame, window: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """TFs, CREs and then other genes. ``starts`` holds one row of ``tss`` for each gene's position."""
    has_gene = chosen.tf_genes >= 0
    of_tfs = pooled.rna[:, chosen.tf_genes] * has_gene
    tfs = _genes(
        np.where(has_gene, pooled.genes[chosen.tf_genes], chosen.tfs), starts.reindex(chosen.tf_genes)
    )
    cres = parse_peaks(pooled.peaks[chosen.peaks])
    cres = cres.assign(tss_distance=_tss_distances(cres, tss).clip(max=window))
    genes = _genes(pooled.genes[chosen.genes], starts.reindex(chosen.genes))

    nodes = pd.concat([tfs, cres, genes])
    nodes.insert(0, "type", np.repeat(["TF", "CRE", "TG"], [len(tfs), len(cres), len(genes)]))
    nodes.insert(1, "measured", np.r_[of_tfs.any(axis=0), np.ones(len(cres) + len(genes), bool)])
    contigs = pd.Index(cres["chrom"].unique())
    found = match_contigs(nodes["chrom"], contigs)
    nodes["chrom"] = np.where(found >= 0, contigs[found], nodes["chrom"])
    return nodes, np.hstack([of_tfs, pooled.atac[:, chosen.peaks], pooled.rna[:, chosen.genes]])


def _genes(names: Any, starts: pd.DataFrame) -> pd.DataFrame:
    start = starts["tss"].fillna(-1).to_numpy(np.int64)
    chrom = starts["chrom"].fillna("").to_numpy()
    return pd.DataFrame({"chrom": chrom, "start": start, "end": start + 1, "tss_distance": 0}, index=names)


def _tss_distances(cres: pd.DataFrame, tss: pd.DataFrame) -> np.ndarray:
    """To any gene of the annotation, measured or not: promoters are bound more than other peaks."""
    spans, (starts, _) = on_one_axis(cres, around(tss, 0, 0), "genes")
    starts, middle = np.sort(starts), spans.sum(axis=0) // 2
    sides = np.clip(np.searchsorted(starts, middle) - np.array([[0], [1]]), 0, len(starts) - 1)
    return np.abs(starts[sides] - middle).min(axis=0)

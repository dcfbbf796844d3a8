"""Whether regulons hold more of the genes that their TFs bind than chance gives."""

from typing import Any

import numpy as np
import pandas as pd

from ..io import LeftOut, find_names, match_names
from .permutation import false_discovery_rate
from .result import SimicResult

_LEAST_ODDS_RATIO, _LARGEST_P_VALUE = 2, 0.05


def chip_enrichment(result: SimicResult, peaks: Any, *, tss: Any, upstream: int = 5000) -> pd.DataFrame:
    """Test each regulon, over all states, for genes with the TF's ChIP-seq peak before their TSS.

    Parameters
    ----------
    peaks
        Intervals with a TF each, as a table or a BED file.
    tss
        A GTF, or a table with ``gene, chrom, tss, strand``.
    upstream
        How far before the TSS a peak may lie, in bases.

    Returns
    -------
    By TF, the smallest p-value first: ``n_targets, n_bound, overlap, odds_ratio, p_value, fdr``
    (one-sided, hypergeometric, among the fitted targets that have a TSS), and ``enriched``: an
    odds ratio above 2 at p < 0.05. TFs without targets or without bound targets are left out.
    """
    from scipy.stats import hypergeom

    from ..genome import bound_promoters, read_tss

    left_out, genes, tfs = LeftOut(), read_tss(tss), result.activity.columns
    targets = pd.Index(result.targets["target"].unique())
    placed = match_names(targets, genes["gene"][genes["strand"] != "."], "targets") >= 0
    left_out.add("targets", "no TSS with a strand", targets[~placed])
    targets = targets[placed]
    promoters = bound_promoters(peaks, genes, upstream=upstream)
    bound = _incidence(promoters["tf"], promoters["gene"], tfs, targets)
    regulon = _incidence(result.edges["source"], result.edges["target"], tfs, targets)
    tested = bound.any(axis=1) & regulon.any(axis=1)
    if not tested.any():
        raise ValueError("No TF has both a regulon and a peak before a fitted target: check the TFs' names")
    left_out.add("TFs", "no regulon, or no peak before any target", tfs[~tested])
    n_targets, n_bound, overlap = (pairs[tested].sum(axis=1) for pairs in (regulon, bound, regulon & bound))
    neither = len(targets) - n_targets - n_bound + overlap
    with np.errstate(divide="ignore", invalid="ignore"):
        odds_ratio = overlap * neither / ((n_targets - overlap) * (n_bound - overlap))
    p_values = hypergeom.sf(overlap - 1, len(targets), n_bound, n_targets).clip(0, 1)
    table = pd.DataFrame({"n_targets": n_targets, "n_bound": n_bound, "overlap": overlap}, tfs[tested])
    table = table.assign(odds_ratio=odds_ratio, p_value=p_values, fdr=false_discovery_rate(p_values))
    table["enriched"] = (odds_ratio > _LEAST_ODDS_RATIO) & (p_values < _LARGEST_P_VALUE)
    return table.rename_axis("tf").sort_values("p_value", kind="stable")


def _incidence(sources: pd.Series, genes: pd.Series, tfs: pd.Index, targets: pd.Index) -> np.ndarray:
    # Unknown names have position -1, and land in a last row or column that is then cut off.
    linked = np.zeros((len(tfs) + 1, len(targets) + 1), bool)
    linked[find_names(sources, tfs), find_names(genes, targets)] = True
    return linked[:-1, :-1]

"""PECA2's priors: each is read from the user's table or, without one, estimated from the data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .. import genome
from ..genome.bed import INTERVAL_ALIASES, check_intervals
from ..genome.correlation import unit_rows
from ..io import LeftOut, Modality, Table, find_names, match_names, read_table

WINDOW = 200_000
_LEAST_CORRELATION = 0.2
_DECAY = 500_000
_VALUES_AT_ONCE = 1 << 20
_INTERVAL = {"chrom": str, "start": int, "end": int}
_PAIR: dict[str, type] = {"source": str, "target": str}
_ALIASES = {**INTERVAL_ALIASES, "source": ["tf"], "target": ["gene", "tg"], "value": ["median", "score"]}


@dataclass(frozen=True, kw_only=True)
class Priors:
    """Tables (DataFrames or paths) that replace what PECA2 would estimate from the data.

    Attributes
    ----------
    openness
        ``chrom, start, end, value``: usual accessibility, in counts per million. Peaks that overlap no row
        are left out.
    expression
        ``gene, value``: usual expression, on a log2 scale. Other genes are left out.
    coexpression
        ``source, target, correlation`` of TFs and genes; 0 for a pair without a row.
    links
        ``chrom, start, end, gene, distance, correlation`` of regions and genes. It replaces ``tss``.
    controls
        ``source, target``: pairs known not to be edges, whose scores are the null of the edges' p-values.
    """

    openness: Table | None = None
    expression: Table | None = None
    coexpression: Table | None = None
    links: Table | None = None
    controls: Table | None = None


def by_rank(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Give the n-th smallest value the n-th entry of the sorted ``reference``. Ties share; 0 stays 0."""
    _, tie, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.add.reduceat(reference, np.cumsum(sizes) - sizes) / sizes)[tie] * (values > 0)


def log_quantiles(cpm: np.ndarray) -> np.ndarray:
    """``log2(1 + x)`` of groups x features, after giving all groups one distribution."""
    reference = np.sort(cpm, axis=1).mean(axis=0)
    return np.log2(1 + np.array([by_rank(row, reference) for row in cpm], np.float32))


def usual_openness(table: Table, peaks: pd.Index, left_out: LeftOut) -> np.ndarray:
    """The largest value that overlaps each peak, or NaN."""
    prior = _read_regions(table, {"value": float}, "openness prior")
    hits = genome.overlap_peaks(peaks, prior, what="openness prior")
    usual = np.full(len(peaks), np.nan)
    np.fmax.at(usual, hits["peak"].to_numpy(), prior["value"].to_numpy()[hits["interval"]])
    left_out.add("peaks", "outside the openness prior", peaks[np.isnan(usual)])
    return usual


def usual_expression(table: Table, rna: Modality, left_out: LeftOut) -> np.ndarray:
    """Each gene's value, or NaN."""
    prior = _read(table, {"gene": str, "value": float}, "expression prior")
    found = rna.locate(prior["gene"], "genes of the expression prior")
    usual = np.full(rna.shape[1], np.nan)
    np.fmax.at(usual, found[found >= 0], prior["value"].to_numpy()[found >= 0])
    left_out.add("genes", "not in the expression prior", rna.features[np.isnan(usual)])
    return usual


def given_coexpression(table: Table, tfs: pd.Index, genes: pd.Index) -> np.ndarray:
    """Gene x TF correlations."""
    prior = _read(table, {**_PAIR, "correlation": float}, "coexpression prior")
    tf = match_names(prior["source"], tfs, "TFs of the coexpression prior")
    gene = match_names(prior["target"], genes, "genes of the coexpression prior")
    known = (tf >= 0) & (gene >= 0)
    correlations = np.zeros((len(genes), len(tfs)), np.float32)
    correlations[gene[known], tf[known]] = prior["correlation"].to_numpy()[known]
    return correlations


def given_links(table: Table, peaks: pd.Index, rna: Modality, left_out: LeftOut) -> pd.DataFrame:
    """``peak, gene`` positions, with the least ``distance`` and ``correlation`` of the rows that overlap."""
    prior = _read_regions(table, {"gene": str, "distance": float, "correlation": float}, "link prior")
    codes, names = pd.factorize(prior["gene"])
    found = rna.locate(names, "genes of the link prior")
    left_out.add("genes of the link prior", "not measured", names[found < 0])
    prior = prior.assign(gene=found[codes], distance=prior["distance"].abs())[found[codes] >= 0]
    hits = genome.overlap_peaks(peaks, prior, what="link prior")
    rows = (
        prior[["gene", "distance", "correlation"]].iloc[hits["interval"]].assign(peak=hits["peak"].to_numpy())
    )
    return rows.groupby(["peak", "gene"], as_index=False).min()


def given_controls(table: Table, genes: pd.Index) -> pd.DataFrame:
    """The pairs of measured genes, in the data's spelling."""
    pairs = _read(table, _PAIR, "table of negative controls")
    found = np.array([find_names(pairs[side], genes) for side in _PAIR])
    source, target = found[:, (found >= 0).all(axis=0)]
    return pd.DataFrame({"source": genes[source], "target": genes[target]})


def link_correlations(links: pd.DataFrame, rna: np.ndarray, atac: np.ndarray) -> np.ndarray:
    """The correlation of each link's peak and gene, over the rows of the profiles."""
    genes = unit_rows(rna.T)
    gene, peak = links["gene"].to_numpy(), links["peak"].to_numpy()
    order, correlations = np.argsort(peak, kind="stable"), np.empty(len(links), np.float32)
    for part in np.array_split(order, 1 + len(order) * len(rna) // _VALUES_AT_ONCE):
        peaks, row = np.unique(peak[part], return_inverse=True)
        correlations[part] = np.einsum(
            "ij,ij->i", unit_rows(atac.take(peaks, axis=1).T)[row], genes[gene[part]]
        )
    return correlations


def link_strengths(links: pd.DataFrame) -> pd.DataFrame:
    """``peak, gene, strength`` of the links that are correlated enough: by gene, strongest first."""
    kept = links[links["correlation"] >= _LEAST_CORRELATION]
    if kept.empty:
        raise ValueError(f"No peak-gene link has a correlation of {_LEAST_CORRELATION} or more.")
    strength = (kept["correlation"] * np.exp(-kept["distance"] / _DECAY)).to_numpy(np.float32)
    return kept[["peak", "gene"]].assign(strength=strength).iloc[np.lexsort((-strength, kept["gene"]))]


def _read_regions(table: Table, columns: dict[str, type], what: str) -> pd.DataFrame:
    prior = _read(table, {**_INTERVAL, **columns}, what)
    check_intervals(prior, what)
    return prior


def _read(table: Table, columns: dict[str, type], what: str) -> pd.DataFrame:
    prior = read_table(table, columns, aliases=_ALIASES, headerless=list(columns), what=what)
    if "value" in prior and prior["value"].min() < 0:
        raise ValueError(f"The {what} holds a negative value, {prior['value'].min():g}.")
    if "correlation" in prior and prior["correlation"].abs().max() > 1.001:
        raise ValueError(f"The {what} holds a correlation outside -1 to 1. Are its columns in order?")
    return prior

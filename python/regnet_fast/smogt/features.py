"""Which genes and peaks become nodes: the most variable ones, and each group's markers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from regnet_fast.io import LeftOut, Modality
from regnet_fast.pp import profile_markers

_GENE_MARKERS, _GENE_LOG2FC = 300, 0.5
_PEAK_MARKERS, _PEAK_LOG2FC = 3000, 0.4
_FEATURES_A_BIN = 100
_MOST_BINS = 20


@dataclass(frozen=True)
class Features:
    """The factors with the position of each one's gene (or -1), and the positions of the other nodes."""

    tfs: pd.Index
    tf_genes: np.ndarray
    peaks: np.ndarray
    genes: np.ndarray
    markers: pd.DataFrame


def choose_features(
    pooled: Any, tfs: pd.Index, rna: Modality, n_genes: int | None, n_peaks: int | None, left_out: LeftOut
) -> Features:
    """``pooled`` is the metacells of paired data."""
    tf_genes = rna.locate(tfs, "TFs of the binding")
    tf_genes = np.where(pd.Index(tf_genes).duplicated(), -1, tf_genes)  # two names for one gene
    markers = _markers(pooled.rna, pooled.labels, pooled.genes, _GENE_MARKERS, _GENE_LOG2FC)
    genes = np.union1d(most_variable(pooled.rna, n_genes), pooled.genes.get_indexer(markers["gene"]))
    genes, peaks = np.setdiff1d(genes, tf_genes), _choose_peaks(pooled, n_peaks)
    n_kept = len(genes) + int((tf_genes >= 0).sum())
    left_out.add("genes", "not variable enough (n_genes)", len(pooled.genes) - n_kept)
    left_out.add("peaks", "not variable enough (n_peaks)", len(pooled.peaks) - len(peaks))
    return Features(tfs, tf_genes, peaks, genes, markers)


def _choose_peaks(pooled: Any, n_peaks: int | None) -> np.ndarray:
    variable = most_variable(pooled.atac, n_peaks)
    if n_peaks is None or n_peaks >= len(pooled.peaks) or pooled.labels is None:
        return variable
    # With many groups, markers would otherwise bring back every peak.
    each = int(np.clip(n_peaks // len(pooled.labels.unique()), 1, _PEAK_MARKERS))
    markers = _markers(pooled.atac, pooled.labels, pooled.peaks, each, _PEAK_LOG2FC)
    return np.union1d(variable, pooled.peaks.get_indexer(markers["gene"]))


def most_variable(profiles: np.ndarray, count: int | None) -> np.ndarray:
    """Positions of the columns whose variance is highest for their mean. None keeps them all."""
    n_metacells, n_features = profiles.shape
    if count is None or count >= n_features:
        return np.arange(n_features)
    mean = profiles.mean(axis=0, dtype=np.float64)
    variance = np.einsum("ij,ij->j", profiles, profiles, dtype=np.float64) / n_metacells - mean**2
    varying = np.flatnonzero(variance > 1e-10)
    if len(varying) <= count:
        return varying
    level, spread = np.log(mean[varying]), np.log(variance[varying])
    bins = np.array_split(
        np.argsort(level, kind="stable"), np.clip(len(level) // _FEATURES_A_BIN, 1, _MOST_BINS)
    )
    trend = np.array([[np.median(level[members]), np.median(spread[members])] for members in bins])
    # Counting noise makes variance proportional to the mean, which continues the trend below the first bin.
    expected = np.interp(level, *trend.T) + np.minimum(level - trend[0, 0], 0)
    return np.sort(varying[np.argsort(expected - spread, kind="stable")[:count]])


def _markers(
    profiles: np.ndarray, labels: pd.Categorical | None, names: pd.Index, each: int, min_log2fc: float
) -> pd.DataFrame:
    """At most ``each`` markers of each group; none where there is only one."""
    if labels is None or len(labels.unique()) < 2:
        return no_markers()
    return profile_markers(profiles, labels, names, n_markers=each, min_log2fc=min_log2fc)


def no_markers() -> pd.DataFrame:
    return pd.DataFrame({"group": [], "gene": [], "log2fc": []}).astype({"group": object, "gene": object})

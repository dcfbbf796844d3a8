"""Which genes and peaks become nodes: the most variable ones, and each group's markers."""

import numpy as np
import pandas as pd

from regnet_fast.pp import profile_markers

_FEATURES_A_BIN = 100
_MOST_BINS = 20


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


def marker_table(
    profiles: np.ndarray, labels: pd.Categorical | None, names: pd.Index, each: int, min_log2fc: float
) -> pd.DataFrame:
    """At most ``each`` markers of each group; none where there is only one."""
    if labels is None or len(labels.unique()) < 2:
        return no_markers()
    return profile_markers(profiles, labels, names, n_markers=each, min_log2fc=min_log2fc)


def no_markers() -> pd.DataFrame:
    return pd.DataFrame({"group": [], "gene": [], "log2fc": []}).astype({"group": object, "gene": object})

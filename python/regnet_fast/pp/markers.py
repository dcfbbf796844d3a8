"""Marker features: each group against the rest, by Welch's t-test on log values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from regnet_fast.io import Block, open_dataset
from regnet_fast.kernels._sums import add_rows
from regnet_fast.pp.components import log_normalize
from regnet_fast.pp.pseudobulk import indicator
from regnet_fast.runtime import Workers

_TOTAL = 10_000
_LARGEST_LOG = 50
_COLUMNS_AT_ONCE = 4096
_COLUMNS = ("group", "gene", "log2fc", "t", "p_value", "fdr", "pct_in", "pct_out")


def markers(
    data: Any,
    *,
    groupby: str | None = None,
    layer: str | None = None,
    n_markers: int | None = 100,
    min_log2fc: float = 0.5,
    max_fdr: float = 0.05,
    normalize: bool = True,
    n_threads: int | None = None,
    client: Any = None,
) -> pd.DataFrame:
    """The genes that each group of cells expresses more than the other cells do.

    One pass over the cells gives all the sums that the test needs.

    Parameters
    ----------
    data, groupby, layer
        The cells and their labels, in any form that the methods take.
    n_markers
        The most genes to keep for a group, by largest t. None keeps all that pass.
    min_log2fc, max_fdr
        What a marker must pass. The FDR is taken within each group.
    normalize
        Scale each cell to 10,000 counts and take log(1 + x). False for values already on a log scale.

    Returns
    -------
    A table of ``group, gene, log2fc, t, p_value, fdr, pct_in, pct_out``, best first in each group. The
    last two are the shares of cells, inside the group and outside it, in which the gene is detected.
    """
    rna = open_dataset(data, groupby=groupby, layer=layer, counts=normalize).rna
    labels = _groups(rna.labels)
    tasks = [(block, labels.codes[block.rows]) for block in rna.blocks()]
    workers = Workers(n_threads, client)
    moments = workers.sum(_block_moments, tasks, len(labels.categories), normalize, label="markers")
    return _table(moments, labels, rna.features, n_markers, min_log2fc, max_fdr)


def profile_markers(
    values: np.ndarray,
    labels: Any,
    names: Sequence[str] | pd.Index,
    *,
    n_markers: int | None = 100,
    min_log2fc: float = 0.5,
    max_fdr: float = 0.05,
) -> pd.DataFrame:
    """The table of `markers`, from metacells x features of log values: genes or peaks."""
    labels = _groups(labels)
    if values.shape != (len(labels), len(names)):
        raise ValueError(
            f"values is {values.shape}, but there are {len(labels)} labels and {len(names)} names."
        )
    _require_logs(values)
    membership = indicator(labels.codes, len(labels.categories))
    moments = np.empty((3, membership.shape[0], values.shape[1]))
    for start in range(0, values.shape[1], _COLUMNS_AT_ONCE):
        columns = slice(start, start + _COLUMNS_AT_ONCE)
        part = values[:, columns].astype(np.float64)
        moments[:, :, columns] = [membership @ term for term in (part, part**2, (part > 0).astype(float))]
    return _table(moments, labels, pd.Index(names), n_markers, min_log2fc, max_fdr)


def _groups(labels: Any) -> pd.Categorical:
    groups = pd.Categorical([] if labels is None else labels).remove_unused_categories()
    if len(groups.categories) < 2:
        raise ValueError("Markers need two or more groups of cells: give groupby a column that has them.")
    if groups.isna().any():
        raise ValueError("Some labels are missing: leave those rows out first.")
    return groups


def _require_logs(values: np.ndarray) -> None:
    low, high = values.min(initial=0), values.max(initial=0)
    if not 0 <= low <= high <= _LARGEST_LOG:
        raise ValueError(
            f"Markers need counts, or values on a log scale and not centred, but these run from {low:.3g} "
            f"to {high:.3g}. Pass the counts."
        )


def _block_moments(task: tuple[Block, np.ndarray], n_groups: int, normalize: bool) -> np.ndarray:
    """Sums, sums of squares and detections: 3 x groups x genes."""
    block, codes = task
    values: sparse.csr_array = log_normalize(block.load(), _TOTAL) if normalize else block.load()
    _require_logs(values.data)
    membership, moments = indicator(codes, n_groups), np.zeros((3, n_groups, values.shape[1]))
    add_rows(moments[0], membership, values)
    values.data *= values.data
    add_rows(moments[1], membership, values)
    values.data[:] = 1
    add_rows(moments[2], membership, values)
    return moments


def _table(
    moments: np.ndarray,
    labels: pd.Categorical,
    names: pd.Index,
    n_markers: int | None,
    min_log2fc: float,
    max_fdr: float,
) -> pd.DataFrame:
    if n_markers is not None and n_markers < 1:
        raise ValueError(f"n_markers must be at least 1, or None for all, not {n_markers}.")
    totals = moments.sum(axis=1)
    # Without a floor, a feature that is absent from the other cells would have an infinite fold change.
    floor = 0.1 * np.expm1(totals[0].mean() / len(labels)) + 1e-12
    found = []
    for code, size in enumerate(np.bincount(labels.codes)):
        test = _welch(moments[:, code], size, totals - moments[:, code], len(labels) - size, floor)
        test["p_value"], test["fdr"] = _significance(test["t"], test["freedom"], max_fdr)
        passed = np.flatnonzero((test["log2fc"] >= min_log2fc) & (test["fdr"] <= max_fdr))
        best = passed[np.argsort(-test["t"][passed], kind="stable")][:n_markers]
        test |= {"group": np.full(len(names), code), "gene": np.arange(len(names))}
        found.append({key: test[key][best] for key in _COLUMNS})
    columns = {key: np.concatenate([group[key] for group in found]) for key in _COLUMNS}
    return pd.DataFrame(
        columns | {"group": labels.categories[columns["group"]], "gene": names[columns["gene"]]}
    )


def _welch(
    inside: np.ndarray, n_in: int, outside: np.ndarray, n_out: int, floor: float
) -> dict[str, np.ndarray]:
    mean_in, mean_out = inside[0] / n_in, outside[0] / n_out
    error_in, error_out = _squared_error(inside, n_in), _squared_error(outside, n_out)
    if n_in == 1:  # One profile has no spread of its own: it borrows that of the other side.
        error_in = error_out * n_out
    elif n_out == 1:
        error_out = error_in * n_in
    error = error_in + error_out + 1e-12
    t = (mean_in - mean_out) / np.sqrt(error)
    most = max(n_in + n_out - 2, 1)
    spread = error_in**2 / (n_in - 1 or most) + error_out**2 / (n_out - 1 or most)
    freedom = np.clip(error**2 / (spread + 1e-100), 1, most)
    level_in, level_out = (np.expm1(mean) + floor for mean in (mean_in, mean_out))
    return {
        "log2fc": np.log2(level_in / level_out),
        "t": t,
        "freedom": freedom,
        "pct_in": inside[2] / n_in,
        "pct_out": outside[2] / n_out,
    }


def _significance(t: np.ndarray, freedom: np.ndarray, max_fdr: float) -> tuple[np.ndarray, np.ndarray]:
    """Two-sided p-values and their FDR, exact up to `max_fdr`.

    Where even the normal tail is heavier than that, a feature adds only to the number of tests.
    """
    from scipy.stats import false_discovery_control

    p_values, fdr, lower = np.ones(len(t)), np.ones(len(t)), -np.abs(t)
    if len(close := np.flatnonzero(lower <= special.ndtri(np.clip(max_fdr, 0, 1) / 2))):
        p_values[close] = 2 * special.stdtr(freedom[close], lower[close])
        fdr[close] = false_discovery_control(p_values[close]) * len(t) / len(close)
    return p_values, np.minimum(fdr, 1)


def _squared_error(moments: np.ndarray, size: int) -> np.ndarray:
    return np.maximum(moments[1] - moments[0] ** 2 / size, 0) / (size * max(size - 1, 1))

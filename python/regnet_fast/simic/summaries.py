"""Tables of a fit's activity scores: by state, and by cluster of cells."""

from typing import Any

import numpy as np
import pandas as pd

from ..io import LeftOut, examples, find_cells
from .dissimilarity import minmax_distance
from .result import SimicResult
from .states import rows_by_state

_MIN_CELLS = 11


def cluster_dissimilarity(result: SimicResult, clusters: Any) -> pd.DataFrame:
    """Each TF's dissimilarity between states, within each cluster of cells.

    Parameters
    ----------
    clusters
        A Series of labels indexed by cell name, such as ``adata.obs["cell_type"]``.

    Returns
    -------
    TFs x clusters, the largest mean over clusters first. In a cluster, only states with more than
    10 cells count, and a cluster needs two of them. These scores have no null, and small clusters
    score higher by chance.
    """
    labels = pd.Categorical(values_by_cell(result, clusters, "clusters"))
    scores, codes = result.activity.to_numpy(), result.states.cat.codes.to_numpy()
    columns = {}
    groups = rows_by_state(labels.codes + 1, len(labels.categories) + 1)
    for name, rows in zip(labels.categories, groups[1:], strict=True):
        states = [rows[part] for part in rows_by_state(codes[rows], 1) if len(part) >= _MIN_CELLS]
        if len(states) >= 2:
            columns[name] = minmax_distance(scores, states)
    if not columns:
        raise ValueError(
            f"No cluster has {_MIN_CELLS} cells in each of two states: use clusters that span the states"
        )
    left_out = LeftOut()
    left_out.add("cells", "no cluster", result.activity.index[groups[0]])
    small = [name for name in labels.categories if name not in columns]
    left_out.add("clusters", f"fewer than two states with {_MIN_CELLS} cells", small)
    table = pd.DataFrame(columns, result.activity.columns.rename("tf"))
    return table.loc[table.mean(axis=1).sort_values(ascending=False, kind="stable").index]


def activity_summary(result: SimicResult) -> pd.DataFrame:
    """``tf, state, mean, median, std, min, max, area, area_to_median`` of each regulon's activity.

    The areas are those under the empirical distribution function: from 0 to 1, and from 0 to the median.
    """
    parts = []
    for state, scores in result.activity.groupby(result.states.array, observed=True):
        scored = scores.dropna(axis=1, how="all")
        table = pd.DataFrame(
            {name: getattr(scored, name)() for name in ("mean", "median", "std", "min", "max")}
        )
        table["area"] = 1 - table["mean"]
        table["area_to_median"] = (table["median"] - scored).clip(lower=0).mean()
        table.insert(0, "state", state)
        parts.append(table.rename_axis("tf").reset_index())
    return pd.concat(parts, ignore_index=True).astype({"state": result.states.dtype})


def values_by_cell(result: SimicResult, values: Any, what: str) -> Any:
    """The rows of a Series or DataFrame in the order of the result's cells; NaN for those it lacks."""
    if not isinstance(values, pd.Series | pd.DataFrame) or not values.index.is_unique:
        raise ValueError(f"{what} must be a Series or DataFrame indexed by unique cell names")
    cells = result.activity.index
    rows = find_cells(cells, values.index.astype(str))
    if np.all(rows < 0):
        raise ValueError(
            f"{what} names other cells ({examples(values.index)}) than the fit ({examples(cells)})"
        )
    return values.reset_index(drop=True).reindex(rows).set_axis(cells)

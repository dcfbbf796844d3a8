"""The plot of driver regulators."""

import pandas as pd
from matplotlib.axes import Axes

from . import style


def drivers(table: pd.DataFrame, *, n_top: int | None = None, ax: Axes | None = None) -> Axes:
    """A heat map of each group's best drivers, with their priority in every group.

    Parameters
    ----------
    table
        From ``rf.walk.drivers`` or ``rf.smogt.drivers``.
    n_top
        Drivers for each group. By default up to five, and fewer with many groups.
    """
    kind = "tf" if "tf" in table else "cre"
    if table.empty or not {"group", kind, "priority", "rank"} <= set(table):
        raise ValueError("table must come from rf.walk.drivers or rf.smogt.drivers.")
    groups = table["group"].unique()
    n_top = min(max(60 // len(groups), 1), 5) if n_top is None else n_top
    if n_top < 1:
        raise ValueError(f"n_top must be at least 1, not {n_top}.")
    best = table.loc[table["rank"] <= n_top, kind].unique()
    shown = table[table[kind].isin(best)].pivot(index="group", columns=kind, values="priority")
    ax = style.heatmap(shown.loc[groups, best].clip(lower=0), ax=ax, label="priority")
    ax.set_title("Driver TFs" if kind == "tf" else "Driver CREs", fontsize=10)
    return ax

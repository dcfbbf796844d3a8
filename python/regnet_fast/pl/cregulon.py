"""Plots of cRegulon's modules as a whole."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from . import style
from .layout import label_points, spring_layout

if TYPE_CHECKING:
    from ..cregulon import CRegulonResult


def association_heatmap(result: "CRegulonResult", *, ax: Axes | None = None) -> Axes:
    """How much each group uses each module."""
    return style.heatmap(result.association, ax=ax, label="association")


def membership_heatmap(result: "CRegulonResult", *, n_top: int | None = None, ax: Axes | None = None) -> Axes:
    """The memberships of each module's ``n_top`` leading TFs; by default about sixty TFs in all."""
    x = result.membership
    n_top = n_top or max(2, min(10, 60 // result.n_modules))
    leading = dict.fromkeys(tf for module in x for tf in result.top_tfs(module, n_top))
    return style.heatmap(x.loc[list(leading)], ax=ax, label="membership")


def module_curve(result: "CRegulonResult", *, ax: Axes | None = None) -> Axes:
    """What each further module explains, with the number in use marked."""
    ax = style.axes(ax, 5, 3.2)
    gains = 100 * result.curve["gain"]
    ax.semilogy(gains.index, gains.where(gains > 0), marker="o", markersize=3, color=style.colors(1)[0])
    ax.axvline(
        result.n_modules, color="0.4", linestyle="--", label=f"{result.n_modules} ({result.chosen_by})"
    )
    ax.yaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="number of modules", ylabel="gain of the last module (% of all effects)")
    ax.legend(frameon=False)
    return ax


def association_map(
    result: "CRegulonResult",
    *,
    groups: pd.DataFrame | None = None,
    modules: pd.DataFrame | None = None,
    min_association: float = 0.1,
    ax: Axes | None = None,
) -> Axes:
    """Groups and modules in one plane, joined by lines as wide as their association.

    Parameters
    ----------
    groups
        Two coordinates for each group, such as its mean UMAP. A module then lies at the weighted mean of
        its groups.
    modules
        Two coordinates for each module. A group then lies at the weighted mean of its modules.
        With neither, both are placed by springs.
    """
    a = result.association
    group_xy, module_xy = _places(a, groups, modules)
    side = float(np.clip(1.2 * np.sqrt(sum(a.shape)), 5, 11))
    ax = style.axes(ax, 1.2 * side, side)
    group, module = np.nonzero(a.to_numpy() >= min_association)
    palette = np.array(style.colors(a.shape[1]))
    lines = np.stack([group_xy[group], module_xy[module]], axis=1)
    widths = 5 * a.to_numpy()[group, module]
    ax.add_collection(
        LineCollection(list(lines), linewidths=widths, colors=palette[module], alpha=0.5, zorder=1)
    )
    ax.scatter(module_xy[:, 0], module_xy[:, 1], s=110, c=palette, marker="D", edgecolors="white", zorder=2)
    ax.scatter(group_xy[:, 0], group_xy[:, 1], s=30, c="0.25", edgecolors="white", zorder=3)
    label_points(ax, np.vstack([module_xy, group_xy]), [*a.columns, *a.index], n_bold=a.shape[1])
    return ax


def _places(
    association: pd.DataFrame, groups: pd.DataFrame | None, modules: pd.DataFrame | None
) -> tuple[np.ndarray, np.ndarray]:
    a = association.to_numpy()
    if groups is not None and modules is not None:
        raise ValueError("Give the coordinates of the groups or of the modules, not both.")
    if groups is not None:
        xy = _coordinates(groups, association.index, "groups")
        return xy, (a / a.sum(axis=0)).T @ xy
    if modules is not None:
        xy = _coordinates(modules, association.columns, "modules")
        return a @ xy, xy
    weights = np.zeros((sum(a.shape), sum(a.shape)))
    weights[: len(a), len(a) :] = a
    xy = spring_layout(weights + weights.T)
    return xy[: len(a)], xy[len(a) :]


def _coordinates(table: pd.DataFrame, names: pd.Index, what: str) -> np.ndarray:
    xy = table.reindex(names).to_numpy(float)
    if xy.shape[1] != 2 or not np.isfinite(xy).all():
        raise ValueError(f"{what} must have two columns of coordinates, and a row for each of the {what}.")
    return xy

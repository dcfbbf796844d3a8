"""Plots of one cRegulon module."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from . import style
from .layout import label_points, spring_layout

if TYPE_CHECKING:
    from ..cregulon import CRegulonResult


def module_graph(result: "CRegulonResult", module: str, *, n_tfs: int = 20, ax: Axes | None = None) -> Axes:
    """A module's leading TFs, sized by membership, and the significant pairs among them."""
    tfs = result.top_tfs(module, n_tfs)
    pairs = result.pairs[result.pairs["module"] == module]
    pairs = pairs[pairs["tf1"].isin(tfs) & pairs["tf2"].isin(tfs)]
    ends = np.array([tfs.get_indexer(pairs[side]) for side in ("tf1", "tf2")]).T
    weights = np.zeros((len(tfs), len(tfs)))
    weights[tuple(ends.T)] = pairs["effect"]
    xy = spring_layout(weights + weights.T)
    ax = style.axes(ax, 5.5, 5)
    widths = 1.5 * pairs["effect"].to_numpy()
    ax.add_collection(LineCollection(list(xy[ends]), linewidths=widths, colors="0.6", alpha=0.35, zorder=1))
    color = style.colors(result.n_modules)[result.membership.columns.get_loc(module)]
    ax.scatter(
        xy[:, 0],
        xy[:, 1],
        s=20 + 130 * result.membership.loc[tfs, module],
        color=color,
        edgecolors="white",
        zorder=2,
    )
    label_points(ax, xy, list(tfs))
    ax.set_title(f"{module}: {len(pairs)} significant pairs among its leading TFs", fontsize=10)
    return ax


def subnetwork(
    result: "CRegulonResult", module: str, group: Any = None, *, n_edges: int = 40, ax: Axes | None = None
) -> Axes:
    """The strongest edges of a module in a group, from TFs through CREs to genes.

    By default, the group is the one that uses the module most.
    """
    edges = result.subnetworks[result.subnetworks["module"] == module]
    if group is None and len(edges):
        group = result.association.loc[list(edges["group"].unique()), module].idxmax()
    edges = edges[edges["group"] == group].nlargest(n_edges, "weight")
    if edges.empty:
        raise ValueError(
            f"{module!r} has no sub-network" + ("." if group is None else f" in the group {group!r}.")
        )
    titles = {
        name: title
        for name, title in {"source": "TF", "cre": "CRE", "target": "gene"}.items()
        if name in edges
    }
    edges = edges.iloc[np.argsort(pd.factorize(edges["target"])[0], kind="stable")]
    layers = [pd.factorize(edges[name]) for name in titles]
    ax = style.axes(ax, 7, max(3.0, 0.8 + 0.2 * max(len(names) for _, names in layers)))
    paths = []
    for x, (codes, names) in enumerate(layers):
        y = 1 - (np.arange(len(names)) + 0.5) / len(names)
        paths.append(np.column_stack([np.full(len(codes), x), y[codes]]))
        box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": "0.75"}
        for name, height in zip(names, y, strict=True):
            ax.text(x, height, style.plain(name), ha="center", va="center", fontsize=7, bbox=box)
    colors = np.array(style.colors(len(layers[0][1])))[layers[0][0]]
    widths = 0.5 + 2 * (edges["weight"] / edges["weight"].max()).to_numpy()
    ax.add_collection(
        LineCollection(list(np.stack(paths, axis=1)), linewidths=widths, colors=colors, alpha=0.6)
    )
    ax.set(xlim=(-0.2, len(layers) - 0.8), ylim=(0, 1), yticks=[])
    ax.set_xticks(range(len(layers)), titles.values())
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title(f"{module} in {style.plain(group)}", fontsize=10)
    return ax

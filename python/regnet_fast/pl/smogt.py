"""SMOGT's training curves, and one gene's network along the genome."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from . import style

if TYPE_CHECKING:
    from ..smogt import SmogtResult

_CURVES = {
    "training": "total, training",
    "total": "total, held out",
    "TF-CRE": "TF-CRE, held out",
    "CRE-CRE": "CRE-CRE, held out",
    "expression": "expression",
}
_TF_ROW, _CRE_ROW, _GENE_ROW = 2.0, 0.8, 0.0
_GREY = "0.45"


def smogt_training(result: "SmogtResult", *, ax: Axes | None = None) -> Axes:
    """The losses along training. Guessing gives 0.69 for edges, and 1 for expression."""
    ax, history = style.axes(ax, 6.4, 3.6), result.history
    for (column, label), color in zip(_CURVES.items(), style.colors(len(_CURVES)), strict=True):
        line = "--" if column == "training" else "-"
        ax.plot(history["step"], history[column], line, marker=".", color=color, label=label)
    ax.set(xlabel="step", ylabel="loss")
    ax.set_title("SMOGT training" + ("" if result.converged else " (not converged)"), fontsize=10)
    ax.legend(fontsize=8, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def smogt_gene(
    result: "SmogtResult", gene: str, *, n_tfs: int = 12, n_distal: int = 6, ax: Axes | None = None
) -> Axes:
    """A gene's CREs at their places, the CREs in contact with them, and the TFs that bind either.

    Parameters
    ----------
    n_tfs, n_distal
        The most TFs, and the most CREs in contact, to show: those with the highest summed weight.
    """
    if n_tfs < 1 or n_distal < 0:
        raise ValueError(f"n_tfs must be at least 1 and n_distal at least 0, not {n_tfs} and {n_distal}.")
    links = _links_of(result, gene)
    gene, near = links["target"].iloc[0], pd.Index(links["source"])
    contacts, cres = _contacts_of(result, near, n_distal)
    sites = result.edges("TF-CRE").loc[lambda edges: edges["target"].isin(cres)]
    tfs = sites.groupby("source")["weight"].sum().nlargest(n_tfs).index
    sites = sites[sites["source"].isin(tfs)]

    nodes = result.nodes.loc[cres]
    x = (nodes["start"] + nodes["end"]) / 2000
    start = result.nodes.loc[gene, "start"]
    tss = start / 1000 if start >= 0 else x[near].mean()
    low, high = min(x.min(), tss) - 1, max(x.max(), tss) + 1
    order = x[sites["target"]].groupby(sites["source"].to_numpy()).mean().sort_values().index
    tf_x = pd.Series(np.linspace(low, high, len(order) + 2)[1:-1], order)

    ax = style.axes(ax, 8.0, 4.2)
    _draw_edges(ax, _straight(tf_x[sites["source"]], _TF_ROW, x[sites["target"]], _CRE_ROW), sites)
    _draw_edges(ax, _arcs(x[contacts["source"]], x[contacts["target"]]), contacts)
    lines = _draw_edges(ax, _straight(x[near], _CRE_ROW, np.full(len(near), tss), _GENE_ROW), links)
    ax.hlines(_CRE_ROW, low, high, color="0.85", zorder=0)
    ax.scatter(
        x,
        np.full(len(x), _CRE_ROW),
        40,
        np.where(cres.isin(near), _GREY, "white"),
        marker="s",
        edgecolors=_GREY,
        zorder=3,
    )
    ax.scatter([*tf_x, tss], [_TF_ROW] * len(tf_x) + [_GENE_ROW], 40, _GREY, zorder=3)
    for name, place in tf_x.items():
        ax.text(place, _TF_ROW + 0.08, style.plain(name), rotation=45, fontsize=8, va="bottom")
    ax.text(tss, _GENE_ROW - 0.1, style.plain(gene), fontsize=9, ha="center", va="top", style="italic")
    ax.set(ylim=(_GENE_ROW - 0.35, _TF_ROW + 0.55), xlabel=f"{style.plain(nodes['chrom'].iloc[0])} (kb)")
    ax.set_yticks([_GENE_ROW, _CRE_ROW, _TF_ROW], ["gene", "CREs\n(hollow: distal)", "TFs"])
    ax.ticklabel_format(axis="x", style="plain", useOffset=False)
    ax.figure.colorbar(lines, ax=ax, label="correlation", shrink=0.6).ax.tick_params(labelsize=8)
    return ax


def _links_of(result: "SmogtResult", gene: str) -> pd.DataFrame:
    from ..io import examples, find_names

    links = result.edges("CRE-TG")
    linked = pd.Index(links["target"].unique())
    if (found := find_names([gene], linked)[0]) < 0:
        raise ValueError(f"{gene!r} is not among the network's genes that have a CRE ({examples(linked)}).")
    links = links[links["target"] == linked[found]]
    chroms = result.nodes.loc[links["source"], "chrom"].to_numpy()
    return links[chroms == chroms[0]]  # some genes lie on both X and Y


def _contacts_of(result: "SmogtResult", near: pd.Index, n_distal: int) -> tuple[pd.DataFrame, pd.Index]:
    pairs = result.edges("CRE-CRE")
    pairs = pairs[pairs["source"].isin(near) | pairs["target"].isin(near)]
    strength = pairs.melt("weight", ["source", "target"], value_name="cre").groupby("cre")["weight"].sum()
    cres = near.append(strength.drop(near, errors="ignore").nlargest(n_distal).index)
    return pairs[pairs["source"].isin(cres) & pairs["target"].isin(cres)], cres


def _straight(from_x: Any, from_y: float, to_x: Any, to_y: float) -> list[np.ndarray]:
    return [np.array([[a, from_y], [b, to_y]]) for a, b in zip(from_x, to_x, strict=True)]


def _arcs(left: pd.Series, right: pd.Series) -> list[np.ndarray]:
    centre, radius = (left.to_numpy() + right.to_numpy()) / 2, np.abs(right.to_numpy() - left.to_numpy()) / 2
    depth, angle = 0.45 * np.sqrt(radius / radius.max(initial=1e-9)), np.linspace(0, np.pi, 30)
    return [
        np.column_stack([c + r * np.cos(angle), _CRE_ROW - d * np.sin(angle)])
        for c, r, d in zip(centre, radius, depth, strict=True)
    ]


def _draw_edges(ax: Axes, paths: list[np.ndarray], edges: pd.DataFrame) -> LineCollection:
    # Its middle is grey, where the shared diverging map's is as white as the page.
    lines = LineCollection(
        paths, cmap="coolwarm", clim=(-1, 1), linewidths=1.2, array=edges["correlation"].fillna(0)
    )
    ax.add_collection(lines)
    return lines

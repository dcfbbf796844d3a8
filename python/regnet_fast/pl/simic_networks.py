"""Plots of a SimiC fit's regression and weights."""

from __future__ import annotations

from typing import TYPE_CHECKING

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from ..io import match_names
from .simic import chosen_tf, ridges, state_legend
from .style import DIVERGING, axes, colors, heatmap, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..simic import SimicResult

_MOST_STATES_AS_BARS = 4


def simic_r2(result: SimicResult, *, ax: Axes | None = None) -> Axes:
    """Held-out adjusted R2 in each state, with the filter's threshold. Negative values show as 0."""
    by_state = result.targets["r2"].clip(lower=0).groupby(result.targets["state"], observed=False)
    ax = ridges({state: r2.dropna().to_numpy() for state, r2 in by_state}, np.linspace(0, 1, 51), ax)
    ax.axvline(max(result.params["min_r2"], 0), color="0.2", linestyle="--", linewidth=1)
    ax.set_xlabel("Held-out adjusted R²")
    return ax


def simic_weights(
    result: SimicResult,
    tf: str | None = None,
    *,
    target: str | None = None,
    n: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """A TF's ``n`` strongest targets, or a ``target``'s TFs: as bars, or a heatmap for over four states."""
    if target is None:
        name = chosen_tf(result, tf)
        table, label = _strongest(result, "source", name, n), f"Weight of {plain(name)}"
    elif tf is None:
        targets = pd.Index(result.edges["target"].unique())
        name = targets[match_names([target], targets, "targets to plot")[0]]
        table, label = _strongest(result, "target", name, n), f"Weight on {plain(name)}"
    else:
        raise ValueError("Give tf or target, not both")
    n_genes, n_states = table.shape
    if n_states > _MOST_STATES_AS_BARS:
        return heatmap(table, ax=ax, label=label, diverging=True)
    ax, width = axes(ax, max(4.5, 2.5 + 0.2 * n_genes), 3.5), 0.8 / n_states
    bars = [
        ax.bar(np.arange(n_genes) + (k - (n_states - 1) / 2) * width, table.iloc[:, k], width, color=color)
        for k, color in enumerate(colors(n_states))
    ]
    ax.axhline(0, color="0.2", linewidth=0.6)
    ax.set_xticks(range(n_genes), [plain(gene) for gene in table.index], rotation=90)
    ax.set_ylabel(label)
    state_legend(ax, bars, table.columns)
    return ax


def simic_regulon(result: SimicResult, tf: str | None = None, *, n: int = 25, ax: Axes | None = None) -> Axes:
    """A regulon's graph: the TF in each state on the left, its ``n`` strongest targets on the right."""
    tf = chosen_tf(result, tf)
    table = _strongest(result, "source", tf, n)
    # Each target stands at the height of its states, so that few lines cross.
    height = table.abs().to_numpy() @ np.arange(table.shape[1]) / table.abs().to_numpy().sum(axis=1)
    table = table.iloc[np.argsort(height, kind="stable")]
    weights, ax = table.to_numpy(), axes(ax, 6, max(3, 1.2 + 0.17 * max(table.shape)))
    right, left = (1 - (np.arange(size) + 0.5) / size for size in table.shape)
    target, state = np.nonzero(weights)
    signs = {"activates": mpl.colormaps[DIVERGING](0.85), "represses": mpl.colormaps[DIVERGING](0.15)}
    lines = LineCollection(
        [[(0, start), (1, end)] for start, end in zip(left[state], right[target], strict=True)],
        colors=[signs["activates" if weight > 0 else "represses"] for weight in weights[target, state]],
        linewidths=0.3 + 2.7 * np.abs(weights[target, state]) / np.abs(weights).max(),
        alpha=0.7,
    )
    ax.add_collection(lines)
    ax.scatter(np.zeros(len(left)), left, s=50, color=colors(len(left)), zorder=3, clip_on=False)
    ax.scatter(np.ones(len(right)), right, s=14, color="0.3", zorder=3, clip_on=False)
    ax.set(xlim=(0, 1), ylim=(0, 1), xticks=[], title=f"Targets of {plain(tf)} in each state")
    ax.set_yticks(left, [plain(name) for name in table.columns])
    names = ax.secondary_yaxis("right")
    names.set_yticks(right, [plain(name) for name in table.index])
    for side in (ax, names):
        side.tick_params(length=0, pad=8, labelsize=8)
        side.spines[:].set_visible(False)
    keys = [Line2D([], [], color=color) for color in signs.values()]
    ax.legend(
        keys, list(signs), loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False, fontsize=8
    )
    return ax


def simic_cross_validation(result: SimicResult, *, ax: Axes | None = None) -> Axes:
    """Each setting's mean R2 and, in brackets, its TFs a target. The chosen one is framed."""
    if (grid := result.cross_validation) is None:
        raise ValueError(
            "The fit has no cross-validation: fit with a list of penalties, such as rf.simic.GRID"
        )
    r2 = grid.pivot(index="lambda1", columns="lambda2", values="r2")
    ax = axes(ax, 2.6 + 0.75 * r2.shape[1], max(2.5, 1.3 + 0.5 * r2.shape[0]))
    heatmap(r2.rename(index="{:g}".format, columns="{:g}".format), ax=ax, label="Mean adjusted R²")
    for setting in grid.itertuples():
        x, y = r2.columns.get_loc(setting.lambda2), r2.index.get_loc(setting.lambda1)
        color = "white" if setting.r2 > 0.4 * grid["r2"].min() + 0.6 * grid["r2"].max() else "black"
        text = f"{setting.r2:.3f}\n({setting.tfs_per_target:.0f})"
        ax.text(x, y, text, ha="center", va="center", fontsize=8, color=color)
        if setting.chosen:
            ax.add_patch(
                Rectangle((x - 0.48, y - 0.48), 0.96, 0.96, fill=False, color="tab:orange", linewidth=2)
            )
    ax.tick_params("x", labelrotation=0)
    ax.set(xlabel="lambda2", ylabel="lambda1")
    return ax


def _strongest(result: SimicResult, end: str, name: str, n: int) -> pd.DataFrame:
    """The weights (genes x states) of the edges whose ``end`` is ``name``."""
    edges = result.edges[result.edges[end] == name]
    table = edges.pivot(index="target" if end == "source" else "source", columns="state", values="weight")
    table = table.reindex(columns=result.states.cat.categories).fillna(0)
    return table.loc[table.abs().max(axis=1).nlargest(n).index]

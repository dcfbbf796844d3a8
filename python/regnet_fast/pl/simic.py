"""Plots of a SimiC fit's TFs and cells. Where ``tf`` is left out, the one with most evidence is shown."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..io import match_names
from ..simic.summaries import cluster_dissimilarity, values_by_cell
from .style import axes, colors, heatmap, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..simic import SimicResult

_FDR = 0.05
_MOST_POINTS = 100_000
_STATES_A_LEGEND_COLUMN = 20


def chosen_tf(result: SimicResult, tf: str | None) -> str:
    """``tf`` in the result's spelling. It must have a regulon."""
    tfs = result.activity.columns
    tf = result.top_tfs(1)[0] if tf is None else tfs[match_names([tf], tfs, "TFs to plot")[0]]
    if result.dissimilarity.loc[tf, "n_targets"] == 0:
        raise ValueError(f"{tf} has no target after the filters: choose another, as from result.top_tfs()")
    return str(tf)


def state_legend(ax: Axes, handles: list[Any], states: Any) -> None:
    columns = -(-len(states) // _STATES_A_LEGEND_COLUMN)
    labels = [plain(state) for state in states]
    ax.legend(
        handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8, ncols=columns
    )


def ridges(groups: dict[Any, np.ndarray], bins: np.ndarray, ax: Axes | None) -> Axes:
    """A histogram for each state, one below the other."""
    ax = axes(ax, 6, max(2.6, 1.2 + 0.22 * len(groups)))
    for row, (values, color) in enumerate(zip(groups.values(), colors(len(groups)), strict=True)):
        counts = np.histogram(values, bins)[0]
        ax.stairs(0.9 * counts / max(counts.max(), 1) - row, bins, baseline=-row, fill=True, color=color)
        ax.axhline(-row, color="0.85", linewidth=0.5, zorder=0)
    ax.set_yticks(0.3 - np.arange(len(groups)), [plain(state) for state in groups])
    ax.tick_params("y", length=0)
    ax.set_ylim(0.9 - len(groups), 1)
    return ax


def simic_ranking(result: SimicResult, *, n: int = 20, min_targets: int = 5, ax: Axes | None = None) -> Axes:
    """The evidence that each TF is rewired, among regulons of ``min_targets`` or more."""
    table = result.dissimilarity.loc[result.top_tfs(n, min_targets=min_targets)]
    if table["rewiring"].isna().all():
        raise ValueError("The fit ran no test: fit again without n_permutations=0")
    ax = axes(ax, 5.5, 1.3 + 0.19 * len(table))
    rows, passed = -np.arange(len(table)), (table["fdr"] <= _FDR).to_numpy()
    for shown, color, label in ((passed, colors(1)[0], f"FDR ≤ {_FDR}"), (~passed, "0.75", f"FDR > {_FDR}")):
        if shown.any():
            ax.barh(rows[shown], table["rewiring"][shown], color=color, label=label)
    ax.set_yticks(rows, [f"{plain(tf)} ({size})" for tf, size in table["n_targets"].items()])
    ax.set(xlabel="Rewiring (z-score against shuffled labels)", ylabel="TF (targets)")
    ax.margins(y=0.01)
    ax.legend(frameon=False, fontsize=8, loc="lower right")
    return ax


def simic_dissimilarity(
    result: SimicResult, clusters: Any = None, *, n: int = 30, min_targets: int = 5, ax: Axes | None = None
) -> Axes:
    """The dissimilarity of the TFs with most evidence: beside its null, and within ``clusters`` if given."""
    tfs = result.top_tfs(n, min_targets=min_targets)
    table = result.dissimilarity.loc[tfs, ["score", "null"]].dropna(axis=1, how="all")
    table = table.rename(columns={"score": "all cells", "null": "shuffled"})
    if clusters is not None:
        table = pd.concat([table, cluster_dissimilarity(result, clusters).loc[tfs]], axis=1)
    ax = heatmap(table, ax=ax, label="Dissimilarity of activity")
    ax.images[0].set_clim(0, 1)
    return ax


def simic_mean_activity(
    result: SimicResult, *, n: int = 30, min_targets: int = 5, ax: Axes | None = None
) -> Axes:
    """The mean activity in each state of the TFs with most evidence. An empty regulon is blank."""
    scores = result.activity[result.top_tfs(n, min_targets=min_targets)]
    return heatmap(scores.groupby(result.states.array, observed=False).mean().T, ax=ax, label="Mean activity")


def simic_activity(
    result: SimicResult, tf: str | None = None, *, kind: str = "histogram", ax: Axes | None = None
) -> Axes:
    """One TF's activity in each state: ``kind`` is "histogram", "ecdf" or "box"."""
    tf = chosen_tf(result, tf)
    scores = result.activity[tf]
    groups = {
        state: part.dropna().to_numpy() for state, part in scores.groupby(result.states.array, observed=False)
    }
    if kind == "histogram":
        ax = ridges(groups, np.histogram_bin_edges(scores.dropna(), 60), ax)
    elif kind == "box":
        ax = axes(ax, 6, max(2.6, 1.2 + 0.22 * len(groups)))
        rows = -np.arange(len(groups))
        ax.boxplot(list(groups.values()), positions=rows, orientation="horizontal", showfliers=False)
        ax.set_yticks(rows, [plain(state) for state in groups])
    elif kind == "ecdf":
        ax, shares = axes(ax, 6 + len(groups) // _STATES_A_LEGEND_COLUMN), np.linspace(0, 1, 201)
        scored = {state: values for state, values in groups.items() if len(values)}
        palette = dict(zip(groups, colors(len(groups)), strict=True))
        lines = [
            ax.plot(np.quantile(scored[state], shares), shares, color=palette[state])[0] for state in scored
        ]
        state_legend(ax, lines, scored)
        ax.set_ylabel("Share of cells")
    else:
        raise ValueError(f"kind must be 'histogram', 'ecdf' or 'box', not {kind!r}")
    ax.set_xlabel(f"Activity of {plain(tf)}")
    return ax


def simic_embedding(
    result: SimicResult, coordinates: Any, tf: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """One TF's activity on an embedding. Cells without a score are grey.

    ``coordinates`` is a DataFrame indexed by cell, or an array in the order of ``result.activity``.
    Of very many cells, an even sample is drawn.
    """
    tf = chosen_tf(result, tf)
    if isinstance(coordinates, pd.DataFrame):
        coordinates = values_by_cell(result, coordinates, "coordinates")
    points, scores = np.asarray(coordinates, float), result.activity[tf].to_numpy()
    if points.ndim != 2 or points.shape[0] != len(scores) or points.shape[1] < 2:
        raise ValueError(
            f"coordinates has shape {points.shape}, and the fit has {len(scores):,} cells: "
            "pass a DataFrame of two columns, indexed by cell name"
        )
    shown = np.random.default_rng(0).permutation(len(scores))[:_MOST_POINTS]
    scored = np.isfinite(scores[shown])
    ax = axes(ax, 5.5, 4.5)
    style: dict[str, Any] = {"s": min(20, 20_000 / len(shown)), "linewidths": 0, "rasterized": True}
    ax.scatter(points[shown[~scored], 0], points[shown[~scored], 1], color="0.85", **style)
    dots = ax.scatter(points[shown[scored], 0], points[shown[scored], 1], c=scores[shown[scored]], **style)
    ax.figure.colorbar(dots, ax=ax, label=f"Activity of {plain(tf)}", shrink=0.7).ax.tick_params(labelsize=8)
    ax.set_axis_off()
    return ax

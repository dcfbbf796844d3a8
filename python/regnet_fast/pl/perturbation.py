"""Plots of a predicted perturbation."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from . import style

if TYPE_CHECKING:
    from ..smogt import Perturbation

_LEGEND_ROWS = 20


def perturbation_field(result: "Perturbation", *, ax: Axes | None = None) -> Axes:
    """The metacells, coloured by group, with streamlines of where the perturbation would move them."""
    from ..smogt.field import grid_vectors

    field = result.field
    groups = field.groupby("group", observed=True)
    n_columns = -(-groups.ngroups // _LEGEND_ROWS)
    ax = style.axes(ax, 5.2 + 1.2 * n_columns, 4.8)
    dots = [
        ax.scatter(cells["x"], cells["y"], s=16, color=color, alpha=0.7, linewidths=0)
        for (_, cells), color in zip(groups, style.colors(groups.ngroups), strict=True)
    ]
    x, y, vectors = grid_vectors(field[["x", "y"]].to_numpy(), field[["dx", "dy"]].to_numpy())
    speed = np.nan_to_num(np.linalg.norm(vectors, axis=2))
    if speed.any():
        u, v = np.ma.masked_invalid(vectors).transpose(2, 0, 1)
        width = 0.3 + 1.5 * speed / speed.max()
        ax.streamplot(x, y, u, v, color="0.15", linewidth=width, density=1.3, arrowsize=0.8, minlength=0.04)
    labels = [style.plain(name) for name, _ in groups]
    ax.legend(
        dots, labels, loc="center left", bbox_to_anchor=(1, 0.5), ncols=n_columns, fontsize=8, frameon=False
    )
    ax.set(xticks=[], yticks=[])
    ax.set_title(_title(result), fontsize=10)
    return ax


def perturbation_genes(result: "Perturbation", *, n_top: int = 30, ax: Axes | None = None) -> Axes:
    """The mean change, in each group, of the genes that change most. The perturbed TFs are not shown."""
    genes = result.genes.drop(result.params["nodes"], errors="ignore")
    ax = style.heatmap(genes.head(n_top).T, ax=ax, label="change in log expression", diverging=True)
    ax.set_title(_title(result), fontsize=10)
    return ax


def _title(result: "Perturbation") -> str:
    folds = zip(result.params["nodes"], result.params["folds"], strict=True)
    return style.plain(
        ", ".join(f"{name} x {fold:g}" if fold else f"{name} knock-out" for name, fold in folds)
    )

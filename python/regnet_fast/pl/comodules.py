"""The plot of co-CRE modules."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from . import style

if TYPE_CHECKING:
    from ..smogt import CoModules


def comodules(result: "CoModules", *, n_top: int = 30, ax: Axes | None = None) -> Axes:
    """The accessibility of the largest modules in each group, with the genes nearest to their hubs."""
    if n_top < 1:
        raise ValueError(f"n_top must be at least 1, not {n_top}.")
    shown = result.accessibility.head(n_top)
    shown = shown.iloc[shown.to_numpy().argmax(axis=1).argsort(kind="stable")]
    genes = result.genes.groupby("module").head(2).groupby("module")["gene"].agg(", ".join)
    sizes = result.modules["n_cres"]
    labels = [f"{name} ({sizes[name]} CREs) {genes.get(name, '')}".strip() for name in shown.index]
    height = max(3.0, 1.5 + 0.18 * len(shown))
    ax = style.axes(ax, max(6.0, 4.2 + 0.18 * shown.shape[1]), height)
    ax = style.heatmap(shown.set_axis(labels), ax=ax, label="mean accessibility (z)", diverging=True)
    ax.set_title("Co-CRE modules", fontsize=10)
    return ax

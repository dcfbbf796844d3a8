"""What all plots share. Nothing here changes matplotlib's global settings."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

SEQUENTIAL = "Blues"
DIVERGING = "RdBu_r"
_INCHES_PER_LABEL = 0.18
_MOST_LABELS = 120


def axes(ax: Axes | None, width: float = 6.0, height: float = 4.0) -> Axes:
    """``ax``, or the axes of a new figure of this size in inches."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=(width, height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=8)
    return ax


def colors(n: int) -> list[Any]:
    """``n`` colours for categories, distinct up to 60."""
    names = ["tab10"] if n <= 10 else ["tab20", "tab20b", "tab20c"]
    palette = [color for name in names for color in mpl.color_sequences[name]]
    return [palette[i % len(palette)] for i in range(n)]


def plain(text: object) -> str:
    """A user's label, which matplotlib must not read as mathematics."""
    return str(text).replace("$", r"\$")


def heatmap(frame: pd.DataFrame, *, ax: Axes | None = None, label: str = "", diverging: bool = False) -> Axes:
    """A labelled table of values. A new figure grows with the table."""
    n_rows, n_columns = (min(n, _MOST_LABELS) for n in frame.shape)
    ax = axes(ax, max(4.5, 2.6 + _INCHES_PER_LABEL * n_columns), max(3.0, 1.5 + _INCHES_PER_LABEL * n_rows))
    values = frame.to_numpy(dtype=float)
    reach = np.abs(values[np.isfinite(values)]).max(initial=0) or 1.0
    scale: dict[str, Any] = (
        {"cmap": DIVERGING, "vmin": -reach, "vmax": reach} if diverging else {"cmap": SEQUENTIAL}
    )
    image = ax.imshow(values, aspect="auto", interpolation="nearest", **scale)
    for axis, names in ((ax.xaxis, frame.columns), (ax.yaxis, frame.index)):
        shown = np.arange(0, len(names), -(-len(names) // _MOST_LABELS) or 1)
        axis.set_ticks(shown, [plain(name) for name in names[shown]])
    ax.tick_params(length=0)
    ax.tick_params("x", labelrotation=90)
    ax.spines[:].set_visible(False)
    bar = ax.figure.colorbar(image, ax=ax, label=label, shrink=min(1.0, 15 / max(n_rows, 1)))
    bar.ax.tick_params(labelsize=8)
    bar.outline.set_visible(False)
    return ax


def save(ax: Axes, target: Any, *, file_format: str | None = None) -> None:
    """Write the figure of ``ax`` to a path or a stream, and close it."""
    import matplotlib.pyplot as plt

    figure: Any = ax.figure
    figure.savefig(target, format=file_format, dpi=130)
    plt.close(figure)

"""Benchmark rows as a table and as a plot."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .runner import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def table(rows: Sequence[Row]) -> str:
    header = ["job", "size", "seconds", "baseline", "its seconds", "speed-up", "agrees", "peak MB"]
    lines = [header] + [
        [
            row.kernel,
            row.size,
            f"{row.seconds:.3g}",
            row.baseline,
            f"{row.baseline_seconds:.3g}" + "*" * row.baseline_extrapolated,
            f"{row.speedup:.1f}x",
            "yes" if row.agrees else "NO",
            f"{row.peak_mb:.1f}",
        ]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    text = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    if any(row.baseline_extrapolated for row in rows):
        text.append("* extrapolated from a part of the job")
    return "\n".join(text)


def plot(rows: Sequence[Row], *, ax: "Axes | None" = None) -> "Axes":
    """Each speed-up as a bar from 1, on a log scale."""
    from ..pl import style

    ax = style.axes(ax, 11, 1 + 0.24 * len(rows))
    blue, orange = style.colors(2)
    ratios = [row.speedup for row in rows]
    bars = ax.barh(
        range(len(rows)), [r - 1 for r in ratios], left=1, color=[blue if r >= 1 else orange for r in ratios]
    )
    ax.bar_label(bars, [f"{ratio:.1f}x" for ratio in ratios], fontsize=8, padding=2)
    ax.set_yticks(range(len(rows)), [f"{row.kernel} ({row.size}) against {row.baseline}" for row in rows])
    ax.set(xscale="log", xlabel="times as fast as the baseline", ylim=(len(rows), -1))
    return ax

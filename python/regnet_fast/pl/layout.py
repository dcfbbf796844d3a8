"""Places for the nodes of a small graph, and for their labels."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from .style import plain

_STEPS = 300
_FONT = 8
_SIDES = [(0, 1), (0, -1), (1, 0), (-1, 0), *product((1, -1), repeat=2)]


def spring_layout(weights: np.ndarray) -> np.ndarray:
    """Nodes x 2, by Fruchterman and Reingold's forces, with a pull to the centre for loose parts."""
    reach = np.sqrt(len(weights))
    xy = np.random.default_rng(0).uniform(-reach, reach, (len(weights), 2))
    for step in np.geomspace(reach / 2, 0.005, _STEPS):
        offsets = xy[:, None] - xy
        distances = np.maximum(np.linalg.norm(offsets, axis=2), 0.01)
        forces = np.einsum("ijk,ij->ik", offsets, distances**-2 - 2 * weights * distances) - 0.5 * xy
        xy += forces * step / np.maximum(np.linalg.norm(forces, axis=1, keepdims=True), step)
    return xy


def label_points(ax: Axes, xy: np.ndarray, labels: Sequence[object], *, n_bold: int = 0) -> None:
    """Hide the axes, and write each label on the side of its point where it covers the least."""
    ax.margins(0.1)
    ax.autoscale_view()
    ax.set_axis_off()
    points = ax.transData.transform(xy) * 72 / ax.figure.dpi
    centers, halves = list(points), [np.full(2, 4.0)] * len(points)
    for number, label in enumerate(labels):
        half = _FONT * np.array([0.33 * len(str(label)), 0.6])
        offsets = np.vstack([np.array(_SIDES) * (half + gap) for gap in (6, 16)])
        overlaps = half + np.array(halves) - np.abs((points[number] + offsets)[:, None] - np.array(centers))
        offset = offsets[np.maximum(overlaps, 0).prod(axis=2).sum(axis=1).argmin()]
        centers.append(points[number] + offset)
        halves.append(half)
        ax.annotate(
            plain(label),
            tuple(xy[number]),
            tuple(offset),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=_FONT,
            fontweight="bold" if number < n_bold else "normal",
        )

"""Split points into compact sets of nearly equal size."""

import heapq

import numpy as np

_STEPS = 8
_SLACK = 1.5  # A set holds from 1 / _SLACK to _SLACK times the mean, so that cuts can follow gaps.


def allot(total: int, sizes: np.ndarray) -> np.ndarray:
    """Share out `total` sets, one or more to each group, so that the largest set is as small as it can be."""
    shares = np.ones(len(sizes), int)
    queue = [(-float(size), group) for group, size in enumerate(sizes)]
    heapq.heapify(queue)
    for _ in range(total - len(sizes)):
        group = queue[0][1]
        shares[group] += 1
        heapq.heapreplace(queue, (-sizes[group] / shares[group], group))
    return shares


def split_evenly(points: np.ndarray, n_sets: int) -> np.ndarray:
    """Each point's set, by repeated 2-means with bounds on the sizes.

    Plain k-means leaves outliers alone in their sets, and such noisy profiles would rule every
    correlation taken over the sets.
    """
    mean_size = len(points) / n_sets
    bounds = max(1, int(mean_size / _SLACK)), int(np.ceil(mean_size * _SLACK))
    sets = np.empty(len(points), np.int32)
    pending = [(np.arange(len(points)), 0, int(n_sets))]
    while pending:
        members, first, count = pending.pop()
        if count == 1:
            sets[members] = first
            continue
        order, natural = _two_means(points[members])
        left, cut = _bounded_cut(len(members), natural, count, *bounds)
        pending.append((members[order[:cut]], first, left))
        pending.append((members[order[cut:]], first + left, count - left))
    return sets


def _two_means(points: np.ndarray) -> tuple[np.ndarray, int]:
    """The points in order along the line between two centres, and how many belong to the first."""
    n_points = len(points)
    centered = points - points.mean(axis=0, dtype=np.float64).astype(points.dtype)
    direction = np.linalg.eigh(centered.T @ centered)[1][:, -1]
    direction = direction * np.sign(direction[np.abs(direction).argmax()])
    position, threshold = centered @ direction, 0.0
    for _ in range(_STEPS):
        low = position < threshold
        n_low = int(low.sum())
        if n_low in (0, n_points):
            break
        direction = -(low.astype(points.dtype) @ centered)  # The two sides' sums cancel.
        position = centered @ direction
        threshold = 0.5 * float(direction @ direction) * (1 / (n_points - n_low) - 1 / n_low)
    return np.argsort(position, kind="stable"), int((position < threshold).sum())


def _bounded_cut(n_points: int, natural: int, count: int, smallest: int, largest: int) -> tuple[int, int]:
    """The sets and the points that go left: as near the `natural` cut as the bounds on sizes allow."""
    left = min(max(round(count * natural / n_points), 1), count - 1)
    right = count - left
    low = max(left * smallest, n_points - right * largest)
    high = min(left * largest, n_points - right * smallest)
    return left, min(max(natural, low), high)

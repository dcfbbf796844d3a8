"""How modules relate to each other, and how their scores differ between sets of cells."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from ..io import examples
from ..runtime import Workers, log
from .result import CRegulonResult

_LEAST_SCORE = 1e-3
_MOST_AT_ONCE, _VALUES_AT_ONCE = 250, 1 << 22


def transition_scores(result: CRegulonResult, *, n_top: int = 20) -> pd.DataFrame:
    """Measure how much each module's leading TFs also belong to each other module.

    Returns
    -------
    ``source, target, forward, transition``. ``forward`` is the mean membership in the target of the source's
    ``n_top`` leading TFs; ``transition`` is its mean with the reverse direction.
    """
    if n_top < 1:
        raise ValueError(f"n_top must be at least 1, not {n_top}.")
    x = result.membership
    forward = np.array([x.loc[result.top_tfs(module, n_top)].mean() for module in x])
    source, target = np.nonzero(~np.eye(len(forward), dtype=bool))
    scores = {"forward": forward[source, target], "transition": (forward + forward.T)[source, target] / 2}
    return pd.DataFrame({"source": x.columns[source], "target": x.columns[target], **scores})


def differential_degree(
    scores: pd.DataFrame,
    labels: pd.Series,
    first: Any,
    second: Any,
    *,
    n_permutations: int = 50,
    n_threads: int | None = None,
    rng: int = 0,
    client: Any = None,
) -> pd.DataFrame:
    """Test each module for a difference between two sets of cells.

    Parameters
    ----------
    scores
        Cell x module, as ``result.cells`` or from :func:`score_cells`.
    labels, first, second
        Labels by cell, such as a column of ``obs``, and the two to compare.

    Returns
    -------
    By module: the mean scores ``first`` and ``second``; their ``degree``, ``(high - low) high / low`` with
    ``low`` at least 0.001; its ``z`` against shuffled labels; and the two-sided ``p_value`` and ``fdr``
    of the difference in means, against the same shuffles.
    """
    labels = _by_cell(labels, scores, "labels")
    if first == second:
        raise ValueError(f"first and second are both {first!r}: name two labels.")
    sides = [_cells_of(scores, labels, label) for label in (first, second)]
    means = [side.mean(axis=0) for side in sides]
    shuffled = _shuffled_means(sides, n_permutations, np.random.default_rng(rng), Workers(n_threads, client))
    null = _degree(*shuffled)
    spread = null.std(axis=0, ddof=1)
    z = (_degree(*means) - null.mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)
    # The degree's null is skewed, so its z has no normal tail. That of the signed difference is near normal.
    error = np.sqrt(np.square(np.subtract(*shuffled)).mean(axis=0))
    p_values = 2 * stdtr(len(null), -np.abs(means[0] - means[1]) / np.where(error > 1e-12, error, np.inf))
    columns = {"first": means[0], "second": means[1], "degree": _degree(*means), "z": z, "p_value": p_values}
    return _with_fdr(pd.DataFrame(columns, scores.columns))


def change_over_time(
    scores: pd.DataFrame,
    time: pd.Series,
    *,
    groups: pd.Series | None = None,
    order: Sequence[Any] | None = None,
    n_permutations: int = 10_000,
    n_threads: int | None = None,
    rng: int = 0,
    client: Any = None,
) -> pd.DataFrame:
    """Test each module for a change from each time point to the next, within each group.

    Parameters
    ----------
    scores
        Cell x module, as ``result.cells`` or from :func:`score_cells`.
    time, groups
        By cell, such as columns of ``obs``. Without ``groups``, all cells are one group.
    order
        The time points, unless ``time`` is numeric or an ordered categorical.

    Returns
    -------
    ``group, start, end, module, change, p_value, fdr``. The two-sided test shuffles the cells of both times.
    """
    time = _by_cell(time, scores, "time")
    groups = pd.Series("all", scores.index) if groups is None else _by_cell(groups, scores, "groups")
    points, random, workers = (
        _time_points(time, order),
        np.random.default_rng(rng),
        Workers(n_threads, client),
    )
    tables = []
    for group, rows in groups.groupby(groups, observed=True).indices.items():
        own_scores, own_time = scores.iloc[rows], time.iloc[rows]
        present = set(own_time)
        for start, end in pairwise(point for point in points if point in present):
            sides = [_cells_of(own_scores, own_time, point) for point in (start, end)]
            change = sides[1].mean(axis=0) - sides[0].mean(axis=0)
            null = np.subtract(*_shuffled_means(sides, n_permutations, random, workers))
            n_as_large = (np.abs(null) >= np.abs(change) - 1e-12).sum(axis=0)
            keys = {"group": group, "start": start, "end": end, "module": scores.columns}
            tables.append(
                pd.DataFrame({**keys, "change": change, "p_value": (1 + n_as_large) / (1 + len(null))})
            )
    if not tables:
        raise ValueError("No group has cells at two time points.")
    return _with_fdr(pd.concat(tables, ignore_index=True))


def _degree(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    low, high = np.minimum(first, second), np.maximum(first, second)
    return (high - low) * high / np.maximum(low, _LEAST_SCORE)


def _shuffled_means(
    sides: list[np.ndarray], count: int, random: np.random.Generator, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """Each side's mean (count x modules), when the pooled cells are dealt out again in the same numbers."""
    if count < 2:
        raise ValueError(f"n_permutations must be at least 2, not {count}.")
    pooled, (n_first, n_second) = np.concatenate(sides), map(len, sides)
    step = int(np.clip(_VALUES_AT_ONCE // len(pooled), 1, _MOST_AT_ONCE))
    sizes = np.diff([*range(0, count, step), count])
    tasks = list(zip(random.spawn(len(sizes)), sizes, strict=True))
    drawn = np.concatenate(list(workers.map(_random_sums, tasks, pooled, min(n_first, n_second))))
    rest = pooled.sum(axis=0) - drawn
    return (drawn / n_first, rest / n_second) if n_first <= n_second else (rest / n_first, drawn / n_second)


def _random_sums(task: tuple[np.random.Generator, int], pooled: np.ndarray, size: int) -> np.ndarray:
    random, count = task
    chosen = np.zeros((count, len(pooled)))
    for row in chosen:
        row[random.choice(len(pooled), size, replace=False, shuffle=False)] = 1
    return chosen @ pooled


def _by_cell(values: pd.Series, scores: pd.DataFrame, what: str) -> pd.Series:
    if not np.isfinite(scores.to_numpy()).all():
        raise ValueError("scores holds missing or infinite values: drop those cells.")
    if not isinstance(values, pd.Series):
        raise TypeError(f"{what} must be a Series indexed by cell, such as a column of obs.")
    aligned = values if values.index.equals(scores.index) else values.reindex(scores.index)
    if aligned.isna().all():
        raise ValueError(
            f"{what} has none of the scored cells ({examples(scores.index)}): {examples(values.index)}."
        )
    if aligned.isna().any():
        log.warning("Left out %d cells that are missing from %s", aligned.isna().sum(), what)
    return aligned


def _cells_of(scores: pd.DataFrame, labels: pd.Series, label: Any) -> np.ndarray:
    cells = scores[labels.isin([label]).to_numpy()].to_numpy(np.float64)
    if not len(cells):
        raise ValueError(
            f"No cell is labelled {label!r}; the labels are {examples(labels.dropna().unique(), 10)}."
        )
    return cells


def _time_points(time: pd.Series, order: Sequence[Any] | None) -> list[Any]:
    seen = time.dropna().drop_duplicates()
    if order is not None:
        if absent := [point for point in order if point not in set(seen)]:
            raise ValueError(
                f"order names time points without cells ({examples(absent)}); there are {examples(seen)}."
            )
        return list(dict.fromkeys(order))
    if isinstance(seen.dtype, pd.CategoricalDtype) and seen.cat.ordered:
        return seen.sort_values().tolist()
    if not pd.api.types.is_numeric_dtype(pd.Series(seen.tolist())):
        raise ValueError(f"The time points ({examples(seen)}) have no order: list them in order.")
    return sorted(seen)


def _with_fdr(table: pd.DataFrame) -> pd.DataFrame:
    from scipy.stats import false_discovery_control

    return table.assign(fdr=false_discovery_control(table["p_value"]))

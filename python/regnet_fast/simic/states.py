"""Which cells form each state, and which states are tied to each other."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..io import LeftOut
from ..runtime import log

UNORDERED = "unordered"


@dataclass(frozen=True)
class States:
    """``codes`` is each cell's state, or -1. ``coupling[j, k]`` is the strength of a tie."""

    names: pd.Index
    codes: np.ndarray
    coupling: np.ndarray
    layout: str


def resolve_states(labels: pd.Categorical, order: Any, min_cells: int, left_out: LeftOut) -> States:
    """Follow ``order``, else an ordered categorical, else numbers; else tie all states alike."""
    sizes = pd.Series(np.bincount(labels.codes, minlength=len(labels.categories)), index=labels.categories)
    if order is None or (isinstance(order, str) and order == UNORDERED):
        kept = _large_enough(sizes, min_cells, left_out)
        kept, layout = (kept, UNORDERED) if order else _natural_order(kept, labels)
        links = list(pairwise(range(len(kept))))
    else:
        kept, links, layout = _given_order(order, sizes.index)
        _require_cells(sizes.iloc[kept], min_cells)
        if unnamed := sizes.drop(sizes.index[kept]).sum():
            others = _listed(sizes.drop(sizes.index[kept]))
            left_out.add("cells", f"in states that order does not name: {others}", int(unnamed))
    codes = np.full(len(sizes), -1)
    codes[kept] = np.arange(len(kept))
    names = sizes.index[kept].rename("state")
    log.info("%d states, %s: %s", len(kept), layout, ", ".join(map(str, names)))
    return States(names, codes[labels.codes], _coupling(len(kept), links, layout), layout)


def rows_by_state(codes: np.ndarray, n_states: int) -> list[np.ndarray]:
    """The positions of each state's cells, ascending."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=n_states))[:-1])


def _coupling(n_states: int, links: list[tuple[int, int]], layout: str) -> np.ndarray:
    # Unordered ties add up to those of a chain, so that lambda2 means the same for any number of states.
    strength = 2 / n_states if layout == UNORDERED else 1
    coupling = np.zeros((n_states, n_states))
    for j, k in combinations(range(n_states), 2) if layout == UNORDERED else links:
        coupling[j, k] = coupling[k, j] = strength
    return coupling


def _large_enough(sizes: pd.Series, min_cells: int, left_out: LeftOut) -> np.ndarray:
    kept = np.flatnonzero(sizes >= min_cells)
    small = sizes[(sizes > 0) & (sizes < min_cells)]
    if len(kept) < 2:
        _require_cells(small, min_cells)
        raise ValueError(
            f"SimiC compares two or more states, and the labels hold only {_listed(sizes.iloc[kept])}: "
            "name another column with groupby="
        )
    if len(small):
        reason = f"in states with fewer than min_cells={min_cells} cells: {_listed(small)}"
        left_out.add("cells", reason, int(small.sum()))
    return kept


def _require_cells(sizes: pd.Series, min_cells: int) -> None:
    if len(small := sizes[sizes < min_cells]):
        raise ValueError(
            f"Too few cells in state {_listed(small)}; each state needs min_cells={min_cells}. "
            "Merge it with another state, leave it out of order=, or lower min_cells"
        )


def _natural_order(kept: np.ndarray, labels: pd.Categorical) -> tuple[np.ndarray, str]:
    if labels.ordered:
        return kept, "chain"
    numbers = _numbers(labels.categories[kept])
    if np.isnan(numbers).any():
        return kept, UNORDERED
    return kept[np.argsort(numbers, kind="stable")], "chain"


def _given_order(order: Any, known: pd.Index) -> tuple[np.ndarray, list[tuple[int, int]], str]:
    if isinstance(order, str | set | dict) or not isinstance(order, Iterable):
        raise ValueError(
            f"order must be a list of states or of (parent, child) pairs, or {UNORDERED!r}; not {order!r}"
        )
    items = order.to_numpy().tolist() if isinstance(order, pd.DataFrame) else list(order)
    if all(np.ndim(item) == 0 for item in items):
        chain = _positions(items, known)
        if len(set(chain)) < max(2, len(chain)):
            raise ValueError(f"order must name two or more states, each once, not {items}")
        return chain, list(pairwise(range(len(chain)))), "chain"
    if any(np.shape(item) != (2,) for item in items):
        raise ValueError(f"order must hold only states, or only (parent, child) pairs, not {items}")
    ends, kept = pd.factorize(_positions([state for pair in items for state in pair], known))
    if np.any(ends[::2] == ends[1::2]):
        raise ValueError(f"order ties a state to itself: remove that pair from {items}")
    return kept, list(zip(ends[::2], ends[1::2], strict=True)), "tree"


def _positions(names: list[Any], known: pd.Index) -> np.ndarray:
    """Match by spelling, else by value: the command line's "12" is the label 12 or 12.0."""
    by_text = {str(name): place for place, name in enumerate(known)}
    by_value = {number: place for place, number in enumerate(_numbers(known))}
    found = [
        by_text.get(str(name), by_value.get(number, -1))
        for name, number in zip(names, _numbers(names), strict=True)
    ]
    if unknown := [name for name, place in zip(names, found, strict=True) if place < 0]:
        raise ValueError(
            f"order names the unknown state {', '.join(map(repr, dict.fromkeys(unknown)))}: "
            f"choose among the labels in the data, which are {', '.join(map(repr, known.tolist()))}"
        )
    return np.array(found, int)


def _numbers(names: Iterable[Any]) -> np.ndarray:
    return pd.to_numeric(np.array([str(name) for name in names], object), errors="coerce").astype(float)


def _listed(sizes: pd.Series) -> str:
    shown = ", ".join(f"{name!r} ({size:,} cells)" for name, size in sizes.head(8).items())
    return shown + (f" and {len(sizes) - 8} more" if len(sizes) > 8 else "")

"""Giving cells their labels, and choosing the groups and cells that a fit can use."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .barcodes import find_cells
from .labels import label_column, read_cell_table
from .left_out import LeftOut
from .modality import Modality, transposed
from .names import examples, find_column
from .text import FilePath


def label_cells(parts: list[Modality], groupby: str, table: FilePath | None) -> list[Modality]:
    """Set ``labels`` on each modality that has them, from the table if there is one, else from ``obs``."""
    if not isinstance(groupby, str):
        raise TypeError(f"groupby must be the name of a column, not {type(groupby).__name__}")
    first = parts[0]
    if table is None:
        labels = [_from_obs(part, groupby) for part in parts]
        on_features = groupby in first.feature_columns
        problem = (
            f"the cells have no column '{groupby}'; they have: {examples(first.obs.columns, 12) or 'none'}. "
            "Name one, or give a label table (--labels)"
        )
    else:
        column = label_column(read_cell_table(table), groupby, f"the label table {table}")
        labels = [_from_table(part, column) for part in parts]
        on_features = first.features.isin(column.index).any()
        problem = (
            f"no cell of the label table ({examples(column.index)}) matches "
            f"exactly one cell of the data ({examples(first.cells)})"
        )
    if all(found is None for found in labels):
        raise ValueError(transposed(first.name, "its columns have the labels") if on_features else problem)
    return [replace(part, labels=found) for part, found in zip(parts, labels, strict=True)]


def shared_groups(
    parts: list[Modality], paired: bool, groupby: str, min_cells: int, left_out: LeftOut
) -> list[Modality]:
    """Keep the cells of groups that have ``min_cells`` cells in every modality, in the order of the first."""
    groups = parts[0].labels.categories
    names = [part.labels.categories.astype(str) for part in parts]
    sizes = pd.concat(
        [
            pd.Series(np.bincount(p.labels.codes[p.labels.codes >= 0], minlength=len(n)), index=n)
            for p, n in zip(parts, names, strict=True)
        ],
        axis=1,
    ).fillna(0)
    usable = sizes.index[sizes.min(axis=1) >= max(1, min_cells)]
    if usable.empty:
        found = "; ".join(f"{part.name} has {examples(n)}" for part, n in zip(parts, names, strict=True))
        raise ValueError(f"no group of '{groupby}' has {min_cells} cells or more in every modality ({found})")
    scope = "" if paired or len(parts) == 1 else " in RNA or in ATAC"
    left_out.add("groups", f"fewer than {min_cells} cells{scope}", sizes.index.difference(usable, sort=False))
    groups = groups[names[0].isin(usable)]
    kept: list[Modality] = []
    for part, own in zip(parts, names, strict=True):
        what = "cells" if not scope else f"{part.name} cells"
        codes = np.append(groups.astype(str).get_indexer(own), -1)[part.labels.codes]
        if not (paired and kept):
            left_out.add(what, f"no '{groupby}' label", part.cells[part.labels.codes < 0])
            left_out.add(
                what, "in a group that is too small", part.cells[(codes < 0) & (part.labels.codes >= 0)]
            )
        labels = pd.Categorical.from_codes(codes, groups, ordered=parts[0].labels.ordered)
        kept.append(replace(part, labels=labels).select(None if (codes >= 0).all() else codes >= 0))
    return kept


def cap_groups(parts: list[Modality], paired: bool, cap: int, rng: Any, left_out: LeftOut) -> list[Modality]:
    """Sample each group down to ``cap`` cells."""
    if cap < 1:
        raise ValueError(f"max_cells_per_group must be 1 or more, not {cap}")
    generator = np.random.default_rng(rng)
    kept: list[Modality] = []
    for part in parts:
        if not (paired and kept):
            codes = np.zeros(part.shape[0]) if part.labels is None else part.labels.codes
            chosen = (
                pd.Series(generator.random(len(codes))).groupby(codes).rank(method="first").to_numpy() <= cap
            )
            what = "cells" if paired or len(parts) == 1 else f"{part.name} cells"
            left_out.add(what, f"beyond {cap:,} in their group", int((~chosen).sum()))
        kept.append(part.select(chosen))
    return kept


def _from_obs(part: Modality, groupby: str) -> pd.Categorical | None:
    place = find_column(groupby, part.obs.columns)
    return None if place < 0 else _as_labels(part.obs.iloc[:, place])


def _from_table(part: Modality, column: pd.Series) -> pd.Categorical | None:
    rows = find_cells(part.cells, column.index)
    if not (rows >= 0).any():
        return None
    return _as_labels(pd.Series(pd.Categorical(column).take(rows, allow_fill=True)))


def _as_labels(column: pd.Series) -> pd.Categorical | None:
    labels = pd.Categorical(column).remove_unused_categories()
    blank = [name for name in labels.categories if str(name).strip() in ("", "nan")]
    labels = labels.set_categories(labels.categories.drop(blank))
    if labels.categories.astype(str).has_duplicates:
        labels = pd.Categorical(pd.Series(labels).map(str, na_action="ignore").astype(object))
    return labels

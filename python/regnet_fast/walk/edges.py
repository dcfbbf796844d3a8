"""Edge lists, from tables or from MultiXrank's files, as sparse matrices."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.io import Table


@dataclass(frozen=True)
class Edges:
    """One layer, or the links between two multiplexes.

    Parameters
    ----------
    table
        A DataFrame with ``source``, ``target`` and ``weight`` (without the first two, its columns are
        taken in that order), or a tab-separated file of those columns with no header.
    directed
        Whether the walker may only go from source to target.
    weighted
        False gives every edge the weight 1. By default the weights are used where there are any.
    """

    table: Table
    directed: bool = False
    weighted: bool | None = None


class Ends(NamedTuple):
    """One end of each edge: ``names[codes]``."""

    codes: np.ndarray
    names: np.ndarray


@dataclass(frozen=True)
class EdgeList:
    """Checked edges. `weights` is None where all weigh the same."""

    name: str
    sources: Ends
    targets: Ends
    weights: np.ndarray | None
    directed: bool

    def nodes(self, *, self_loops: bool) -> set[str]:
        """The names in the list; without `self_loops`, not those that occur only in a row ``u u``."""
        if self_loops:
            return {*self.sources.names, *self.targets.names}
        first, second = (ends.names[ends.codes] for ends in (self.sources, self.targets))
        real = first != second
        return {*first[real], *second[real]}

    def positions(self, sources: pd.Index, targets: pd.Index) -> tuple[np.ndarray, np.ndarray]:
        """Where each edge's source is in `sources` and its target in `targets`, or -1."""
        first, second = (
            known.get_indexer(pd.Index(ends.names, dtype=object)).astype(np.int32)[ends.codes]
            for known, ends in ((sources, self.sources), (targets, self.targets))
        )
        return first, second

    def matrix(
        self, rows: np.ndarray, columns: np.ndarray, kept: np.ndarray, shape: tuple[int, int]
    ) -> sparse.csr_array:
        """The weights of the `kept` edges. Of repeated edges, the last counts."""
        rows, columns = rows[kept], columns[kept]
        weights = np.ones(len(rows)) if self.weights is None else self.weights[kept]
        matrix = sparse.csr_array((weights, (rows, columns)), shape=shape)
        if self.weights is None:
            matrix.data[:] = 1
        elif matrix.nnz < len(rows):
            last = ~pd.Index(rows.astype(np.int64) * shape[1] + columns).duplicated(keep="last")
            matrix = sparse.csr_array((weights[last], (rows[last], columns[last])), shape=shape)
        matrix.eliminate_zeros()
        return matrix


def read_edges(edges: Edges | Table, default_name: str) -> EdgeList:
    """Read and check one edge list. A file gives the list its name."""
    edges = edges if isinstance(edges, Edges) else Edges(edges)
    if isinstance(edges.table, pd.DataFrame):
        name, table = default_name, edges.table
        if {"source", "target"} <= set(table.columns):
            table = table[[column for column in ("source", "target", "weight") if column in table]]
    else:
        name, table = Path(edges.table).name, _read_file(Path(edges.table), edges.weighted)
    if table.shape[1] < (3 if edges.weighted else 2):
        needed = "source, target and weight" if edges.weighted else "source and target"
        raise ValueError(f"The edges of {name} need the columns {needed}; a file parts them by tabs.")
    weighted = table.shape[1] > 2 and edges.weighted is not False
    weights = _weights(table.iloc[:, 2], name) if weighted else None
    return EdgeList(
        name, _ends(table.iloc[:, 0], name), _ends(table.iloc[:, 1], name), weights, edges.directed
    )


def _read_file(path: Path, weighted: bool | None) -> pd.DataFrame:
    # Every name is text: 'NA', '007' and '"x' are nodes like any other.
    options = {"sep": "\t", "header": None, "na_filter": False, "quoting": csv.QUOTE_NONE}
    try:
        width = min(pd.read_csv(path, nrows=1, **options).shape[1], 2 if weighted is False else 3)
        return pd.read_csv(path, usecols=range(width), dtype={0: object, 1: object}, **options)
    except pd.errors.EmptyDataError:
        return pd.DataFrame(columns=range(3))


def _ends(column: pd.Series, name: str) -> Ends:
    codes, distinct = pd.factorize(column)
    names = np.asarray(distinct, dtype=object)
    if pd.api.types.infer_dtype(names) != "string":
        names = np.array([str(node) for node in names], dtype=object)
    if (codes < 0).any() or (names == "").any():
        raise ValueError(f"An edge of {name} lacks a node's name. Remove such rows.")
    return Ends(codes, names)


def _weights(column: pd.Series, name: str) -> np.ndarray:
    weights = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    bad = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if len(bad):
        raise ValueError(
            f"Edge {bad[0] + 1} of {name} has the weight '{column.iloc[bad[0]]}'. Weights must be finite "
            "numbers of 0 or more, and an edge file has no header."
        )
    return weights

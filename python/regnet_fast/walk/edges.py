"""Edge lists, from tables or from MultiXrank's files, as sparse matrices."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.io import Table, open_text
from regnet_fast.kernels._core import code_columns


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


class Coded(NamedTuple):
    """A column whose values are ``names[codes]``."""

    codes: np.ndarray
    names: np.ndarray


@dataclass(frozen=True)
class EdgeList:
    """Checked edges. `weights` is None where all weigh the same."""

    name: str
    sources: Coded
    targets: Coded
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
    width = 2 if edges.weighted is False else 3
    if isinstance(edges.table, pd.DataFrame):
        name, columns = default_name, _table_columns(edges.table, width)
    else:
        name, columns = Path(edges.table).name, _file_columns(Path(edges.table), width)
    if len(columns) < (3 if edges.weighted else 2):
        needed = "source, target and weight" if edges.weighted else "source and target"
        raise ValueError(f"The edges of {name} need the columns {needed}; a file parts them by tabs.")
    weights = _weights(columns[2], name) if len(columns) > 2 else None
    return EdgeList(name, _ends(columns[0], name), _ends(columns[1], name), weights, edges.directed)


def _table_columns(table: pd.DataFrame, width: int) -> list[Coded]:
    if {"source", "target"} <= set(table.columns):
        table = table[[column for column in ("source", "target", "weight") if column in table]]
    coded = (pd.factorize(column, use_na_sentinel=False) for _, column in table.iloc[:, :width].items())
    return [Coded(codes, np.asarray(names)) for codes, names in coded]


def _file_columns(path: Path, width: int) -> list[Coded]:
    """Every name is text: NA, 007 and "x are nodes like any other. pandas takes far longer to read them."""
    with open_text(path) as stream:
        columns = code_columns(stream.read(), width)
    while columns and columns[-1][1] == [""]:
        columns.pop()
    return [Coded(codes, np.array(names, dtype=object)) for codes, names in columns]


def _ends(column: Coded, name: str) -> Coded:
    names = column.names.astype(object)
    if pd.api.types.infer_dtype(names, skipna=False) != "string":
        names = np.array(["" if pd.isna(node) else str(node) for node in names], dtype=object)
    if (names == "").any():
        raise ValueError(f"An edge of {name} lacks a node's name. Remove such rows.")
    return Coded(column.codes, names)


def _weights(column: Coded, name: str) -> np.ndarray:
    weights = np.asarray(pd.to_numeric(column.names, errors="coerce"), np.float64)[column.codes]
    bad = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if len(bad):
        raise ValueError(
            f"Edge {bad[0] + 1} of {name} has the weight '{column.names[column.codes[bad[0]]]}'. Weights "
            "must be finite numbers of 0 or more, and an edge file has no header."
        )
    return weights

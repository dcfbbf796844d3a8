"""One checked matrix of cells x features, read in blocks wherever it lies."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..runtime import require_memory, settings
from .names import find_names, no_match
from .rows import Rows, take, to_send

_SAMPLE_CELLS = 256
_CACHED_VALUES = 1 << 16
_ROW_OVERHEAD = 8


class NotCountsError(ValueError):
    """A matrix that must hold counts holds other values."""


@dataclass(frozen=True, eq=False)
class Modality:
    """The RNA or the ATAC matrix of a data set.

    Attributes
    ----------
    cells, features
        Unique names.
    obs
        What is known of each cell.
    other_names
        Other names of the features, such as Ensembl ids, one kind in each column.
    feature_columns
        The names of the columns of ``var``.
    labels
        Each cell's group, if groups were asked for.
    counts
        Whether values other than counts are an error.
    remedy
        What to tell the user if they are.
    """

    name: str
    source: Rows
    rows: np.ndarray
    columns: np.ndarray | None
    cells: pd.Index
    features: pd.Index
    obs: pd.DataFrame
    other_names: pd.DataFrame
    feature_columns: tuple[str, ...] = ()
    labels: Any = None
    counts: bool = False
    remedy: str = ""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.cells), len(self.features)

    @property
    def n_bytes(self) -> int:
        """About how much one pass over the cells reads."""
        return int(self.source.sizes()[self.rows].sum())

    @cached_property
    def holds_counts(self) -> bool:
        """Whether cells spread over the matrix hold only whole numbers, none negative."""
        n_cells = len(self.rows)
        ends = np.union1d(np.arange(n_cells)[:_SAMPLE_CELLS], np.arange(n_cells)[-_SAMPLE_CELLS:])
        return _first_non_count(take(self.source, self.rows[ends], self.columns).data) is None

    @cached_property
    def dtype(self) -> type:
        """float32, unless the source has float64 values that are not counts."""
        stored = self.source.take(self.rows[:1]).dtype
        return np.float64 if stored == np.float64 and not self.holds_counts else np.float32

    def check(self) -> None:
        """Raise at once what the first cells show. The other cells are checked as they are read."""
        first = slice(_SAMPLE_CELLS)
        Block(first, replace(self, rows=self.rows[first], cells=self.cells[first]), np.float32).raw()

    def select(self, cells: Any = None, features: Any = None) -> "Modality":
        """Some cells and features, by position. Nothing is read."""
        chosen = self
        if cells is not None:
            cells = np.arange(self.shape[0])[cells]
            labels = None if self.labels is None else self.labels[cells]
            chosen = replace(
                chosen,
                rows=self.rows[cells],
                cells=self.cells[cells],
                obs=self.obs.iloc[cells],
                labels=labels,
            )
        if features is not None:
            features = np.arange(self.shape[1])[features]
            columns = features if self.columns is None else self.columns[features]
            if not np.array_equal(features, np.arange(self.shape[1])):
                chosen = replace(
                    chosen,
                    columns=columns,
                    features=self.features[features],
                    other_names=self.other_names.iloc[features],
                )
        return chosen

    def blocks(self) -> list["Block"]:
        """Consecutive runs of cells, each of about ``settings.block_mb`` at most."""
        sizes = self.source.sizes()[self.rows] + _ROW_OVERHEAD
        edges = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // settings.block_bytes, prepend=-1))
        spans = [slice(start, stop) for start, stop in pairwise([*edges.tolist(), len(sizes)])]
        bare = replace(self, obs=pd.DataFrame(), other_names=pd.DataFrame(), labels=None)
        return [
            Block(span, replace(bare, rows=self.rows[span], cells=self.cells[span]), self.dtype)
            for span in spans
        ]

    def to_csr(self) -> sparse.csr_array:
        """The whole matrix in memory."""
        if self.columns is None:
            require_memory(2 * self.n_bytes, f"loading the {self.name} matrix", "use fewer cells")
        pieces = [block.load() for block in self.blocks()] or [sparse.csr_array(self.shape, dtype=np.float32)]
        return pieces[0] if len(pieces) == 1 else sparse.vstack(pieces, format="csr")

    def locate(self, names: Iterable[object], what: str) -> np.ndarray:
        """The position of each name among the features, or -1. An error if none is found."""
        wanted = pd.Index(list(names), dtype=object)
        found = find_names(wanted, self.features)
        for _, spellings in self.other_names.items():
            if (absent := found < 0).any():
                found[absent] = find_names(wanted[absent], spellings)
        if (found >= 0).any():
            return found
        if (find_names(wanted, self.cells) >= 0).any():
            raise ValueError(transposed(self.name, f"the {what} are among its rows"))
        raise ValueError(no_match(wanted, self.features, what))


@dataclass
class Block:
    """The cells ``rows`` of a modality. A block sent to a worker is read by that worker."""

    rows: slice
    _part: Modality
    _dtype: type

    def raw(self) -> sparse.csr_array:
        """The checked values as they are stored: of any type, in any order, and not to be changed."""
        part = self._part
        matrix = take(part.source, part.rows, part.columns)
        place = _first_non_count(matrix.data) if part.counts else _first_non_finite(matrix.data)
        if place is None:
            return matrix
        cell = part.cells[np.searchsorted(matrix.indptr, place, side="right") - 1]
        need = (
            f"raw counts are needed, not scaled or log values; {part.remedy}"
            if np.isfinite(matrix.data[place])
            else "it must be finite"
        )
        raise (NotCountsError if np.isfinite(matrix.data[place]) else ValueError)(
            f"the {part.name} matrix has the value {matrix.data[place]:.6g} at cell {cell}, "
            f"feature {part.features[matrix.indices[place]]}: {need}"
        )

    def load(self) -> sparse.csr_array:
        """The checked values as a new matrix of floats, with sorted indices and no stored zeros."""
        raw = self.raw()
        # What was read from a file is new already; a slice of the user's matrix is not.
        data = np.require(raw.data, self._dtype, ["OWNDATA", "WRITEABLE"])
        indices = np.require(raw.indices, None, ["OWNDATA", "WRITEABLE"])
        matrix = sparse.csr_array((data, indices, raw.indptr.copy()), shape=raw.shape)
        matrix.sum_duplicates()
        if not matrix.data.all():
            matrix.eliminate_zeros()
        return matrix

    def __reduce__(self) -> tuple[Any, ...]:
        source, rows = to_send(self._part.source, self._part.rows)
        return Block, (self.rows, replace(self._part, source=source, rows=rows), self._dtype)


def transposed(name: str, evidence: str) -> str:
    return (
        f"the {name} matrix looks transposed: {evidence}. Cells must be rows: "
        "pass data.T, or transpose=True to rf.read, or --transpose"
    )


def _first_non_finite(values: np.ndarray) -> int | None:
    if values.dtype.kind != "f" or np.isfinite([values.min(initial=0), values.max(initial=0)]).all():
        return None
    return int(np.isfinite(values).argmin())


def _first_non_count(values: np.ndarray) -> int | None:
    if values.dtype.kind != "f":
        return int((values < 0).argmax()) if values.dtype.kind == "i" and values.min(initial=0) < 0 else None
    bits = np.dtype(f"u{values.itemsize}")
    infinity = np.array(np.inf, values.dtype).view(bits)
    for start in range(0, len(values), _CACHED_VALUES):
        part = values[start : start + _CACHED_VALUES]
        # Seen as unsigned integers, infinity, NaN and all negative floats lie above the finite positive ones.
        if part.view(bits).max() < infinity and (np.rint(part) == part).all():
            continue
        if not (counts := (part >= 0) & (part < np.inf) & (np.rint(part) == part)).all():
            return start + int(counts.argmin())
    return None

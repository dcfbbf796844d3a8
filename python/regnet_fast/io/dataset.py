"""The one gate through which every method takes its data."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, TypeVar

import numpy as np

from .containers import split_modalities
from .groups import cap_groups, label_cells, shared_groups
from .left_out import LeftOut
from .modality import Modality
from .names import examples
from .pairing import pair_cells
from .samples import join
from .text import FilePath

T = TypeVar("T")


@dataclass(frozen=True)
class Dataset:
    """RNA, and perhaps ATAC. If they are ``paired``, both have the same cells in the same order.

    With a ``memo``, fits on the same cells and labels share their costly passes over them.
    """

    rna: Modality
    atac: Modality | None
    paired: bool
    left_out: LeftOut
    label_table: FilePath | None = None
    memo: dict[Hashable, Any] | None = None

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """``compute()``, or what an earlier call with this key left in the memo."""
        memo = {} if self.memo is None else self.memo
        if key not in memo:
            memo[key] = compute()
        return memo[key]

    def require_pairs(self, method: str) -> None:
        if not self.paired:
            raise ValueError(
                f"{method} needs paired data, RNA and ATAC from the same cells, but {self.why_unpaired()}"
            )

    def why_unpaired(self) -> str:
        if self.atac is None:
            return "there is no ATAC data"
        rna, atac = examples(self.rna.cells), examples(self.atac.cells)
        return f"the cells are unpaired: RNA has {rna} and ATAC has {atac}"


def gather(
    data: Any, *, layer: str | None = None, labels: FilePath | None = None, transpose: bool = False
) -> Dataset:
    """Find the RNA and ATAC matrices in whatever the user has. Files stay on disk where they can.

    Parameters
    ----------
    data
        An AnnData, a MuData or a path; a list of them, one for each sample; or
        ``{"rna": ..., "atac": ...}`` with any of these.
    layer
        The layer with the RNA values. ATAC uses it too if it has one of that name.
    labels
        A table of cell names and labels, in which ``groupby`` is then looked up.
    transpose
        Whether files have features as rows.
    """
    if isinstance(data, Dataset):
        return data if labels is None else replace(data, label_table=labels)
    left_out = LeftOut()
    found = gather_modalities(data, layer, transpose, left_out)
    if "RNA" not in found:
        raise ValueError(f"the data has only peaks ({examples(found['ATAC'].features)}): RNA is needed too")
    return Dataset(found["RNA"], found.get("ATAC"), False, left_out, labels)


def gather_modalities(
    data: Any, layer: str | None, transpose: bool, left_out: LeftOut
) -> dict[str, Modality]:
    from .formats import read  # with anndata, which opening a saved result should not wait for

    def opened(item: Any) -> Any:
        return read(item, lazy=True, transpose=transpose) if isinstance(item, str | PathLike) else item

    if isinstance(data, list | tuple):
        parts = [gather_modalities(item, layer, transpose, left_out) for item in data]
        if not parts or any(part.keys() != parts[0].keys() for part in parts):
            raise ValueError(
                "each input must be one sample with the same modalities; "
                "give separate RNA and ATAC files "
                "as {'rna': ..., 'atac': ...} (--atac)"
            )
        if len(parts) == 1:
            return parts[0]
        return {name: join([part[name] for part in parts], data, left_out) for name in parts[0]}
    if isinstance(data, dict) and data and data.keys() <= {"rna", "atac"}:
        return {key.upper(): _one_modality(key, item, opened, layer, left_out) for key, item in data.items()}
    return split_modalities(opened(data), layer, left_out)


def _one_modality(key: str, data: Any, opened: Any, layer: str | None, left_out: LeftOut) -> Modality:
    items = data if isinstance(data, list | tuple) else [data]
    parts = []
    for item in map(opened, items):
        found = split_modalities(item if hasattr(item, "mod") else {key: item}, layer, left_out)
        if key.upper() not in found:
            raise ValueError(f"the input given as {key.upper()} has no such modality")
        parts.append(found[key.upper()])
    return parts[0] if len(parts) == 1 else join(parts, items, left_out)


def open_dataset(
    data: Any,
    *,
    groupby: str | None = None,
    layer: str | None = None,
    counts: bool = True,
    atac: bool = False,
    min_cells: int = 10,
    max_cells_per_group: int | None = None,
    rng: Any = 0,
) -> Dataset:
    """Check and align the data for a fit.

    Parameters
    ----------
    data, layer
        As for :func:`gather`, whose result may be given too.
    groupby
        The column of labels. Cells without one, and groups of fewer than ``min_cells``, are left out.
    counts
        Whether RNA must be raw counts. ATAC always must.
    atac
        Whether ATAC is used. If so it is required; if not it is ignored.
    max_cells_per_group
        Larger groups are sampled down to this, with the seed ``rng``.
    """
    given = gather(data, layer=layer)
    left_out = given.left_out.copy()
    if atac and given.atac is None:
        raise ValueError(
            "ATAC data is needed, and there is none: pass a MuData with 'rna' and 'atac', "
            "or {'rna': ..., 'atac': ...} (--atac)"
        )
    parts = [replace(given.rna, counts=counts)]
    if atac and given.atac is not None:
        parts.append(replace(given.atac, counts=True))
    for part in parts:
        part.check()
    if groupby is not None:
        parts = label_cells(parts, groupby, given.label_table)
    paired = False
    if atac:
        parts, paired = pair_cells(parts[0], parts[1], left_out)
    if groupby is not None:
        if bare := [part.name for part in parts if part.labels is None]:
            raise ValueError(f"the {bare[0]} cells have no '{groupby}' labels, and {given.why_unpaired()}")
        parts = shared_groups(parts, paired, groupby, min_cells, left_out)
    if max_cells_per_group is not None:
        parts = cap_groups(parts, paired, max_cells_per_group, rng, left_out)
    memo = given.memo if atac and all(map(_same_cells, parts, (given.rna, given.atac))) else None
    return Dataset(parts[0], parts[1] if atac else None, paired, left_out, given.label_table, memo)


def _same_cells(opened: Modality, given: Any) -> bool:
    return np.array_equal(opened.rows, given.rows) and np.array_equal(opened.labels, given.labels)


def open_matrix(data: Any, *, groupby: str, layer: str | None = None) -> tuple[Modality, LeftOut]:
    """One matrix of counts, RNA or ATAC, with its labelled cells."""
    left_out = LeftOut()
    parts = list(gather_modalities(data, layer, False, left_out).values())
    if len(parts) > 1:
        raise ValueError("the data has both RNA and ATAC: pass one of them, such as data['rna']")
    part = replace(parts[0], counts=True)
    part.check()
    return shared_groups(label_cells([part], groupby, None), False, groupby, 1, left_out)[0], left_out

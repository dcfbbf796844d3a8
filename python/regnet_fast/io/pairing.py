"""Whether RNA and ATAC are of the same cells, and which cell is which."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .barcodes import find_cells
from .left_out import LeftOut
from .modality import Modality

_LEAST_SHARED_CELLS = 0.5
_LEAST_AGREEING_LABELS = 0.6


def pair_cells(rna: Modality, atac: Modality, left_out: LeftOut) -> tuple[list[Modality], bool]:
    """Align the cells by name, if the two modalities measured the same ones."""
    partner = find_cells(rna.cells, atac.cells)
    both = np.flatnonzero(partner >= 0)
    only_numbered = rna.shape[0] != atac.shape[0] and _numbered(rna.cells) and _numbered(atac.cells)
    if len(both) < _LEAST_SHARED_CELLS * min(rna.shape[0], atac.shape[0]) or only_numbered:
        return [rna, atac], False
    paired_rna, paired_atac = rna.select(both), atac.select(partner[both])
    if not _labels_agree(paired_rna.labels, paired_atac.labels):
        return [rna, atac], False
    left_out.add("RNA cells", "no ATAC cell of that name", rna.cells[partner < 0])
    left_out.add("ATAC cells", "no RNA cell of that name", atac.cells.delete(partner[both]))
    labels = paired_atac.labels if paired_rna.labels is None else paired_rna.labels
    return [
        replace(paired_rna, labels=labels),
        replace(paired_atac, labels=labels, cells=paired_rna.cells),
    ], True


def _numbered(cells: pd.Index) -> bool:
    """Whether these are AnnData's default names, which say nothing about a cell."""
    return cells[0] == "0" and cells.tolist() == [str(number) for number in range(len(cells))]


def _labels_agree(ours: Any, theirs: Any) -> bool:
    """Cells that share a name but not a label are different cells, numbered alike."""
    if ours is None or theirs is None:
        return True
    known = (ours.codes >= 0) & (theirs.codes >= 0)
    same_group = ours.categories.astype(str).get_indexer(theirs.categories.astype(str))[theirs.codes[known]]
    return bool((ours.codes[known] == same_group).sum() >= _LEAST_AGREEING_LABELS * known.sum())

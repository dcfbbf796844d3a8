"""Matching cells across files that attach the sample to the barcode in different ways."""

import re

import numpy as np
import pandas as pd

from .names import positions_by

_SEPARATORS = re.compile(r"[-_#:.\s]+")
_BARCODE = re.compile(r"[ACGT]{8,}")


def find_cells(cells: pd.Index, known: pd.Index) -> np.ndarray:
    """The position of each cell in ``known``, whose names are unique, or -1.

    Names are compared whole; then by their parts in any order, so that ``s1_ACGT-1`` is
    ``ACGT-1_s1``; then by the barcode alone, if one side names no sample. The first comparison
    that matches any cell decides, and a match is always one to one.
    """
    found = known.get_indexer(cells).astype(np.int64)
    if (found >= 0).any():
        return found
    ours, theirs = cells.tolist(), known.tolist()
    for key in (_parts, _parts_but_gem_well, _barcode):
        if key is _barcode and _names_samples(ours) and _names_samples(theirs):
            break
        found = positions_by(key, ours, theirs)
        if (found >= 0).any() and np.bincount(found[found >= 0]).max() == 1:
            return found
    return np.full(len(cells), -1)


def look_like_barcodes(names: pd.Index) -> bool:
    return len(names) > 0 and all(_BARCODE.search(str(name)) for name in names[:20])


def _parts(name: str) -> tuple[str, ...]:
    return tuple(sorted(_SEPARATORS.split(name.strip().upper())))


def _parts_but_gem_well(name: str) -> tuple[str, ...]:
    return _parts(re.sub(r"(?<=[ACGT]{8})[-.]1(?![A-Z0-9])", "", name.upper()))


def _barcode(name: str) -> str:
    return "+".join(_BARCODE.findall(name.upper())) or name


def _names_samples(names: list[str]) -> bool:
    return any(_parts_but_gem_well(name) != (_barcode(name),) for name in map(str, names))

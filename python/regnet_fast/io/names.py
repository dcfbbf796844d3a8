"""Matching names that two sources spell differently."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ..runtime import log
from .text import column_key

_MONTH = "jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz]"
_DATE = re.compile(
    rf"\d{{1,2}}[-./ ]+(?:{_MONTH})\w*\.?(?:[-./ ]+\d+)?|(?:{_MONTH})[-/ ]\d{{2,4}}"
    r"|\d{1,4}[-./]\d{1,2}[-./]\d{1,4}(?: 00:00:00)?",
    re.IGNORECASE,
)
_VERSIONED_ID = re.compile(r"^(ens[a-z]*g\d+)\.\d+$")


def examples(names: Iterable[object], n: int = 3) -> str:
    """The first few names, for a message."""
    first = [str(name) for name in islice(names, n + 1)]
    return ", ".join(first[:n]) + (", ..." if len(first) > n else "")


def made_unique(names: pd.Index) -> pd.Index:
    """Of repeated names the first keeps the name, and the others gain -1, -2, ..."""
    from anndata.utils import make_index_unique

    return make_index_unique(names)


def positions_by(key: Callable[[str], Any], names: Iterable[object], known: Iterable[object]) -> np.ndarray:
    """For each name, the position of the only known name with the same key, or -1."""
    places: dict[Any, int] = {}
    for place, name in enumerate(known):
        spelling = key(str(name))
        places[spelling] = -1 if spelling in places else place
    return np.array([places.get(key(str(name)), -1) for name in names], dtype=np.int64)


def find_names(names: Iterable[object], known: Iterable[object]) -> np.ndarray:
    """The position of each name in ``known``, or -1.

    The exact spelling wins. Otherwise letter case and the versions of Ensembl ids are ignored,
    where that leaves one candidate.
    """
    codes, distinct = pd.factorize(_as_index(names), use_na_sentinel=False)
    listed = _as_index(known)
    first = np.flatnonzero(~listed.duplicated())
    found = listed[first].get_indexer(distinct).astype(np.int64)
    if (absent := found < 0).any():
        found[absent] = positions_by(_loosely, distinct[absent].tolist(), listed[first].tolist())
    return np.append(first, -1)[found][codes]


def find_column(name: str, columns: pd.Index) -> int:
    """The position of a column, or -1. Case and punctuation are ignored where that leaves one."""
    return (
        columns.tolist().index(name) if name in columns else int(positions_by(column_key, [name], columns)[0])
    )


def match_names(names: Iterable[object], known: Iterable[object], what: str) -> np.ndarray:
    """As :func:`find_names`, but an error with examples from both sides if nothing matches."""
    names, known = _as_index(names), _as_index(known)
    found = find_names(names, known)
    if not (found >= 0).any():
        raise ValueError(no_match(names, known, what))
    return found


def no_match(names: pd.Index, known: pd.Index, what: str) -> str:
    return (
        f"none of the {what} ({examples(names.unique())}) is among the names that were searched "
        f"({examples(known.unique())}): check that both are of one species and use one kind of name"
    )


def report_dates(names: Iterable[object], what: str) -> list[str]:
    """Warn of gene names that a spreadsheet has turned into dates, and return them."""
    dates = [name for name in map(str, names) if _DATE.fullmatch(name)]
    if dates:
        log.warning(
            "%d names in the %s look like dates (%s): a spreadsheet does this to genes such as MARCH1 and "
            "SEPT2. They match nothing until they are restored.",
            len(dates),
            what,
            examples(dates),
        )
    return dates


def _as_index(names: Any) -> pd.Index:
    return pd.Index(np.asarray(names if hasattr(names, "dtype") else list(names), dtype=object), dtype=object)


def _loosely(name: str) -> str:
    name = name.strip().casefold()
    return _VERSIONED_ID.sub(r"\1", name) if name.startswith("ens") else name

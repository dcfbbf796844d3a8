"""Cell labels from a table saved by Seurat, Loupe or a spreadsheet."""

import numpy as np
import pandas as pd

from . import text
from .names import examples, find_column
from .text import FilePath, column_key

_CELL_HEADERS = {"barcode", "barcodes", "cell", "cells", "cellid", "cellbarcode", "cellname", "obsnames"}
_LABEL_HEADERS = {"label", "labels", "celltype", "cluster", "clusters", "group", "state", "condition", "x"}
_MISSING = ["", "NA", "N/A", "#N/A", "NaN", "nan", "<NA>"]


def read_cell_table(path: FilePath) -> pd.DataFrame:
    """A table of text about cells, indexed by cell name.

    A file of two columns needs no header; its second column is then called ``label``.
    """
    lines = text.first_lines(path)
    delimiter = text.find_delimiter(lines)
    rows = [[text.tidy(cell) for cell in text.split(line, delimiter)] for line in lines]
    filled = [
        0 if line.startswith(("#", "sep=")) else sum(map(bool, row))
        for line, row in zip(lines, rows, strict=True)
    ]
    if max(filled) < 2:
        raise ValueError(f"{path} needs two columns at least: the cell's name and its label")
    first = _first_row(rows, filled)
    if max(filled[first:]) == filled[first] == 2 and _names_a_cell(rows[first]):
        cells = text.read_cells(path, delimiter, first, max(map(len, rows[first:])))
        header, cells = ["cell", "label"], cells.loc[:, (cells != "").any()]
    else:
        header, cells = rows[first], text.read_below(path, lines, delimiter, first)
    if cells.empty:
        raise ValueError(f"{path} has no rows below its header")
    table = cells.astype(object).set_axis([*header, ""][: cells.shape[1]], axis=1)
    return _index_by_cell(table.loc[:, (table != "").any().to_numpy()], path)


def read_labels(path: FilePath, column: str | None = None) -> pd.Series:
    """Each cell's label. ``column`` may be left out if the table has only one."""
    return label_column(read_cell_table(path), column, f"the label table {path}")


def label_column(table: pd.DataFrame, column: str | None, what: str) -> pd.Series:
    """One column of :func:`read_cell_table`, as numbers if all its labels are numbers."""
    unnamed = table.shape[1] == 1 and (column is None or table.columns[0] in ("label", "x"))
    place = 0 if unnamed else find_column(str(column), table.columns)
    if place < 0:
        raise ValueError(f"{what} has no column '{column}': choose from {examples(table.columns, 12)}")
    labels = table.iloc[:, place]
    labels = labels.mask(labels.isin(_MISSING))
    distinct = pd.Series(labels.dropna().unique(), dtype=object)
    twins = distinct[distinct.str.casefold().duplicated(keep=False)]
    if len(twins):
        raise ValueError(
            f"{what} has labels that differ only in letter case ({examples(twins)}): spell each one way"
        )
    numbers = pd.to_numeric(distinct.str.replace(",", "."), errors="coerce")
    if numbers.notna().all() and numbers.is_unique and not distinct.str.match(r"0\d").any():
        return labels.map(dict(zip(distinct, numbers, strict=True))).astype(
            pd.CategoricalDtype(np.sort(numbers))
        )
    return labels


def _first_row(rows: list[list[str]], filled: list[int]) -> int:
    """The header or the first cell. A title is narrower than the data, or starts with several words."""
    usual = np.median([n for n in filled if n])
    wide = [number for number, n in enumerate(filled) if n >= max(1, usual - 1)]
    for number in wide[:10]:
        start = rows[number][0]
        if _has_known_header(rows[number]) or not start or (filled[number] > 1 and " " not in start):
            return number
    return next(number for number in wide if filled[number] > 1)


def _has_known_header(row: list[str]) -> bool:
    return not (_CELL_HEADERS | _LABEL_HEADERS).isdisjoint(map(column_key, row))


def _names_a_cell(row: list[str]) -> bool:
    name = next(filter(None, row))
    return any(map(str.isdigit, name)) or set(name) <= set("ACGT")


def _index_by_cell(table: pd.DataFrame, path: FilePath) -> pd.DataFrame:
    """The names are in a column headed as such, else in R's unheaded one, else in the first."""
    table = table.drop_duplicates()
    keys = [column_key(name) for name in table.columns]
    headed = [i for i, key in enumerate(keys) if key in _CELL_HEADERS]
    unheaded = [i for i, key in enumerate(keys) if not key]
    named = [
        i
        for i in headed + unheaded
        if table.iloc[:, i].is_unique and not table.iloc[:, i].str.isdigit().all()
    ]
    place = [*named, *headed, *unheaded, 0][0]
    names = pd.Index(table.iloc[:, place].to_numpy(), dtype=object)
    if names.has_duplicates:
        raise ValueError(
            f"{path} has different rows for the same cell ({examples(names[names.duplicated()])})"
        )
    others = [i for i in range(len(keys)) if i != place and keys[i]]
    if not others:
        raise ValueError(f"{path} has no column of labels")
    return table.iloc[:, others].set_axis(names)

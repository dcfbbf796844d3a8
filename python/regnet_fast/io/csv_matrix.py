"""A matrix in a CSV or TSV file, with names in its first row and first column."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from . import text
from .number_text import parse_numbers
from .text import FilePath

if TYPE_CHECKING:
    from anndata import AnnData

_VALUES_AT_ONCE = 1 << 21
_HEAD_LINES = 30
_NAME_HEADERS = ("cell", "cells", "cellid", "barcode", "index", "gene", "geneid")


def read_csv_matrix(path: FilePath) -> "AnnData":
    """Read a matrix, with its rows and columns as in the file.

    Columns of text, such as labels, go to ``obs``. If the first column holds numbers and has a
    header, the rows have no names and are numbered.
    """
    from anndata import AnnData

    lines = text.first_lines(path, _HEAD_LINES)
    delimiter = text.find_delimiter(lines)
    header_line, header = _find_header(path, lines, delimiter)
    with text.open_text(path) as stream:
        rows = _filled_rows(enumerate(stream, 1), header_line + 1, delimiter)
        chunk = list(islice(rows, max(_HEAD_LINES, _VALUES_AT_ONCE // len(header))))
        layout = _Layout(path, delimiter, header, [line for _, line in chunk[:_HEAD_LINES]])
        values, texts = [], []
        while chunk:
            numbers, cells = layout.parse(chunk)
            values.append(sparse.csr_matrix(numbers))
            texts += cells
            chunk = list(islice(rows, max(1, _VALUES_AT_ONCE // len(header))))
    obs = pd.DataFrame(texts, columns=[layout.header[i] for i in layout.text_columns])
    names = obs.iloc[:, 0].to_numpy() if layout.named else np.arange(len(obs)).astype(str)
    if str(names[-1]).casefold() in ("total", "sum"):
        raise ValueError(f"{path} ends with a row '{names[-1]}', which is no cell or gene: remove it")
    return AnnData(
        sparse.vstack(values, format="csr"),
        obs=obs.iloc[:, int(layout.named) :].set_axis(pd.Index(names)),
        var=pd.DataFrame(index=pd.Index([layout.header[i] for i in layout.number_columns])),
    )


def _find_header(path: FilePath, lines: list[str], delimiter: str) -> tuple[int, list[str]]:
    """The first row that is about as wide as the data; those above it are titles."""
    rows = [[] if line.startswith(("#", "sep=")) else text.split(line, delimiter) for line in lines]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    wide = [number for number, n in enumerate(filled) if n >= max(2, max(filled) - 1)]
    if len(wide) < 2:
        raise ValueError(f"{path} is not a matrix: it needs a header row, and rows of numbers below it")
    return wide[0], [text.tidy(cell) for cell in rows[wide[0]]]


def _filled_rows(lines: Iterator[tuple[int, str]], skip: int, delimiter: str) -> Iterator[tuple[int, str]]:
    for number, line in islice(lines, skip, None):
        if line.strip(delimiter + '" \n') and not line.startswith("#"):
            yield number, line.rstrip("\n")


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


class _Layout:
    """Which columns hold names, text and numbers, as the first rows show."""

    def __init__(self, path: FilePath, delimiter: str, header: list[str], sample: list[str]) -> None:
        self.path, self.delimiter = path, delimiter
        rows = [text.split(line, delimiter) for line in sample]
        self.width = len(rows[0])
        if len(header) == self.width - 1 and rows[0][-1].strip():  # R writes no field above the row names
            header = ["", *header]
        self.header = header + [""] * (self.width - len(header))
        columns = [[row[i].strip() for row in rows if len(row) == self.width] for i in range(self.width)]
        used = [i for i, cells in enumerate(columns) if self.header[i] or any(cells)]
        numeric = {i for i in used if self.header[i] and any(map(_is_number, columns[i]))}
        headed = [i for i in used if text.column_key(self.header[i]) in _NAME_HEADERS]
        first_is_text = used[0] not in numeric or not all(map(_is_number, columns[used[0]]))
        name_column = used[:1] if first_is_text else headed[:1]
        self.named = bool(name_column)
        self.number_columns = sorted(numeric.difference(name_column))
        self.text_columns = name_column + sorted(set(used) - numeric - set(name_column))
        names = [self.header[i] for i in self.number_columns]
        if not names or (len(header) > self.width and any(header[self.width :])):
            raise ValueError(f"{path} is not a matrix: its header does not stand above columns of numbers")
        if any(not self.header[i] for i in self.text_columns[1:]):
            raise ValueError(f"{path} has a column of values with no name in the header")
        if all(map(_is_number, names)) and len(set(names)) < len(names):
            raise ValueError(f"{path} has no header: its first row must name the columns")

    def parse(self, chunk: list[tuple[int, str]]) -> tuple[np.ndarray, list[list[str]]]:
        last_text = max(self.text_columns, default=0)
        texts = []
        for number, line in chunk:
            simple = '"' not in line and self.delimiter != " "
            cells = line.split(self.delimiter, last_text + 1) if simple else text.split(line, self.delimiter)
            width = line.count(self.delimiter) + 1 if simple else len(cells)
            if width != self.width:
                raise ValueError(
                    f"{self.path}, line {number} has {width} fields, but the first row has {self.width}"
                )
            texts.append([text.tidy(cells[i]) for i in self.text_columns])
        return self._numbers(chunk), texts

    def _numbers(self, chunk: list[tuple[int, str]]) -> np.ndarray:
        lines = [line for _, line in chunk]
        if self.delimiter != ";":  # where 1.234 may be thousands
            try:
                delimiter = None if self.delimiter == " " else self.delimiter
                return np.loadtxt(
                    lines,
                    delimiter=delimiter,
                    quotechar='"',
                    comments=None,
                    usecols=self.number_columns,
                    ndmin=2,
                )
            except ValueError:
                pass  # decimal commas, or a fault that the slower way below can name
        cells = np.array([text.split(line, self.delimiter) for line in lines], dtype=object)[
            :, self.number_columns
        ]
        codes, distinct = pd.factorize(cells.ravel())
        numbers = parse_numbers(pd.Series(distinct).str.strip(), whole=False, delimiter=self.delimiter)
        numbers = numbers[codes].reshape(cells.shape)
        if np.isnan(numbers).any():
            row, column = np.argwhere(np.isnan(numbers))[0]
            raise ValueError(
                f"{self.path}, line {chunk[row][0]}: '{self.header[self.number_columns[column]]}' is "
                f"'{cells[row, column]}', which is not clearly a number; "
                "write 0 for zero, and no thousands separators"
            )
        return numbers

"""Delimited text as people save it: finding the delimiter, and reading its cells."""

import csv
import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

FilePath = str | PathLike[str]

DELIMITERS = ("\t", ";", ",", "|", " ")
_HEAD_LINES = 200
_PADDING = " \t\r\n\0\u200b\ufeff"
_ESCAPED_FORMULA = re.compile(r"^'(?=[=+\-@])")


@contextmanager
def open_text(path: FilePath) -> Iterator[IO[str]]:
    """Open UTF-8 text, gzipped if its name says so."""
    opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as stream:
            yield stream
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'") from error
    except (EOFError, gzip.BadGzipFile, csv.Error, pd.errors.ParserError) as error:
        raise ValueError(f"{path} cannot be read as a table: {str(error).strip()}") from error


def first_lines(path: FilePath, n: int = _HEAD_LINES) -> list[str]:
    with open_text(path) as stream:
        lines = [line.rstrip("\n") for line in islice(stream, n)]
    if not any(line.strip() for line in lines):
        raise ValueError(f"{path} is empty")
    if "\0" in lines[0]:
        raise ValueError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'")
    return lines


def split(line: str, delimiter: str) -> list[str]:
    if '"' not in line and delimiter != " ":
        return line.split(delimiter)
    return next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True), [])


def find_delimiter(lines: list[str]) -> str:
    """The first delimiter that most lines hold."""
    filled = [line for line in lines if line.strip() and not line.startswith("#")]
    for delimiter in DELIMITERS:
        if sum(len(split(line, delimiter)) > 1 for line in filled) > len(filled) / 2:
            return delimiter
    return "\t"


def column_key(name: object) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def tidy(cell: str) -> str:
    """A cell without padding, and without the apostrophe that keeps it text in a spreadsheet."""
    cell = cell.replace("\xa0", " ").strip(_PADDING)
    return _ESCAPED_FORMULA.sub("", cell) if cell.startswith("'") else cell


def read_cells(path: FilePath, delimiter: str, first_line: int, width: int) -> pd.DataFrame:
    """The tidied cells from ``first_line`` (from 0) on, as categoricals indexed by line number.

    Empty rows and comments are dropped.
    """
    with open_text(path) as stream:
        for _ in range(first_line):
            stream.readline()
        cells = pd.read_csv(
            stream,
            sep=r"\s+" if delimiter == " " else delimiter,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    cells = pd.DataFrame({column: categorical(*tidy_column(cells[column])) for column in cells})
    cells.index = pd.RangeIndex(first_line + 1, first_line + 1 + len(cells))
    n_filled = np.sum([(cells[column] != "").to_numpy() for column in cells], axis=0)
    kept, alone = n_filled > 0, np.flatnonzero(n_filled == 1)
    kept[alone] = [not cell.startswith("#") for cell in cells[0].iloc[alone].tolist()]
    return cells[kept]


def categorical(codes: np.ndarray, texts: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(texts, dtype=object))


def read_below(path: FilePath, lines: list[str], delimiter: str, header_line: int) -> pd.DataFrame:
    """The cells below a header, with column ``i`` under the header's field ``i``.

    R writes no field for the row names, so its rows are one longer: that column is moved to the end.
    """
    header = [tidy(cell) for cell in split(lines[header_line], delimiter)]
    widths = [len(split(line, delimiter)) for line in lines[header_line:] if not line.startswith("#")]
    cells = read_cells(path, delimiter, header_line + 1, max([len(header), *widths]))
    repeated_header = np.logical_and.reduce([(cells[i] == name).to_numpy() for i, name in enumerate(header)])
    cells = cells[~repeated_header]
    beyond = (cells.iloc[:, len(header) :] != "").any(axis=1)
    if len(cells) and cells.shape[1] == len(header) + 1 and beyond.all() and cells[0].is_unique:
        return cells[[*cells.columns[1:], 0]]
    if beyond.any():
        raise ValueError(
            f"{path}, line {beyond.idxmax()} has more fields than the header: "
            f"put quotes round values that hold {delimiter!r}"
        )
    return cells.iloc[:, : len(header)]


def tidy_column(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's code, and the distinct tidied texts. What is missing becomes an empty text."""
    codes, distinct = pd.factorize(column)
    texts = np.asarray(distinct, dtype=object)
    missing = [""] * int(codes.min(initial=0) < 0)
    if not missing and pd.api.types.infer_dtype(texts) == "string":
        joined = "".join(texts.tolist())
        if not any(mark in joined for mark in _PADDING + "\xa0'"):
            return codes, texts
    merged, texts = pd.factorize(np.array([tidy(str(text)) for text in texts] + missing, dtype=object))
    return merged[codes], texts

"""Lists of names, such as TFs, from Python or from a file as people save it."""

from collections.abc import Iterable
from os import PathLike

import pandas as pd

from . import text
from .names import report_dates
from .text import FilePath, column_key

_NAME_HEADERS = (
    "tf tfs tfname transcriptionfactor transcriptionfactors "
    "hgncsymbol genesymbol symbol genename gene genes name x"
)


def read_names(source: Iterable[str] | FilePath, what: str = "list") -> list[str]:
    """Distinct names, from a list or from a file of one column or one row."""
    if isinstance(source, str | PathLike):
        names = _names_in_file(source, what)
    elif isinstance(source, pd.DataFrame):
        names = _names_in_rows(
            [list(map(str, source.columns)), *source.fillna("").astype(str).to_numpy().tolist()], what
        )
    else:
        names = [text.tidy(str(name)) for name in source if not pd.isna(name)]
    names = list(dict.fromkeys(filter(None, names)))
    if not names:
        raise ValueError(f"the {what} is empty")
    report_dates(names, what)
    return names


def _names_in_file(path: FilePath, what: str) -> list[str]:
    text.first_lines(path)
    with text.open_text(path) as stream:
        lines = [
            line for line in stream.read().splitlines() if line.strip() and not line.startswith(("#", "sep="))
        ]
    delimiter = text.find_delimiter(lines)
    rows = [[text.tidy(cell) for cell in text.split(line, delimiter)] for line in lines]
    return _names_in_rows([row for row in rows if any(row)], f"{what} {path}")


def _names_in_rows(rows: list[list[str]], what: str) -> list[str]:
    for number, row in enumerate(rows[:10]):
        keys = [column_key(cell) for cell in row]
        header = next((key for key in _NAME_HEADERS.split() if key in keys), None)
        if header and number + 1 < len(rows):
            below = rows[number + 1 :]
            row_names = all(len(cells) == len(row) + 1 and cells[-1] for cells in below)
            place = keys.index(header) + row_names
            return [cells[place] for cells in below if len(cells) > place]
    named = [[cell for cell in row if cell and not cell.isdigit()] for row in rows]  # without row numbers
    while len(named) > 1 and " " in "".join(named[0]):  # a title
        del named[0]
    if len(named) > 1 and max(map(len, named)) > 1:
        raise ValueError(f"the {what} has several columns: head the one with the names 'tf' or 'gene'")
    return [name for row in named for name in row]

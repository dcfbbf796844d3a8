"""Tables, from a DataFrame or from a file as people save it."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from . import text
from .names import examples, report_dates
from .number_text import parse_numbers
from .text import FilePath, column_key

Table: TypeAlias = pd.DataFrame | FilePath

_GENE_COLUMNS = {"gene", "tf", "source", "target"}


def read_table(
    source: Table,
    columns: Mapping[str, type],
    *,
    optional: Mapping[str, type] | None = None,
    aliases: Mapping[str, Sequence[str]] | None = None,
    headerless: Sequence[str] | None = None,
    what: str = "table",
) -> pd.DataFrame:
    """Read the named columns of a table.

    A file may have any usual delimiter, a byte-order mark, quotes, decimal commas, empty rows and a
    title above its header. Columns are found in any letter case.

    Parameters
    ----------
    columns, optional
        Each column's name and type: ``str``, ``pd.Categorical``, ``int`` or ``float``. Only optional ones
        may be absent or have blanks, which become "" or NaN.
    aliases
        Other names of a column, best first.
    headerless
        The first columns of a file without a header, such as BED. By default a header is required.
    what
        The table's name in messages.
    """
    kinds = {**columns, **(optional or {})}
    spellings = {name: [column_key(s) for s in (name, *(aliases or {}).get(name, ()))] for name in kinds}
    if isinstance(source, pd.DataFrame):
        cells, delimiter = _from_frame(source, spellings, list(columns), what), ""
        where = f"the {what}, row"
    elif isinstance(source, str | PathLike):
        cells, delimiter = _from_file(source, spellings, list(columns), headerless, what)
        where = f"{source}, line"
    else:
        raise TypeError(f"the {what} must be a DataFrame or a path, not {type(source).__name__}")
    if cells.empty:
        raise ValueError(f"the {what} has no rows")
    table = pd.DataFrame(
        {name: _convert(cells[name], kinds[name], name in columns, delimiter, where) for name in cells}
    )
    for name in _GENE_COLUMNS.intersection(table):
        report_dates(table[name].unique(), what)
    return table


def _find_columns(header: Iterable[object], spellings: Mapping[str, list[str]]) -> dict[str, list[int]]:
    keys = [column_key(cell) for cell in header]
    best = {name: next((s for s in choices if s in keys), None) for name, choices in spellings.items()}
    return {name: [i for i, key in enumerate(keys) if key == s] for name, s in best.items() if s is not None}


def _pick(cells: pd.DataFrame, places: Mapping[str, list[int]], what: str) -> pd.DataFrame:
    for name, (first, *others) in places.items():
        if any(cells.iloc[:, first].tolist() != cells.iloc[:, other].tolist() for other in others):
            raise ValueError(f"the {what} has several columns named '{name}': keep one")
    return cells.iloc[:, [found[0] for found in places.values()]].set_axis(list(places), axis=1)


def _missing(what: str, required: Sequence[str], seen: str) -> ValueError:
    return ValueError(f"the {what} needs the columns {', '.join(required)}; it has: {seen}")


def _from_frame(
    frame: pd.DataFrame, spellings: Mapping[str, list[str]], required: list[str], what: str
) -> pd.DataFrame:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    places = _find_columns(frame.columns, spellings)
    if not places.keys() >= set(required):
        raise _missing(what, required, examples(frame.columns, 12))
    return _pick(frame, places, what)


def _from_file(
    path: FilePath,
    spellings: Mapping[str, list[str]],
    required: list[str],
    headerless: Sequence[str] | None,
    what: str,
) -> tuple[pd.DataFrame, str]:
    lines = text.first_lines(path)
    likely = text.find_delimiter(lines)
    for delimiter in dict.fromkeys([likely, *text.DELIMITERS]):
        for number, line in enumerate(lines):
            header = text.split(line, delimiter)
            places = _find_columns(header, spellings)
            if places.keys() >= set(required):
                return _pick(text.read_below(path, lines, delimiter, number), places, what), delimiter
    if headerless is None:
        first = next(line for line in lines if line.strip())
        raise _missing(f"{what} {path}", required, first[:200])
    rows = [text.split(line, likely) for line in lines]
    data = [
        n
        for n, row in enumerate(rows)
        if sum(map(bool, row)) >= len(required) and not row[0].startswith(("#", "track"))
    ]
    if not data:
        raise _missing(f"{what} {path}", required, lines[0][:200])
    cells = text.read_cells(path, likely, data[0], max(len(rows[n]) for n in data))
    return _pick(
        cells, {name: [i] for i, name in enumerate(headerless[: cells.shape[1]]) if name in spellings}, what
    ), likely


def _convert(column: pd.Series, kind: type, required: bool, delimiter: str, where: str) -> Any:
    values: Any
    is_text = kind in (str, pd.Categorical)
    if not is_text and pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        blank = np.isnan(values)
        bad = ~blank & (np.isinf(values) | ((kind is int) & (values != np.rint(values))))
    else:
        codes, distinct = text.tidy_column(column)
        texts = pd.Series(distinct, dtype=object)
        blank = texts.isin([""] if is_text else ["", "NA", "NaN", "nan", "."]).to_numpy()[codes]
        if is_text:
            values = distinct[codes] if kind is str else text.categorical(codes, distinct)
            bad = np.zeros(len(column), dtype=bool)
        else:
            values = parse_numbers(texts, whole=kind is int, delimiter=delimiter)[codes]
            bad = ~blank & ~np.isfinite(values)
    if required and blank.any():
        raise ValueError(
            f"{where} {column.index[blank.argmax()]}: '{column.name}' is empty; fill it in or remove the row"
        )
    if bad.any():
        raise ValueError(
            f"{where} {column.index[bad.argmax()]}: '{column.name}' is '{column.iloc[bad.argmax()]}', "
            f"which is not clearly a {'whole ' if kind is int else ''}number; "
            "write all its digits, without thousands separators"
        )
    return values.astype(np.int64) if kind is int and not blank.any() else values

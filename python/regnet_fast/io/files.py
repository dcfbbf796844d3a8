"""Writing files whole or not at all, with users' text kept as text."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from ..kernels._checks import native
from ..kernels._core import TableText
from .text import FilePath

# In an output folder: the saved result, and what `run` knows of the stage that made it.
RESULT, STAGE_RECORD = "result.regnet", "stage.json"

_VALUES_AT_ONCE = 1 << 19
_FORMULA = re.compile(r"\s*[=+\-@](?![\d.]*$)")
_NEEDS_QUOTES = re.compile(r'[\t\n\r"]')


@contextmanager
def whole_file(path: FilePath) -> Iterator[Path]:
    """A temporary path that replaces ``path`` once the block has ended without an error."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{secrets.token_hex(4)}{path.suffix}")
    try:
        yield partial
        with partial.open("ab") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def safe_name(label: object) -> str:
    """A file name for a label. A label that has to change gains a hash, so that names stay distinct."""
    label = str(label)
    name = re.sub(r"[^A-Za-z0-9_+-]", "_", label).lstrip("-")[:80]
    return name if name and name == label else f"{name}-{hashlib.sha256(label.encode()).hexdigest()[:6]}"


def write_table(
    frame: pd.DataFrame,
    path: FilePath,
    index: bool = False,
    *,
    header: bool = True,
    for_spreadsheet: bool = True,
) -> None:
    """Write a TSV file, with 7 significant digits.

    Text that a spreadsheet would run as a formula gains a leading apostrophe, which this library's
    readers remove. ``for_spreadsheet=False`` leaves it off, for files that other programs read.
    """
    frame = frame.reset_index(allow_duplicates=True) if index else frame
    columns = [_printable(frame.iloc[:, i], for_spreadsheet) for i in range(frame.shape[1])]
    text = TableText([texts for _, texts in columns])
    step = max(1, _VALUES_AT_ONCE // max(1, len(columns)))
    with whole_file(path) as partial, partial.open("wb") as stream:
        if header:
            stream.write(
                ("\t".join(_as_text(name, for_spreadsheet) for name in frame.columns) + "\n").encode()
            )
        for start in range(0, len(frame), step):
            parts = [values[start : start + step] for values, _ in columns]
            widened = [native(part, np.float64 if part.dtype.kind == "f" else np.int64) for part in parts]
            stream.write(text.rows(widened, min(step, len(frame) - start)))


def _printable(column: pd.Series, for_spreadsheet: bool) -> tuple[np.ndarray, list[str] | None]:
    """Numbers, or places in a list of texts."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf" and column.dtype != np.uint64:
        return column.to_numpy(), None
    codes, distinct = pd.factorize(column)
    return codes + 1, ["", *(_as_text(value, for_spreadsheet) for value in distinct.tolist())]


def _as_text(value: object, for_spreadsheet: bool) -> str:
    cell = str(value)
    if for_spreadsheet and _FORMULA.match(cell):
        cell = "'" + cell
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell

"""Numbers as spreadsheets write them: with decimal commas, thousands separators, or rounded."""

import re

import numpy as np
import pandas as pd

_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{mark}\d{{3}})+"
_SCIENTIFIC = re.compile(r"\d\.(\d+)E\+(\d+)")


def parse_numbers(texts: pd.Series, *, whole: bool, delimiter: str) -> np.ndarray:
    """Numbers with a decimal point or comma. What is blank, ambiguous or no number becomes NaN."""
    plain = pd.to_numeric(texts, errors="coerce").to_numpy(dtype=float)
    if whole and (plain == np.rint(plain)).all() and not _rounded_by_spreadsheet(texts).any():
        return plain
    if not whole and delimiter != ";" and not np.isnan(plain).any():
        return plain
    texts = texts.str.replace("\u2212", "-").str.replace(r"(?<=\d)[\s'\u2019](?=\d{3})", "", regex=True)
    texts = _without_groups(texts) if whole else _with_decimal_point(texts, delimiter)
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(dtype=float)
    if whole:
        return np.where((numbers == np.rint(numbers)) & ~_rounded_by_spreadsheet(texts), numbers, np.nan)
    return numbers


def _grouped(texts: pd.Series, mark: str) -> pd.Series:
    return texts.str.fullmatch(_GROUPED.format(mark=re.escape(mark)))


def _without_groups(texts: pd.Series) -> pd.Series:
    """Among whole numbers, 1,234 and 1.234 can only be thousands."""
    grouped = _grouped(texts, ",") | _grouped(texts, ".")
    if (grouped & ~texts.str.fullmatch(r"[-+]?\d+[.,]000")).any():
        texts = texts.mask(grouped, texts.str.replace(r"[.,]", "", regex=True))
    return texts.str.replace(",", ".")


def _with_decimal_point(texts: pd.Series, delimiter: str) -> pd.Series:
    """A mark is the decimal mark if some value, such as 0,5, cannot be read as thousands."""
    has = {mark: texts.str.contains(mark, regex=False) for mark in ",."}
    decimal = {mark: (has[mark] & ~_grouped(texts, mark)).any() for mark in ",."}
    for mark, group in (",.", ".,"):
        with_groups = texts.str.fullmatch(_GROUPED.format(mark=re.escape(group)) + rf"\{mark}\d+")
        if decimal[mark] and with_groups.equals(has[group]):
            return texts.str.replace(group, "").str.replace(mark, ".")
    unclear = has[","] | (has["."] & (delimiter == ";") & ~decimal["."])
    return texts.mask(unclear, "")


def _rounded_by_spreadsheet(texts: pd.Series) -> np.ndarray:
    """1.23E+08, which has lost its last digits."""
    matches = (_SCIENTIFIC.fullmatch(text) if "E+" in text else None for text in texts.tolist())
    return np.array([found is not None and len(found[1]) < int(found[2]) for found in matches], dtype=bool)

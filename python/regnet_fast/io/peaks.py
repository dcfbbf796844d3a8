"""Peak names, such as ``chr1:100-200``, ``chr1-100-200`` and ``chrUn_KI270742v1_100_200``."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .names import examples

_MOST_DIGITS = 12


def try_parse_peaks(names: Iterable[str]) -> pd.DataFrame:
    """As :func:`parse_peaks`, but a name that is no interval gets an empty ``chrom``."""
    index = pd.Index(names)
    texts = [*map(str, index.tolist())]
    # One byte a character. Reading all names at once is five times faster than a pattern for each.
    joined = np.frombuffer("".join(["  ", *texts]).encode("ascii", "replace"), dtype=np.uint8)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    ends = 2 + np.cumsum(lengths)
    non_digits = np.flatnonzero((joined < ord("0")) | (joined > ord("9")))
    first, second = non_digits[np.searchsorted(non_digits, ends) - np.array([[2], [1]])]
    start, end = _numbers(joined, first + 1, second), _numbers(joined, second + 1, ends)
    separated = np.isin(joined[first], list(b":_-")) & np.isin(joined[second], list(b"_-"))
    contig_length = first - (ends - lengths)
    valid = separated & (contig_length > 0) & (start >= 0) & (end >= 0)
    chrom = [text[:n] for text, n in zip(texts, (contig_length * valid).tolist(), strict=True)]
    return pd.DataFrame({"chrom": chrom, "start": start * valid, "end": end * valid}, index=index)


def _numbers(text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The values of runs of digits, or -1 for a run that is empty or too long."""
    values, lengths = np.zeros(len(starts), dtype=np.int64), ends - starts
    for back in range(min(lengths.max(initial=0), _MOST_DIGITS), 0, -1):
        values = 10 * values + (text.take(ends - back, mode="clip") - ord("0")) * (lengths >= back)
    return np.where((lengths > 0) & (lengths <= _MOST_DIGITS), values, -1)


def parse_peaks(names: Iterable[str]) -> pd.DataFrame:
    """Split names such as ``chr1:1-2``, ``chr1-1-2`` or ``chrUn_KI270742v1_1_2``, from the right.

    Returns
    -------
    ``chrom, start, end``, indexed by name.
    """
    peaks = try_parse_peaks(names)
    if peaks.empty:
        raise ValueError("There are no peaks.")
    bad = peaks.index[peaks["end"] <= peaks["start"]]
    if len(bad):
        raise ValueError(
            f"{len(bad):,} of {len(peaks):,} peak names are not intervals, such as {examples(bad)}. "
            "Name peaks as chr1:100-200, chr1-100-200 or chr1_100_200, with the start below the end."
        )
    return peaks


def respell_peaks(names: pd.Series, separator: str) -> np.ndarray:
    """The names with ``separator`` between contig, start and end. What is no interval stays as it is."""
    codes, distinct = pd.factorize(names, use_na_sentinel=False)
    spelled = [
        f"{chrom}{separator}{start}{separator}{end}" if chrom else name
        for name, chrom, start, end in try_parse_peaks(distinct).itertuples()
    ]
    return np.array(spelled, dtype=object)[codes]

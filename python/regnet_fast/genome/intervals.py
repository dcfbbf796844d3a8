"""Contig spellings and overlaps. Coordinates are 0-based and half-open."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..io import LeftOut, examples, parse_peaks, try_parse_peaks

_CONTIG_STRIDE = 1 << 41  # longer than any coordinate, with room for a window around it


def match_contigs(names: Iterable[str], known: Iterable[str]) -> np.ndarray:
    """The position of each name among the distinct ``known`` contigs, or -1.

    An exact match wins. Otherwise ``1``, ``chr1`` and ``Chr1`` are one contig, as are ``MT`` and ``chrM``,
    and ``chrUn_KI270742v1`` and ``KI270742.1``, unless two known contigs would fit.
    """
    exact = {str(name): position for position, name in enumerate(known)}
    loose: dict[str, int] = {}
    for name, position in exact.items():
        key = _contig_key(name)
        loose[key] = -1 if key in loose else position
    codes, distinct = pd.factorize(pd.Index(names))
    found = [exact.get(name, loose.get(_contig_key(name), -1)) for name in map(str, distinct)]
    return np.array([*found, -1])[codes]


def _contig_key(name: str) -> str:
    key = name.strip().lower().removeprefix("chr")
    if scaffold := re.fullmatch(r"[^_]+_([a-z]+\d+)v(\d+)(_random|_alt|_fix)?", key):
        return f"{scaffold[1]}.{scaffold[2]}"
    return "m" if key == "mt" else key


def on_one_axis(peaks: pd.DataFrame, others: pd.DataFrame, what: str) -> tuple[np.ndarray, np.ndarray]:
    """Starts and ends (2 x n) of both tables, with the contigs laid far apart along one line.

    ``others`` on a contig without peaks get negative coordinates.
    """
    codes, contigs = pd.factorize(peaks["chrom"])
    other_codes = match_contigs(others["chrom"], contigs)
    if (other_codes < 0).all():
        raise ValueError(
            f"The peaks and the {what} have no contig in common: the peaks are on {examples(contigs)}, "
            f"the {what} on {examples(others['chrom'].unique())}. Use files of one genome build."
        )

    def place(frame: pd.DataFrame, contig: np.ndarray) -> np.ndarray:
        return frame[["start", "end"]].to_numpy(np.int64).T + contig.astype(np.int64) * _CONTIG_STRIDE

    return place(peaks, codes), place(others, other_codes)


def overlaps(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions of the overlapping pairs of two sets of intervals on one axis, in no stated order."""
    first_order, second_order = np.argsort(first[0]), np.argsort(second[0])
    first, second = first[:, first_order], second[:, second_order]
    # Of two overlapping intervals, one starts within the other; a shared start is counted once.
    first_outer, second_inner = _starting_within(first[0], first[1], second[0])
    second_outer, first_inner = _starting_within(second[0] + 1, second[1], first[0])
    return first_order[np.r_[first_outer, first_inner]], second_order[np.r_[second_inner, second_outer]]


def _starting_within(low: np.ndarray, high: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a range and one of the sorted ``starts`` within it."""
    first = np.searchsorted(starts, low)
    counts = np.maximum(np.searchsorted(starts, high) - first, 0)
    inner = np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)
    return np.repeat(np.arange(len(low)), counts), inner


def overlap_peaks(
    peaks: Iterable[str], intervals: pd.DataFrame, *, what: str = "intervals", left_out: LeftOut | None = None
) -> pd.DataFrame:
    """Pair peaks with the rows of a ``chrom, start, end`` table that share a base with them.

    Returns
    -------
    ``peak, interval``: integer positions, sorted.
    """
    peak_spans, spans = on_one_axis(parse_peaks(peaks), intervals, what)
    peak, interval = overlaps(peak_spans, spans)
    if left_out is not None:
        left_out.add(what, "on a contig without peaks", int((spans[0] < 0).sum()))
    peak, interval = np.divmod(np.sort(peak * len(intervals) + interval), len(intervals))
    return pd.DataFrame({"peak": peak, "interval": interval})


def locate_peaks(names: Iterable[str], peaks: pd.Index) -> np.ndarray:
    """The position of each name among ``peaks``, in whichever way either is spelled, or -1."""
    codes, distinct = pd.factorize(pd.Index(names))
    found = peaks.get_indexer(distinct)
    if (found < 0).any():
        known, other = try_parse_peaks(peaks), try_parse_peaks(distinct[found < 0])
        known["chrom"], contigs = pd.factorize(known["chrom"])
        other["chrom"] = match_contigs(other["chrom"], contigs)
        known = known.assign(position=np.arange(len(known)))[known["end"] > 0].drop_duplicates(list(other))
        found[found < 0] = other.merge(known, how="left")["position"].fillna(-1)
    return np.append(found, -1)[codes]

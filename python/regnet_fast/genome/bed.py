"""BED and BEDPE files, which have no header row, and the checks on their intervals."""

import re
from collections.abc import Sequence
from os import PathLike

import pandas as pd

from ..io import Table
from ..io.text import first_lines

INTERVAL_ALIASES = {
    "chrom": ["chr", "chromosome", "seqnames", "seqname", "contig", "#chrom", "#chr"],
    "start": ["chromstart"],
    "end": ["chromend", "stop"],
}
_BED_LINE = re.compile(r"[^\s,;]+[ \t]+\d+[ \t]+\d+(\s|$)")


def read_if_bed(source: Table, names: Sequence[str]) -> Table:
    """The leading columns of a BED or BEDPE file under ``names``; any other table is passed on unread."""
    if not isinstance(source, str | PathLike):
        return source
    head = first_lines(source)
    preamble = ("#", "track", "browser")
    skipped = next((i for i, line in enumerate(head) if line.strip() and not line.startswith(preamble)), None)
    if skipped is None or not _BED_LINE.match(head[skipped]):
        return source
    tabs = "\t" in head[skipped]
    names = names[: len(head[skipped].split("\t" if tabs else None))]
    return pd.read_csv(
        source,
        sep="\t" if tabs else r"\s+",
        skiprows=skipped,
        names=names,
        usecols=range(len(names)),
        dtype={name: str for name in names if not name.startswith(("start", "end"))},
        keep_default_na=False,
        encoding="utf-8-sig",
    )


def check_intervals(table: pd.DataFrame, what: str, side: str = "") -> pd.DataFrame:
    """The ``chrom, start, end`` of a table (or one ``side`` of a BEDPE table), if they are intervals."""
    intervals = table[[f"chrom{side}", f"start{side}", f"end{side}"]].set_axis(
        ["chrom", "start", "end"], axis=1
    )
    bad = intervals[~((intervals["start"] >= 0) & (intervals["start"] < intervals["end"]))]
    if len(bad):
        chrom, start, end = bad.iloc[0]
        raise ValueError(
            f"{len(bad):,} rows of the {what} are not intervals, such as {chrom} {start} {end}: "
            "a start must be 0 or more, and below its end."
        )
    return intervals

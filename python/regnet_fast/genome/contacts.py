"""Chromatin contacts, as pairs of peaks."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import sparse

from ..io import LeftOut, Table, read_table
from ..runtime import require_memory
from .bed import check_intervals, read_if_bed
from .intervals import locate_peaks, overlap_peaks

_BEDPE = {"chrom1": str, "start1": int, "end1": int, "chrom2": str, "start2": int, "end2": int}
_NAMED = {"peak1": str, "peak2": str}
_ALIASES = {  # Juicer's names, among others. Either kind of first column marks the header.
    "chrom1": ["chr1", "peak1", "source"],
    "start1": ["x1"],
    "end1": ["x2"],
    "chrom2": ["chr2"],
    "start2": ["y1"],
    "end2": ["y2"],
    "peak1": ["source"],
    "peak2": ["target"],
}


def contact_pairs(contacts: Table, peaks: Iterable[str], *, left_out: LeftOut | None = None) -> pd.DataFrame:
    """Pair every peak on one anchor of a contact with every peak on the other.

    Parameters
    ----------
    contacts
        A BEDPE file, or a table with ``chrom1, start1, end1, chrom2, start2, end2`` or with ``peak1, peak2``.

    Returns
    -------
    ``peak1, peak2``: distinct pairs of integer positions, with the lower first, sorted.
    """
    names = pd.Index(peaks)
    source = read_if_bed(contacts, list(_BEDPE))
    table = read_table(
        source, columns={"chrom1": str}, optional=_BEDPE | _NAMED, aliases=_ALIASES, what="contact table"
    )
    first, second = (_anchors(table, side, names) for side in "12")
    n_pairs = np.diff(first.indptr).astype(np.int64) * np.diff(second.indptr)
    require_memory(48 * n_pairs.sum(), "Pairing the contacts' peaks", "give contacts with narrower anchors")
    joined = first.T @ second
    pairs = sparse.csr_array(sparse.triu(joined + joined.T, k=1)).tocoo()
    if not pairs.nnz:
        raise ValueError(
            f"None of the {len(table):,} contacts joins two of the {len(names):,} peaks: "
            "are they of one genome build?"
        )
    if left_out is not None:
        left_out.add("contacts", "no peak on an anchor", int((n_pairs == 0).sum()))
    return pd.DataFrame({"peak1": pairs.row, "peak2": pairs.col}, dtype=np.int64)


def _anchors(table: pd.DataFrame, side: str, peaks: pd.Index) -> sparse.csr_array:
    """Contact x peak: the peaks on one side."""
    if set(_BEDPE) <= set(table):
        peak, contact = (
            overlap_peaks(peaks, check_intervals(table, "contacts", side), what="contacts").to_numpy().T
        )
    elif set(_NAMED) <= set(table):
        found = locate_peaks(table[f"peak{side}"], peaks)
        peak, contact = found[found >= 0], np.flatnonzero(found >= 0)
    else:
        raise ValueError(f"The contact table needs the columns {', '.join(_BEDPE)}, or peak1 and peak2.")
    return sparse.csr_array((np.ones(len(peak), dtype=bool), (contact, peak)), shape=(len(table), len(peaks)))

"""Links between peaks and the genes near them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..io import LeftOut, Modality, Table, parse_peaks
from .intervals import on_one_axis, overlaps
from .tss import around, read_tss, starts_of_genes

_LONGEST_WINDOW = 10**9
_PROMOTER = 250
_CONTROL_SHIFTS = (-20_000, -10_000, 10_000, 20_000)
_WHOLE_ANNOTATION = 5_000


def link_peaks(
    peaks: Iterable[str],
    genes: Iterable[str] | Modality,
    tss: Table,
    *,
    window: int,
    left_out: LeftOut | None = None,
) -> pd.DataFrame:
    """Link each gene to the peaks within ``window`` bases of its TSS.

    Parameters
    ----------
    peaks, genes
        Names. Genes are symbols, or the ids of the TSS table's ``gene_id``. The RNA of an opened data
        set is looked up by both.
    tss
        What :func:`read_tss` reads.
    left_out
        Records the genes without a link, which are logged in any case, and the peaks without one.

    Returns
    -------
    ``peak, gene`` (integer positions) and ``distance``, from the gene's nearest TSS to the peak's nearest
    base, sorted by gene and then by peak.
    """
    if not 0 <= window <= _LONGEST_WINDOW:
        raise ValueError(f"window must be from 0 to {_LONGEST_WINDOW:,} bases, not {window!r}.")
    record = LeftOut() if left_out is None else left_out
    intervals, table = parse_peaks(peaks), read_tss(tss)
    names = genes.features if isinstance(genes, Modality) else pd.Index(genes)
    starts = starts_of_genes(table, genes if isinstance(genes, Modality) else names, record)
    if table.attrs["check_build"]:
        _check_build(intervals, table)
    peak_spans, (position, _) = on_one_axis(intervals, around(starts, 0, 0), "genes")
    peak, start = overlaps(peak_spans, position + np.array([[-int(window)], [int(window) + 1]]))
    if not len(peak):
        raise ValueError(
            f"No peak lies within {window:,} bases of a gene's TSS: the peaks and the TSS table are probably "
            "of different genome builds, or the window is too small."
        )
    links = _nearest(peak, start, peak_spans, position, starts["gene"].to_numpy())
    linked = starts["gene"][np.bincount(start, minlength=len(starts)) > 0]
    record.add("genes", f"no peak within {window:,} bases", names[np.setdiff1d(starts["gene"], linked)])
    if left_out is not None:
        unlinked = len(intervals) - np.count_nonzero(np.bincount(peak))
        left_out.add("peaks", f"no gene within {window:,} bases", int(unlinked))
    return links


def _nearest(
    peak: np.ndarray, start: np.ndarray, spans: np.ndarray, position: np.ndarray, gene: np.ndarray
) -> pd.DataFrame:
    """The links of pairs of a peak and a TSS. ``gene``, for each TSS, is ascending."""
    bits = int(peak.max()).bit_length()
    key = np.sort(start << bits | peak)
    start, peak = key >> bits, key & (1 << bits) - 1
    tss = position[start]
    distance = np.maximum(spans[0][peak] - tss, tss - (spans[1] - 1)[peak]).clip(min=0)
    links = pd.DataFrame({"peak": peak, "gene": gene[start], "distance": distance}, copy=False)
    if np.diff(gene).all():
        return links
    return links.groupby(["gene", "peak"], as_index=False).min()[list(links)]


def _check_build(peaks: pd.DataFrame, tss: pd.DataFrame) -> None:
    """Refuse a whole-genome annotation whose TSSs lie in peaks about as often as places near them do.

    Another build still puts genes near most peaks, so empty links would not reveal it. On real data the
    ratio was 7 to 22 for the right build and 0.9 to 1.9 for another. Peak sets without promoters pass below.
    """
    if len(tss) < _WHOLE_ANNOTATION:
        return
    peak_spans, promoters = on_one_axis(peaks, around(tss, _PROMOTER, _PROMOTER), "TSS table")
    # With starts and ends sorted apart, the peaks over a place are those begun less those ended.
    (starts, ends), (low, high) = np.sort(peak_spans), np.sort(promoters)
    at_tss, *shifted = (
        np.count_nonzero(np.searchsorted(starts, high + by) > np.searchsorted(ends, low + by, side="right"))
        for by in (0, *_CONTROL_SHIFTS)
    )
    nearby = float(np.mean(shifted))
    if 20 <= nearby <= len(tss) / 4 and nearby / 2 <= at_tss < 3 * nearby:
        raise ValueError(
            f"The peaks and the TSS table are probably of different genome builds: {at_tss:,} TSSs lie in a "
            f"peak, and so do {nearby:,.0f} places 10 to 20 kb away, though promoters are open far more "
            "often. Use the annotation of the peaks' build, or pass tss=rf.genome.read_tss(..., "
            "check_build=False) (--no-check-build)."
        )

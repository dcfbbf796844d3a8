"""Binding sites as users bring them: a table of peaks, or ChIP-seq intervals."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..io import LeftOut, Table, examples, parse_peaks, read_table
from .bed import INTERVAL_ALIASES, check_intervals, read_if_bed
from .intervals import on_one_axis, overlaps
from .tss import around, read_tss

Sites: TypeAlias = Table | Mapping[str, Table]

_INTERVAL = {"chrom": str, "start": int, "end": int}
_ALIASES = INTERVAL_ALIASES | {
    "tf": ["source", "factor", "transcription factor", "regulator", "name"],
    "peak": ["cre", "region", "peak_id"],
    "score": ["weight"],
}


def read_sites(source: Sites) -> pd.DataFrame:
    """Read ``tf, score``, with either ``peak`` or ``chrom, start, end``.

    A BED file's fourth column is the TF, and its scores are ignored. A mapping gives a BED file for each TF.
    """
    if isinstance(source, Mapping):
        if not source:
            raise ValueError("The binding is an empty mapping: give a BED file for each TF.")
        source = pd.concat([_intervals_of(str(tf), table) for tf, table in source.items()], ignore_index=True)
    table = read_if_bed(source, [*_INTERVAL, "tf"])
    if isinstance(table, pd.DataFrame) and table is not source:
        table["tf"] = table.get("tf", ".")
        table["tf"] = table["tf"].str.replace(r"(?<!:):(?!:).*", "", regex=True)  # ReMap writes TF:cell types
    optional = {"peak": str, **_INTERVAL, "score": float}
    sites = read_table(table, columns={"tf": str}, optional=optional, aliases=_ALIASES, what="binding table")
    if "peak" in sites and (blank := sites["tf"][sites["peak"] == ""]).size:
        raise ValueError(f"{len(blank):,} rows of the binding table have no peak, as for {blank.iloc[0]}.")
    if "peak" not in sites:
        if not set(_INTERVAL) <= set(sites):
            raise ValueError("The binding table needs the columns tf and peak, or tf, chrom, start and end.")
        check_intervals(sites, "binding table")
        _check_factors(sites["tf"].unique(), len(sites))
    if "score" not in sites:
        return sites.assign(score=1.0)
    bad = sites[~sites["score"].between(0, np.finfo(np.float32).max)]
    if len(bad):
        raise ValueError(
            f"{len(bad):,} binding scores are missing, negative or infinite, such as {bad['score'].iloc[0]} "
            f"for {bad['tf'].iloc[0]}. A score is the strength of the evidence: 0 or more."
        )
    return sites


def _intervals_of(tf: str, source: Table) -> pd.DataFrame:
    table = read_if_bed(source, list(_INTERVAL))
    return read_table(table, columns=_INTERVAL, aliases=INTERVAL_ALIASES, what=f"intervals of {tf}").assign(
        tf=tf
    )


def _check_factors(names: np.ndarray, n_sites: int) -> None:
    """A peak caller numbers its intervals, or leaves them unnamed."""
    if list(names) == ["."] or 100 < n_sites == len(names):
        raise ValueError(
            f"The intervals' names (a BED file's fourth column) must be TFs, but are {examples(names)}. "
            "For one file a TF, pass a mapping: {'GATA1': 'gata1.bed', ...}."
        )


def bound_promoters(
    intervals: Sites, tss: Table, *, upstream: int = 5000, left_out: LeftOut | None = None
) -> pd.DataFrame:
    """The genes that have a TF's interval at their TSS or within ``upstream`` bases before it.

    Parameters
    ----------
    intervals
        ChIP-seq intervals, or a table with ``tf, peak``, as for :func:`resolve_binding`.
    tss
        What :func:`read_tss` reads. A gene without a strand is left out.

    Returns
    -------
    ``tf, gene``: distinct pairs of names.
    """
    if upstream < 0:
        raise ValueError(f"upstream must be 0 or more bases, not {upstream}.")
    sites, table = read_sites(intervals), read_tss(tss)
    stranded = table[table["strand"] != "."]
    if stranded.empty:
        raise ValueError(
            "The TSS table gives no strand, so upstream is unknown: add a strand column of + and -."
        )
    if left_out is not None:
        left_out.add("genes", "no strand in the TSS table", table["gene"][table["strand"] == "."].unique())
    forward = (stranded["strand"] == "+").to_numpy()
    promoters = around(stranded, upstream * forward, upstream * ~forward)
    if "peak" in sites:
        peak, names = pd.factorize(sites["peak"])
        sites = parse_peaks(names).iloc[peak].assign(tf=sites["tf"].to_numpy())
    site, promoter = overlaps(*on_one_axis(sites, promoters, "TSS table"))
    if not len(site):
        raise ValueError(
            f"No interval lies within {upstream:,} bases before a TSS: are they of one genome build?"
        )
    (tf, tfs), (gene, genes) = (pd.factorize(names, sort=True) for names in (sites["tf"], stranded["gene"]))
    tf, gene = np.divmod(np.sort(pd.unique(tf[site] * len(genes) + gene[promoter])), len(genes))
    return pd.DataFrame({"tf": tfs[tf], "gene": genes[gene]})

"""Every form of the ``binding`` argument, turned into a :class:`Binding`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..io import LeftOut, examples, find_names, read_names
from ..runtime import Workers
from .binding import Binding, merge_spellings, strongest
from .correlation import CORRELATION_FLOOR, correlation_scores
from .intervals import locate_peaks, overlap_peaks
from .sites import Sites, read_sites

Profiles = Callable[[], tuple[Iterable[str], np.ndarray, np.ndarray]]

_CHOICES = (
    "Give a table with tf, peak and an optional score; ChIP-seq intervals (chrom, start, end, tf); the "
    "result of "
    'rf.genome.scan_motifs (--genome on the command line); or "correlation", which uses no sequence evidence.'
)
_SOURCES = {"motifs": "motifs", "table": "binding table", "intervals": "binding intervals"}


def resolve_binding(
    binding: Binding | Sites | None,
    *,
    peaks: Iterable[str],
    tfs: Iterable[str] | str | Path | None = None,
    profiles: Profiles | None = None,
    left_out: LeftOut | None = None,
    n_threads: int | None = None,
) -> Binding:
    """Align evidence of binding with the peaks of a data set.

    Parameters
    ----------
    binding
        One of:

        - a table or file with ``tf, peak`` and an optional ``score``, of which a pair keeps the largest;
        - intervals, which bind the peaks that they overlap: a table with ``chrom, start, end, tf``, a BED
          file with the TF in its fourth column, or a mapping from each TF to a BED file;
        - a :class:`Binding`, such as :func:`scan_motifs` returns;
        - ``"correlation"``.
    peaks
        The peaks' names. They are the columns of the result, in this order.
    tfs
        Names or a file. Only these TFs are kept, in this spelling. None keeps all that have a site.
    profiles
        Called only for ``"correlation"``: returns TF names, metacell x TF expression and metacell x peak
        accessibility.
    """
    names, left_out = pd.Index(peaks), LeftOut() if left_out is None else left_out
    if not names.is_unique:
        raise ValueError(f"Peak names must be distinct, but {examples(names[names.duplicated()])} repeat.")
    if isinstance(binding, str) and binding == "correlation":
        return _with_sites(_from_correlation(profiles, names, n_threads), left_out)
    found = align_binding(binding, names, left_out)
    return _with_sites(found if tfs is None else keep_tfs(found, tfs, left_out), left_out)


def align_binding(binding: Binding | Sites | None, peaks: pd.Index, left_out: LeftOut) -> Binding:
    """All factors of the evidence, on these distinct peaks."""
    if isinstance(binding, Binding):
        return _on_peaks(binding, peaks, left_out)
    _check_source(binding)
    return _from_sites(read_sites(binding), peaks, left_out)


def _check_source(binding: object) -> None:
    if binding is None:
        raise ValueError(f"ATAC data needs evidence of which TF binds which peak (binding). {_CHOICES}")
    if isinstance(binding, str | Path) and not Path(binding).exists():
        raise FileNotFoundError(f"The binding file {str(binding)!r} does not exist. {_CHOICES}")
    if not isinstance(binding, str | Path | pd.DataFrame | Mapping):
        raise ValueError(f"binding cannot be a {type(binding).__name__}. {_CHOICES}")


def _on_peaks(binding: Binding, peaks: pd.Index, left_out: LeftOut) -> Binding:
    if binding.peaks.equals(peaks):
        return binding
    positions = locate_peaks(peaks, binding.peaks)
    _check_shared(positions, binding.peaks, peaks)
    left_out.add("peaks", "not among those of the binding", peaks[positions < 0])
    return binding.take_peaks(positions, peaks)


def _check_shared(positions: np.ndarray, theirs: Iterable[str], peaks: pd.Index) -> None:
    if (positions < 0).all():
        raise ValueError(
            f"The binding names none of the data's peaks: it has {examples(theirs)}, and the data "
            f"{examples(peaks)}. If it is of the same genome build, give it as chrom, start, end, tf, which "
            "is matched by overlap."
        )


def _from_sites(sites: pd.DataFrame, peaks: pd.Index, left_out: LeftOut) -> Binding:
    if "peak" in sites:
        kind, positions = "table", locate_peaks(sites["peak"], peaks)
        _check_shared(positions, sites["peak"], peaks)
        peak, site = positions[positions >= 0], np.flatnonzero(positions >= 0)
    else:
        kind, (peak, site) = "intervals", overlap_peaks(peaks, sites, what="binding intervals").to_numpy().T
        if not len(peak):
            raise ValueError("No binding interval overlaps a peak: are they of one genome build?")
    left_out.add(
        "binding sites", "in no peak of the data", len(sites) - int(np.count_nonzero(np.bincount(site)))
    )
    tf, tfs = merge_spellings(sites["tf"])
    return Binding(
        tfs, peaks, strongest(tf[site], peak, sites["score"].to_numpy()[site], (len(tfs), len(peaks))), kind
    )


def _from_correlation(profiles: Profiles | None, peaks: pd.Index, n_threads: int | None) -> Binding:
    if profiles is None:
        raise ValueError('binding="correlation" needs the profiles of metacells with both RNA and ATAC.')
    tfs, expression, accessibility = profiles()
    scores = correlation_scores(expression, accessibility, Workers(n_threads))
    if not scores.nnz:
        raise ValueError(
            f"No TF has a correlation above {CORRELATION_FLOOR} with any peak: give other binding evidence."
        )
    return Binding(pd.Index(tfs), peaks, scores, "correlation")


def keep_tfs(binding: Binding, tfs: Iterable[str] | str | Path, left_out: LeftOut) -> Binding:
    """The listed TFs that the binding names, in the list's order and spelling."""
    source = _SOURCES.get(binding.kind, "binding")
    wanted = pd.Index(read_names(tfs, "TF list")).unique()
    found = find_names(wanted, binding.tfs)
    if (found < 0).all():
        raise ValueError(
            f"None of the TFs is named by the {source}: the TFs are {examples(wanted)}, and the names there "
            f"are {examples(binding.tfs)}. Use gene symbols of one species in both."
        )
    usable = (found >= 0) & ~pd.Index(found).duplicated()
    left_out.add("TFs", f"not named by the {source}", wanted[found < 0])
    left_out.add(f"factors of the {source}", "not in the TF list", binding.tfs.delete(found[usable]))
    return replace(binding.take_tfs(found[usable]), tfs=wanted[usable])


def _with_sites(binding: Binding, left_out: LeftOut) -> Binding:
    bound = np.diff(binding.scores.indptr) > 0
    if not bound.any():
        raise ValueError(
            f"None of the TFs ({examples(binding.tfs)}) has a site with a score above 0 in a peak."
        )
    left_out.add("TFs", "no binding site in a peak", binding.tfs[~bound])
    return binding if bound.all() else binding.take_tfs(np.flatnonzero(bound))

"""Motif enrichment in a set of peaks, against other peaks of the same GC content."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from .binding import Binding

_GC_BINS = 20
_BACKGROUND_A_BIN = 50


def motif_enrichment(
    binding: Binding, target: ArrayLike, *, background: ArrayLike | None = None
) -> pd.DataFrame:
    """Test whether each TF's motif is in more of the ``target`` peaks than their GC content explains.

    Parameters
    ----------
    binding
        What :func:`scan_motifs` or :func:`resolve_binding` returned.
    target, background
        Peaks, as integer positions or a boolean mask. The background is by default every other peak.

    Returns
    -------
    For each TF, its best ``motif``; the shares of ``target`` and of matched ``background`` peaks with a site;
    their ``fold``; a binomial ``p_value``; and PECA2's ``score``, ``sqrt(min(-log10 p, 100) * fold)``.
    """
    from scipy.special import bdtrc

    hits = binding.motifs
    if hits is None:
        raise ValueError(
            f"Motif enrichment needs the result of scan_motifs, not binding of the kind {binding.kind!r}."
        )
    sequenced = np.isfinite(hits.gc)
    inside = sequenced & _mask(target, len(sequenced))
    outside = sequenced & ~inside & (True if background is None else _mask(background, len(sequenced)))
    n_inside, n_outside = int(inside.sum()), int(outside.sum())
    if not n_inside or not n_outside:
        raise ValueError(
            f"Motif enrichment needs target and background peaks, and has {n_inside} and {n_outside}."
        )
    present = sparse.csr_array((np.ones(hits.sums.nnz), hits.sums.indices, hits.sums.indptr), hits.sums.shape)
    count = inside.astype(np.float64) @ present
    expected = _matching_weights(hits.gc, inside, outside) @ present
    # Half a peak keeps the test finite for a motif that the background happens to lack.
    p_value = bdtrc(count - 1, n_inside, np.clip(expected, 0.5 / n_outside, 1))
    fold = (count / n_inside + 0.001) / (expected + 0.001)
    score = np.sqrt(np.abs(np.log10(np.maximum(p_value, 1e-100))) * fold)
    table = pd.DataFrame(
        {
            "motif": hits.names,
            "target": count / n_inside,
            "background": expected,
            "fold": fold,
            "p_value": p_value,
            "score": score,
        }
    )
    best = [own[score[own].argmax()] for own in np.split(hits.of_tf.indices, hits.of_tf.indptr[1:-1])]
    return table.iloc[best].set_axis(binding.tfs.rename("tf"))


def _mask(peaks: ArrayLike, n_peaks: int) -> np.ndarray:
    chosen = np.asarray(peaks)
    if chosen.dtype == bool and chosen.shape == (n_peaks,):
        return chosen
    if chosen.size and (chosen.dtype.kind not in "iu" or chosen.min() < 0 or chosen.max() >= n_peaks):
        raise ValueError(
            f"Peaks must be given as positions from 0 to {n_peaks - 1}, or as a mask of {n_peaks}."
        )
    return np.bincount(chosen.astype(np.int64), minlength=n_peaks) > 0


def _matching_weights(gc: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Weights, summing to 1, that give the background peaks the targets' distribution of GC content."""
    pool = np.sort(gc[outside])
    n_bins = int(np.clip(len(pool) // _BACKGROUND_A_BIN, 1, _GC_BINS))
    # Bins follow the targets, which may crowd into a tail of the background; thin ones join their neighbours.
    edges, below = [], 0
    for edge in np.quantile(gc[inside], np.arange(1, n_bins) / n_bins):
        rank = int(np.searchsorted(pool, edge, side="right"))
        if min(rank - below, len(pool) - rank) >= _BACKGROUND_A_BIN:
            edges.append(edge)
            below = rank
    bins = np.searchsorted(edges, np.nan_to_num(gc))
    n_inside, n_outside = (np.bincount(bins[peaks], minlength=len(edges) + 1) for peaks in (inside, outside))
    return (n_inside / n_inside.sum() / n_outside)[bins] * outside

"""Binding from motif sites in the peaks' sequences."""

from collections.abc import Iterable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .. import kernels
from ..io import LeftOut, Table, examples, match_names, parse_peaks, read_names, read_table
from ..runtime import settings, stage, track
from .binding import Binding, MotifHits, merge_spellings
from .motifs import Motif, jaspar_motifs, read_motifs
from .odds import UNITS_A_NAT, log_odds, threshold
from .sequences import WRONG_BUILD, Genome, open_genome

_MOST_PEAKS_IN_GAPS = 0.01


def scan_motifs(
    peaks: Any,
    genome: str | Path,
    *,
    motifs: str | Path | Sequence[Motif] | None = None,
    tfs: Iterable[str] | str | Path | None = None,
    motif_tfs: Table | None = None,
    motif_weights: Table | None = None,
    p_value: float = 5e-5,
    left_out: LeftOut | None = None,
    n_threads: int | None = None,
) -> Binding:
    """Find motif sites on both strands of each peak. The result is a fit's ``binding``.

    Parameters
    ----------
    peaks
        Peak names, an AnnData of ATAC counts, or a MuData with ``atac``.
    genome
        A FASTA (plain or bgzip) or 2bit file of the build on which the peaks were called.
    motifs
        A JASPAR, MEME or HOMER file, or a list of motifs. The default is JASPAR's vertebrate CORE collection.
    tfs
        Names or a file: only these TFs' motifs are scanned.
    motif_tfs
        A table with ``motif, tf``, to replace the TFs that the motifs' names give.
    motif_weights
        A table with ``motif, weight``, to replace ``w`` below for the motifs that it lists.
    p_value
        How often a random position may reach a motif's threshold. HOMER files bring their own thresholds.

    Returns
    -------
    A TF's score in a peak is the largest ``ln(1 + s / (w + 0.1))`` of its motifs, where ``s`` sums the
    natural-log odds of the motif's sites in the peak, and ``w`` is the mean of ``s`` over the peaks.
    """
    if not 0 < p_value <= 0.01:
        raise ValueError(f"p_value must be above 0 and at most 0.01, not {p_value!r}.")
    left_out = LeftOut() if left_out is None else left_out
    intervals = parse_peaks(_peak_names(peaks))
    if motifs is None:
        motifs = jaspar_motifs()
    chosen, names, of_tf = _choose(
        read_motifs(motifs) if isinstance(motifs, str | Path) else motifs, tfs, motif_tfs, left_out
    )
    motif_names = pd.Index([motif.name for motif in chosen])
    weights = _given_weights(motif_weights, motif_names, left_out)
    with stage("motif scan"), open_genome(genome) as opened:
        placed = opened.place(intervals)
        sums, gc = _scan(opened, placed, chosen, p_value, n_threads)
    _report_gaps(placed, gc, left_out)
    hits = MotifHits(motif_names, sums, of_tf, gc)
    return Binding(names, intervals.index, _tf_scores(hits, weights), "motifs", hits)


def _peak_names(peaks: Any) -> pd.Index:
    if isinstance(peaks, str | Path):
        raise ValueError(f"peaks must be names or data, not the path {peaks}: pass rf.read(path, lazy=True).")
    peaks = getattr(peaks, "mod", {}).get("atac", peaks)
    return pd.Index(getattr(peaks, "var_names", peaks)).unique()


def _choose(
    motifs: Sequence[Motif],
    tfs: Iterable[str] | str | Path | None,
    motif_tfs: Table | None,
    left_out: LeftOut,
) -> tuple[list[Motif], pd.Index, sparse.csr_array]:
    """The motifs to scan, their TFs, and the TF x motif table of which is whose."""
    if motif_tfs is None:
        pairs = pd.DataFrame(
            [(i, tf) for i, motif in enumerate(motifs) for tf in motif.tfs], columns=["index", "tf"]
        )
    else:
        table = read_table(motif_tfs, columns={"motif": str, "tf": str}, what="motif-TF table")
        pairs = pd.DataFrame({"motif": [motif.name for motif in motifs]}).reset_index().merge(table)
    if pairs.empty:
        raise ValueError(
            "No motif has a TF: motif_tfs (--motif-tfs) must use the motifs' names "
            f"({examples(m.name for m in motifs)})."
        )
    if tfs is not None:
        pairs = _listed(pairs, pd.Index(read_names(tfs, "TF list")), left_out)
    tf, names = merge_spellings(pairs["tf"])
    used, motif = np.unique(pairs["index"], return_inverse=True)
    left_out.add("motifs", "not of a listed TF", len(motifs) - len(used))
    of_tf = sparse.csr_array((np.ones(len(tf), dtype=bool), (tf, motif)), shape=(len(names), len(used)))
    return [motifs[index] for index in used], names, of_tf


def _listed(pairs: pd.DataFrame, tfs: pd.Index, left_out: LeftOut) -> pd.DataFrame:
    keys = pairs["tf"].str.upper()
    spelled = keys.map(dict(zip(tfs.str.upper(), tfs, strict=True)))
    if spelled.isna().all():
        raise ValueError(
            f"None of the TFs is named by the motifs: the TFs are {examples(tfs)}, and the motifs name "
            f"{examples(pairs['tf'].unique())}. Use motifs of this species, or say which is whose with "
            "motif_tfs (--motif-tfs)."
        )
    left_out.add("TFs", "not named by the motifs", tfs[~tfs.str.upper().isin(keys)])
    return pairs.assign(tf=spelled)[spelled.notna()]


def _scan(
    genome: Genome, peaks: pd.DataFrame, motifs: list[Motif], p_value: float, n_threads: int | None
) -> tuple[sparse.csr_array, np.ndarray]:
    matrices, thresholds = [log_odds(m) for m in motifs], [threshold(m, p_value) for m in motifs]
    cost = np.cumsum(3 * (peaks["end"] - peaks["start"]).to_numpy() + 12 * len(motifs))
    sums, gc = [], []
    for _, block in track(peaks.groupby(cost // settings.block_bytes), "motif scan"):
        sequences = genome.sequences(block)
        found = kernels.sum_motif_sites(sequences, matrices, thresholds, n_threads=n_threads)
        sums.append(_sparse(found))
        gc.append(_gc_content(sequences))
    return sparse.vstack(sums, format="csr"), np.concatenate(gc)


def _sparse(sums: np.ndarray) -> sparse.csr_array:
    found = np.flatnonzero(sums > 0)
    starts = np.searchsorted(found, np.arange(len(sums) + 1) * sums.shape[1]).astype(np.int32)
    values = (sums.ravel()[found] / UNITS_A_NAT).astype(np.float32)
    return sparse.csr_array((values, (found % sums.shape[1]).astype(np.int32), starts), shape=sums.shape)


def _gc_content(sequences: list[bytes]) -> np.ndarray:
    bases = np.frombuffer(b"N".join([b"", *sequences]), np.uint8)  # reduceat needs runs that are not empty
    starts = np.cumsum([0, *(len(sequence) + 1 for sequence in sequences[:-1])])
    strong, weak = (
        np.add.reduceat((bases == one) | (bases == other), starts, dtype=np.int32)
        for one, other in (b"CG", b"AT")
    )
    return strong / np.where(strong + weak > 0, strong + weak, np.nan)


def _report_gaps(placed: pd.DataFrame, gc: np.ndarray, left_out: LeftOut) -> None:
    """Reads do not map to runs of N, so peaks there were called on another assembly."""
    on_contig = placed["end"].to_numpy() > 0
    in_gaps = placed.index[on_contig & np.isnan(gc)]
    if len(in_gaps) > max(1, _MOST_PEAKS_IN_GAPS * len(placed)):
        raise ValueError(
            f"{len(in_gaps):,} of {len(placed):,} peaks hold only N, such as {examples(in_gaps)}. "
            f"{WRONG_BUILD} It must not be hard-masked."
        )
    left_out.add("peaks", "on a contig that the genome lacks", placed.index[~on_contig])
    left_out.add("peaks", "only N in the genome", in_gaps)


def _given_weights(source: Table | None, motifs: pd.Index, left_out: LeftOut) -> np.ndarray:
    """Each motif's weight, or NaN."""
    if source is None:
        return np.full(len(motifs), np.nan)
    table = read_table(
        source, columns={"motif": str, "weight": float}, what="motif weight table"
    ).drop_duplicates()
    if (table["weight"] < 0).any() or not table["motif"].is_unique:
        raise ValueError("motif_weights must give each motif one weight, of 0 or more.")
    found = match_names(motifs, table["motif"], "motifs to look up in motif_weights")
    left_out.add("motif weights", "not given, so taken from the peaks", motifs[found < 0])
    return np.append(table["weight"], np.nan)[found]


def _tf_scores(hits: MotifHits, weights: np.ndarray) -> sparse.csr_array:
    by_motif = hits.sums.T.tocsr()
    usual = by_motif.sum(axis=1, dtype=np.float64) / np.isfinite(hits.gc).sum()
    usual = np.where(np.isnan(weights), usual, weights)
    by_motif.data = np.log1p(
        by_motif.data / np.repeat((usual + 0.1).astype(np.float32), np.diff(by_motif.indptr))
    )
    if not by_motif.nnz:
        raise ValueError(
            "No motif has a site in any peak: raise p_value, or check the genome and the motifs."
        )
    own = np.split(hits.of_tf.indices, hits.of_tf.indptr[1:-1])
    rows = [reduce(sparse.csr_array.maximum, (by_motif[m : m + 1] for m in motifs)) for motifs in own]
    return sparse.vstack(rows, format="csr")

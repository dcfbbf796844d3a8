"""Motif scanning, peak-gene links and binding by correlation, against libraries or NumPy."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

from ... import genome, kernels
from ...genome.correlation import CORRELATION_FLOOR, PEAKS_A_TF
from ...genome.odds import log_odds, threshold
from ..baselines import genome as other
from ..contest import Baseline, Contest, Scale

_SCANS = {"quick": (200, 60), "paper": (15_000, 879), "large": (150_000, 879)}  # peaks, motifs
_LINKS = {"quick": (20_000, 3_000), "paper": (150_000, 20_000), "large": (1_500_000, 60_000)}  # peaks, genes
_CORRELATIONS = {"quick": (100, 20_000), "paper": (700, 150_000), "large": (1_600, 300_000)}  # TFs, peaks
_MOST_FOR_A_PEER = 4_000  # peaks
_WINDOW = 200_000


def random_sequences(count: int, length: int = 500) -> list[bytes]:
    bases = np.random.default_rng(0).choice(np.frombuffer(b"ACGT", dtype=np.uint8), (count, length))
    return [row.tobytes() for row in bases]


def contests(scale: Scale, *, n_threads: int, device: str) -> Iterator[Contest]:
    if device == "cpu":
        yield scan_contest(*_SCANS[scale], n_threads)
        yield _link_contest(*_LINKS[scale])
        yield _correlation_contest(*_CORRELATIONS[scale], n_threads)


def scan_contest(n_peaks: int, n_motifs: int, n_threads: int) -> Contest:
    """The peers have one thread, so each is credited with perfect scaling."""
    sequences, motifs = random_sequences(n_peaks), genome.jaspar_motifs()[:n_motifs]
    scored = [log_odds(motif) for motif in motifs], [threshold(motif, 5e-5) for motif in motifs]
    libraries = {"lightmotif": other.scan_lightmotif, "MOODS": other.scan_moods}
    peers = {name: scan for name, scan in libraries.items() if find_spec(name)}
    some = sequences[: _MOST_FOR_A_PEER if peers else 200]
    share = len(some) / n_peaks * n_threads
    return Contest(
        "sum_motif_sites",
        f"{n_peaks} peaks x {n_motifs} motifs",
        partial(kernels.sum_motif_sites, sequences, *scored, n_threads=n_threads),
        [
            Baseline(name, partial(scan, some, *scored), share)
            for name, scan in (peers or {"NumPy": other.scan_numpy}).items()
        ],
        lambda ours, theirs: np.array_equal(ours[: len(theirs)], theirs),
    )


def _link_contest(n_peaks: int, n_genes: int) -> Contest:
    rng = np.random.default_rng(0)
    chrom, start = rng.integers(1, 23, n_peaks), rng.integers(7_000 * n_genes, size=n_peaks)
    peaks = pd.Index([f"chr{c}:{s}-{s + 500}" for c, s in zip(chrom, start, strict=True)])
    genes = [f"gene{i}" for i in range(n_genes)]
    tss = pd.DataFrame(
        {"gene": genes, "chrom": [f"chr{c}" for c in chrom[:n_genes]], "tss": start[:n_genes] + 100}
    )
    peers = [Baseline("NumPy", partial(other.links_numpy, peaks, tss, _WINDOW))]
    if find_spec("bioframe"):
        peers.append(Baseline("bioframe", partial(other.links_bioframe, peaks, tss, _WINDOW)))
    return Contest(
        "link_peaks",
        f"{n_peaks} peaks x {n_genes} genes",
        partial(genome.link_peaks, peaks, genes, tss, window=_WINDOW),
        peers,
        lambda ours, theirs: np.array_equal(ours[["peak", "gene"]], theirs),
    )


def _correlation_contest(n_tfs: int, n_peaks: int, n_threads: int) -> Contest:
    rng = np.random.default_rng(0)
    programmes = rng.standard_normal((300, 20), dtype=np.float32)
    tfs, peaks = (programmes @ rng.standard_normal((20, n), dtype=np.float32) for n in (n_tfs, n_peaks))
    options = {"peaks": pd.RangeIndex(n_peaks), "profiles": lambda: (map(str, range(n_tfs)), tfs, peaks)}
    return Contest(
        "resolve_binding",
        f"correlation, {n_tfs} TFs x {n_peaks} peaks",
        partial(genome.resolve_binding, "correlation", **options, n_threads=n_threads),
        [Baseline("NumPy", partial(other.correlation_numpy, tfs, peaks, CORRELATION_FLOOR, PEAKS_A_TF))],
        lambda ours, theirs: np.allclose(ours.scores.sum(axis=1), theirs.sum(axis=1), rtol=1e-3),
    )

"""A random genome with a motif for each TF, planted at given sites."""

from pathlib import Path

import numpy as np
import pandas as pd

from .circuit import Circuit
from .layout import GENE_SPACING, PEAK_WIDTH

_BASES = np.frombuffer(b"ACGT", dtype=np.uint8)
_SLOT = 20  # a peak is cut into slots, each with room for one site
_LINE = 80


def write_genome(
    circuit: Circuit, sites: pd.DataFrame, folder: Path, rng: np.random.Generator
) -> tuple[Path, Path]:
    """Write ``genome.fa`` and ``motifs.jaspar``, with a motif instance at each ``tf, peak`` of ``sites``."""
    motifs = [_random_motif(rng) for _ in circuit.tfs]
    peaks, genes = circuit.layout.peaks, circuit.layout.genes
    sequences = _peak_sequences(peaks["promoter"].to_numpy(), rng)
    _plant(
        sequences, motifs, circuit.tfs.get_indexer(sites["tf"]), circuit.peaks.get_indexer(sites["peak"]), rng
    )
    folder.mkdir(parents=True, exist_ok=True)
    fasta, motif_file = folder / "genome.fa", folder / "motifs.jaspar"
    with fasta.open("wb") as file:
        for chrom, on_chrom in peaks.groupby("chrom", sort=False):
            last = max(on_chrom["end"].max(), genes.loc[genes["chrom"] == chrom, "tss"].max())
            lines = rng.integers(4, size=((last + GENE_SPACING // 2) // _LINE, _LINE), dtype=np.uint8)
            lines.ravel()[on_chrom["start"].to_numpy()[:, None] + np.arange(PEAK_WIDTH)] = sequences[
                on_chrom.index
            ]
            text = np.pad(_BASES[lines], [(0, 0), (0, 1)], constant_values=ord("\n"))
            file.write(f">{chrom}\n".encode() + text.tobytes())
    motif_file.write_text("".join(map(_as_jaspar, circuit.tfs, motifs)))
    return fasta, motif_file


def _random_motif(rng: np.random.Generator) -> np.ndarray:
    """Width x 4 probabilities: a firm core between loose flanks, about as informative as real motifs."""
    firmness = np.r_[
        rng.uniform(0.5, 0.8, 2), rng.uniform(0.88, 0.99, rng.integers(7, 11)), rng.uniform(0.5, 0.8, 2)
    ]
    favourite = np.eye(4, dtype=bool)[rng.integers(4, size=len(firmness))]
    return np.where(favourite, firmness[:, None], (1 - firmness[:, None]) / 3)


def _peak_sequences(promoter: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Peak x base codes. GC content varies, and is high at promoters."""
    gc = rng.normal(np.where(promoter, 0.6, 0.45), 0.05)
    shape = len(gc), PEAK_WIDTH
    strong, other = (
        rng.random(shape, dtype=np.float32) < gc[:, None],
        rng.integers(2, size=shape, dtype=np.uint8),
    )
    return np.where(strong, 1 + other, 3 * other)


def _plant(
    sequences: np.ndarray,
    motifs: list[np.ndarray],
    tf: np.ndarray,
    peak: np.ndarray,
    rng: np.random.Generator,
) -> None:
    n_slots = PEAK_WIDTH // _SLOT
    turn = pd.Series(peak).groupby(peak).cumcount().to_numpy()
    start = (turn + rng.integers(n_slots, size=len(sequences))[peak]) % n_slots * _SLOT
    for index, motif in enumerate(motifs):
        own = np.flatnonzero(tf == index)
        bases = rng.multinomial(1, motif, size=(len(own), len(motif))).argmax(axis=2)
        bases = np.where(rng.random((len(own), 1)) < 0.5, bases, 3 - bases[:, ::-1])
        sequences[peak[own, None], start[own, None] + np.arange(len(motif))] = bases


def _as_jaspar(tf: str, motif: np.ndarray) -> str:
    counts = np.rint(1000 * motif.T).astype(int)
    rows = [f"{base} [ {' '.join(map(str, row))} ]\n" for base, row in zip("ACGT", counts, strict=True)]
    return f">SIM_{tf}\t{tf}\n" + "".join(rows)

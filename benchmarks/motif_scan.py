"""Scan 150,000 peaks of a random genome for JASPAR's 879 motifs; then time scanning libraries on a sample.

python benchmarks/motif_scan.py [N_PEAKS [N_THREADS]]
"""

import resource
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from regnet_fast import genome
from regnet_fast.bench.cases.genome import random_sequences, scan_contest

SAMPLE = 4_000


def timed(label, job):
    start = time.perf_counter()
    result = job()
    print(f"{label:<58}{time.perf_counter() - start:8.2f} s")
    return result


def whole_scan(n_peaks, n_threads):
    peaks = [f"chr1:{start}-{start + 500}" for start in range(0, 1000 * n_peaks, 1000)]
    with TemporaryDirectory() as folder:
        fasta = Path(folder) / "genome.fa"
        fasta.write_bytes(b"\n".join([b">chr1", *random_sequences(10 * n_peaks, 100), b""]))
        binding = timed(
            f"scan_motifs from FASTA, {n_peaks:,} peaks of 500 bases",
            lambda: genome.scan_motifs(peaks, fasta, n_threads=n_threads),
        )
    timed(
        "motif_enrichment of 1 in 15 peaks", lambda: genome.motif_enrichment(binding, range(0, n_peaks, 15))
    )
    print(binding, f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


def libraries():
    contest = scan_contest(SAMPLE, 879, n_threads=1)
    ours = timed(f"kernels.sum_motif_sites, {contest.size}", contest.ours)
    for peer in contest.baselines:
        print("  agrees:", contest.agrees(ours, timed(peer.name, peer.run)))
    if find_spec("memelite"):
        from memelite import fimo

        motifs = {motif.name: motif.probabilities.T for motif in genome.jaspar_motifs()}
        letters = np.array([list(sequence) for sequence in random_sequences(SAMPLE // 10)])
        one_hot = (letters[:, None] == np.array(list(b"ACGT"))[:, None]).astype(np.int8)
        fimo(dict(list(motifs.items())[:2]), one_hot[:2], threshold=5e-5)  # compiles it
        timed(
            "memelite, on a tenth of the peaks",
            lambda: fimo(motifs, one_hot, threshold=5e-5, return_counts=True),
        )


if __name__ == "__main__":
    whole_scan(*map(int, [*sys.argv[1:], *["150000", "1"][len(sys.argv) - 1 :]]))
    libraries()

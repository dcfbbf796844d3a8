"""Other ways to scan for motifs, to link peaks to genes and to correlate TFs with peaks."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

Sites = tuple[np.ndarray, np.ndarray]  # positions in the joined sequences, and scores


def _sum_sites(
    sites: Iterable[Sites], sequences: Sequence[bytes], motifs: Sequence[np.ndarray]
) -> np.ndarray:
    """Sequence x motif sums, from the sites of each motif and then of its reverse complement."""
    ends = np.cumsum([len(sequence) for sequence in sequences])
    sums = np.zeros((len(motifs), len(sequences)))
    for index, (position, score) in enumerate(sites):
        owner = np.searchsorted(ends, position, side="right")
        inside = position + len(motifs[index // 2]) <= ends[owner]
        sums[index // 2] += np.bincount(owner[inside], score[inside], len(sequences))
    return sums.T


def _strands(motifs: Sequence[np.ndarray], thresholds: Sequence[int]) -> list[tuple[np.ndarray, float]]:
    pairs = zip(motifs, thresholds, strict=True)
    return [(strand, lowest - 0.5) for motif, lowest in pairs for strand in (motif, motif[::-1, ::-1])]


def _as_arrays(hits: list[tuple[int, float]]) -> Sites:
    position, score = np.array(hits).reshape(-1, 2).T
    return position, score


def scan_numpy(
    sequences: Sequence[bytes], motifs: Sequence[np.ndarray], thresholds: Sequence[int]
) -> np.ndarray:
    codes = np.searchsorted(list(b"ACGT"), np.frombuffer(b"".join(sequences), dtype=np.uint8))

    def sites(motif: np.ndarray, lowest: float) -> Sites:
        n = len(codes) - len(motif) + 1
        scores = np.zeros(n, dtype=np.int32)
        for at, row in enumerate(motif.astype(np.int32)):
            scores += row.take(codes[at : at + n])
        return np.flatnonzero(scores > lowest), scores[scores > lowest]

    return _sum_sites((sites(*strand) for strand in _strands(motifs, thresholds)), sequences, motifs)


def scan_lightmotif(
    sequences: Sequence[bytes], motifs: Sequence[np.ndarray], thresholds: Sequence[int]
) -> np.ndarray:
    import lightmotif

    striped = lightmotif.stripe(b"".join(sequences).decode())

    def sites(motif: np.ndarray, lowest: float) -> Sites:
        matrix = lightmotif.ScoringMatrix(dict(zip("ACGT", motif.T.tolist(), strict=True)))
        return _as_arrays(
            [(hit.position, hit.score) for hit in lightmotif.scan(matrix, striped, threshold=lowest)]
        )

    return _sum_sites((sites(*strand) for strand in _strands(motifs, thresholds)), sequences, motifs)


def scan_moods(
    sequences: Sequence[bytes], motifs: Sequence[np.ndarray], thresholds: Sequence[int]
) -> np.ndarray:
    from MOODS.scan import Scanner

    matrices, lowest = zip(*_strands(motifs, thresholds), strict=True)
    scanner = Scanner(7)
    scanner.set_motifs([matrix.T.tolist() for matrix in matrices], [0.25] * 4, lowest)
    found = scanner.scan(b"".join(sequences).decode())
    return _sum_sites(
        (_as_arrays([(hit.pos, hit.score) for hit in hits]) for hits in found), sequences, motifs
    )


def _split(peaks: pd.Index) -> pd.DataFrame:
    table = peaks.str.extract(r"(?P<chrom>.+):(?P<start>\d+)-(?P<end>\d+)")
    return table.astype({"start": int, "end": int})


def links_bioframe(peaks: pd.Index, tss: pd.DataFrame, window: int) -> np.ndarray:
    """Rows of ``peak, gene``, sorted by gene."""
    import bioframe

    windows = pd.DataFrame(
        {"chrom": tss["chrom"], "start": tss["tss"] - window, "end": tss["tss"] + window + 1}
    )
    pairs = bioframe.overlap(_split(peaks), windows, how="inner", return_input=False, return_index=True)
    return pairs.sort_values(["index_", "index"]).to_numpy(np.int64)


def links_numpy(peaks: pd.Index, tss: pd.DataFrame, window: int) -> np.ndarray:
    """The same, by comparing each gene with the peaks of its chromosome."""
    on_chrom = {
        chrom: (own.index.to_numpy(), own["start"].to_numpy(), own["end"].to_numpy())
        for chrom, own in _split(peaks).groupby("chrom")
    }
    near = []
    for chrom, position in zip(tss["chrom"], tss["tss"], strict=True):
        index, start, end = on_chrom[chrom]
        near.append(index[(start <= position + window) & (end > position - window)])
    return np.column_stack([np.concatenate(near), np.repeat(np.arange(len(near)), list(map(len, near)))])


def correlation_numpy(
    expression: np.ndarray, accessibility: np.ndarray, floor: float, cap: int
) -> np.ndarray:
    """Dense TF x peak ``max(0, r - floor)``, for each TF's ``cap`` best peaks."""
    tfs, peaks = ((v - v.mean(axis=0)) / v.std(axis=0) for v in (expression, accessibility))
    excess = np.maximum(tfs.T @ peaks / len(tfs) - floor, 0)
    if cap < excess.shape[1]:
        excess *= excess >= np.partition(excess, -cap, axis=1)[:, [-cap]]
    return excess

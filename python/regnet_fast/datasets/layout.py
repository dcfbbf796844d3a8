"""Where the simulator puts genes and peaks on its genome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

GENE_SPACING = 50_000
PEAK_WIDTH = 500
TILE = 1_000  # a tile holds at most one peak, so peaks never overlap
_TILES_A_GENE = GENE_SPACING // TILE
_MEAN_ENHANCER_DISTANCE = 12_000
MAX_PEAKS_A_GENE = _TILES_A_GENE // 2


@dataclass(frozen=True)
class Layout:
    """Genes (``gene, chrom, tss, strand``) and peaks (``peak, chrom, start, end, host, promoter``).

    Peaks are in genome order. ``host`` is the row of the gene that a peak was placed around,
    which need not be the nearest one.
    """

    genes: pd.DataFrame
    peaks: pd.DataFrame


def lay_out(genes: pd.Index, n_peaks: int, rng: np.random.Generator) -> Layout:
    """Spread genes over chromosomes in random order, and scatter peaks around them."""
    n_genes = len(genes)
    genes_a_chrom = -(-n_genes // int(np.clip(n_genes // 100, 2, 22)))
    tiles_a_chrom = genes_a_chrom * _TILES_A_GENE
    tss_tile = rng.permutation(n_genes) * _TILES_A_GENE + rng.integers(5, _TILES_A_GENE - 5, n_genes)
    n_promoters = min(n_genes, n_peaks // 4)
    host = rng.permutation(n_genes)[:n_promoters]
    tile = tss_tile[host]
    while len(tile) < n_peaks:
        more = rng.integers(n_genes, size=n_peaks - len(tile))
        placed = tss_tile[more] + np.rint(rng.laplace(0, _MEAN_ENHANCER_DISTANCE / TILE, len(more))).astype(
            int
        )
        on_chrom = placed // tiles_a_chrom == tss_tile[more] // tiles_a_chrom
        host, tile = np.append(host, more[on_chrom]), np.append(tile, placed[on_chrom])
        first = np.sort(np.unique(tile, return_index=True)[1])
        host, tile = host[first], tile[first]

    def chrom(tiles: np.ndarray) -> np.ndarray:
        return np.char.add("chr", (tiles // tiles_a_chrom + 1).astype(str))

    def centre(tiles: np.ndarray) -> np.ndarray:
        return tiles % tiles_a_chrom * TILE + TILE // 2

    order = np.argsort(tile)
    start = centre(tile[order]) - PEAK_WIDTH // 2
    peaks = pd.DataFrame({"chrom": chrom(tile[order]), "start": start, "end": start + PEAK_WIDTH})
    peaks.insert(
        0, "peak", peaks["chrom"] + ":" + peaks["start"].astype(str) + "-" + peaks["end"].astype(str)
    )
    strand = rng.choice(["+", "-"], n_genes)
    return Layout(
        genes=pd.DataFrame(
            {"gene": genes, "chrom": chrom(tss_tile), "tss": centre(tss_tile), "strand": strand}
        ),
        peaks=peaks.assign(host=host[order], promoter=order < n_promoters),
    )

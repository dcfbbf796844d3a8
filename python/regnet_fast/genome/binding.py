"""Which TF binds which peak, in the one form that the methods use."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True, repr=False, eq=False)
class MotifHits:
    """What a scan found.

    Attributes
    ----------
    names
        The motifs.
    sums
        Peak x motif: the summed natural-log odds of the sites.
    of_tf
        TF x motif: which motifs are each TF's.
    gc
        Each peak's share of G and C; NaN where it has no sequence.
    """

    names: pd.Index
    sums: sparse.csr_array
    of_tf: sparse.csr_array
    gc: np.ndarray


@dataclass(frozen=True, repr=False, eq=False)
class Binding:
    """Evidence that TFs bind peaks.

    Attributes
    ----------
    scores
        TF x peak, float32; a stored value is above 0.
    kind
        ``"table"``, ``"intervals"``, ``"motifs"`` or ``"correlation"``.
    motifs
        The motif hits, where the evidence came from a scan.
    """

    tfs: pd.Index
    peaks: pd.Index
    scores: sparse.csr_array
    kind: str
    motifs: MotifHits | None = None

    def __repr__(self) -> str:
        tfs, peaks = self.scores.shape
        return f"Binding({self.kind}: {tfs:,} TFs, {peaks:,} peaks, {self.scores.nnz:,} sites)"

    def to_frame(self) -> pd.DataFrame:
        """The table ``tf, peak, score``."""
        sites = self.scores.tocoo()
        return pd.DataFrame({"tf": self.tfs[sites.row], "peak": self.peaks[sites.col], "score": sites.data})

    def take_tfs(self, positions: np.ndarray) -> "Binding":
        """The TFs at these positions."""
        motifs = self.motifs and replace(self.motifs, of_tf=self.motifs.of_tf[positions])
        return replace(self, tfs=self.tfs[positions], scores=self.scores[positions], motifs=motifs)

    def take_peaks(self, positions: np.ndarray, names: pd.Index) -> "Binding":
        """The peaks at these positions, under new names. Position -1 gives a peak without sites."""
        kept = np.flatnonzero(positions >= 0)
        shape = len(positions), len(self.peaks)
        pick = sparse.csr_array((np.ones(len(kept), dtype=np.float32), (kept, positions[kept])), shape=shape)
        motifs = self.motifs and replace(
            self.motifs, sums=pick @ self.motifs.sums, gc=np.append(self.motifs.gc, np.nan)[positions]
        )
        return replace(self, peaks=names, scores=(pick @ self.scores.T).T.tocsr(), motifs=motifs)


def merge_spellings(names: Iterable[str]) -> tuple[np.ndarray, pd.Index]:
    """Codes and distinct names, where names that differ only in letter case take the first one's spelling."""
    codes, spellings = pd.factorize(pd.Index(names))
    merged, _ = pd.factorize(spellings.str.upper())
    return merged[codes], spellings[np.unique(merged, return_index=True)[1]].rename(None)


def strongest(
    row: np.ndarray, column: np.ndarray, score: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """A matrix of the largest score at each place."""
    key = row.astype(np.int64) * shape[1] + column
    order = np.argsort(key, kind="stable")
    first = np.flatnonzero(np.diff(key[order], prepend=-1))
    largest = np.maximum.reduceat(score[order], first).astype(np.float32)
    scores = sparse.csr_array((largest, (row[order[first]], column[order[first]])), shape=shape)
    scores.eliminate_zeros()
    return scores

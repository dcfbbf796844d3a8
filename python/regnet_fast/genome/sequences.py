"""Peak sequences from a FASTA or 2bit genome."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from ..io import examples
from .intervals import match_contigs

WRONG_BUILD = "The peaks were probably called on another genome build: give the one that they were called on."


@dataclass(frozen=True)
class Genome:
    """Contig lengths by name, and a reader of ``(contig, start, end)``."""

    lengths: dict[str, int]
    fetch: Callable[[str, int, int], str]

    def place(self, peaks: pd.DataFrame) -> pd.DataFrame:
        """The peaks in this genome's spelling and cut at its contigs' ends. One on no contig is empty."""
        contig = match_contigs(peaks["chrom"], self.lengths)
        if (contig < 0).mean() > 0.5:
            raise ValueError(
                f"{(contig < 0).sum():,} of {len(peaks):,} peaks are on contigs that the genome lacks, such "
                f"as {examples(peaks['chrom'][contig < 0].unique())}; it has {examples(self.lengths)}. "
                f"{WRONG_BUILD}"
            )
        length = np.array([*self.lengths.values(), 0])[contig]
        beyond = (contig >= 0) & (peaks["start"].to_numpy() >= length)
        if beyond.any():
            raise ValueError(
                f"{beyond.sum():,} peaks start beyond the end of their contig, such as "
                f"{peaks.index[beyond][0]} on a contig of {length[beyond][0]:,} bases. {WRONG_BUILD}"
            )
        chrom = np.array([*self.lengths, ""], dtype=object)[contig]
        return peaks.assign(
            chrom=chrom, start=np.minimum(peaks["start"], length), end=np.minimum(peaks["end"], length)
        )

    def sequences(self, placed: pd.DataFrame) -> list[bytes]:
        """The upper-case sequence of each row of what ``place`` returned."""
        rows = zip(placed["chrom"], placed["start"], placed["end"], strict=True)
        return [self.fetch(chrom, start, end).encode().upper() if end else b"" for chrom, start, end in rows]


@contextmanager
def open_genome(path: str | Path) -> Iterator[Genome]:
    """Open a 2bit file, or a FASTA file, whose index is kept beside it if its folder can be written."""
    path = Path(path)
    if not path.is_file():
        raise FileNotFoundError(f"The genome {path} does not exist: give the path of a FASTA or 2bit file.")
    with ExitStack() as stack:
        yield _two_bit(path, stack) if path.suffix.lower() == ".2bit" else _fasta(path, stack)


def _two_bit(path: Path, stack: ExitStack) -> Genome:
    import py2bit

    try:
        file = py2bit.open(str(path))
    except RuntimeError:
        raise ValueError(f"{path} is not a 2bit file.") from None
    stack.callback(file.close)
    return Genome(file.chroms(), file.sequence)


def _fasta(path: Path, stack: ExitStack) -> Genome:
    import pyfaidx

    index = path.with_name(path.name + ".fai")
    if not index.exists() and not os.access(path.parent, os.W_OK):
        index = Path(stack.enter_context(TemporaryDirectory())) / index.name
    try:
        file = stack.enter_context(pyfaidx.Faidx(path, indexname=index, as_raw=True))
    except (pyfaidx.FastaIndexingError, pyfaidx.UnsupportedCompressionFormat, ValueError) as error:
        raise ValueError(
            f"Cannot read {path} as a FASTA file (plain or bgzip; unpack one made by gzip): {error}"
        ) from None
    lengths = {name: record.rlen for name, record in file.index.items()}
    return Genome(lengths, lambda chrom, start, end: file.fetch(chrom, start + 1, end))

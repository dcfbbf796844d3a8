"""The files that tie peaks to genes and TFs, as the commands take them: checked together and read once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..io import Dataset, Table
from .resolve import align_binding
from .scan import scan_motifs
from .tss import read_tss


@dataclass(frozen=True)
class Sources:
    """``binding``, or a ``genome`` to scan in its place; and ``tss``."""

    tss: Table | None
    binding: Any
    genome: Path | None
    motifs: Path | None
    motif_tfs: Table | None
    check_build: bool

    def __post_init__(self) -> None:
        if self.genome is not None and self.binding is not None:
            raise ValueError("Give --genome or --binding, not both.")
        if self.genome is None and (self.motifs is not None or self.motif_tfs is not None):
            raise ValueError("--motifs and --motif-tfs need --genome.")

    @property
    def names_tfs(self) -> bool:
        """Whether the evidence may name TFs that JASPAR does not."""
        return any(source is not None for source in (self.motifs, self.motif_tfs)) or self._has_sites

    @property
    def _has_sites(self) -> bool:
        return self.binding is not None and not (
            isinstance(self.binding, str) and self.binding == "correlation"
        )

    def read(self, data: Dataset, n_threads: int | None) -> dict[str, Any]:
        """``tss`` and ``binding`` for the fits on this data."""
        if data.atac is None:
            raise ValueError("ATAC data is needed, and there is none: give a multiome file, or --atac.")
        tss = None if self.tss is None else read_tss(self.tss, check_build=self.check_build)
        binding, peaks = self.binding, data.atac.features
        if self.genome is not None:
            binding = scan_motifs(
                peaks,
                self.genome,
                motifs=self.motifs,
                motif_tfs=self.motif_tfs,
                left_out=data.left_out,
                n_threads=n_threads,
            )
        elif self._has_sites:
            binding = align_binding(binding, peaks, data.left_out)
        return {"tss": tss, "binding": binding}

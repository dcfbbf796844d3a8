"""The sums over cells that PECA2 reads: pseudobulks, and the profiles over which it correlates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import pp
from ..io import Dataset
from ..runtime import Workers, stage
from .expression import group_cpm
from .priors import log_quantiles

# With fewer groups, correlations across them are mostly noise.
ENOUGH_GROUPS = 10
# In metacells of ten shallow cells, few links reach PECA2's least correlation.
_CELLS_EACH, _FEWEST_METACELLS, _MOST_METACELLS = 40, 30, 600

# A value for RNA, and one for ATAC.
Both = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Pseudobulk:
    """Groups x features, in counts per million."""

    rna: np.ndarray
    atac: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset, draws: Both | None, workers: Workers) -> "Pseudobulk":
        """``draws`` says how often each cell counts."""
        assert dataset.atac is not None
        rna, atac = draws or (None, None)
        return cls(group_cpm(dataset.rna, rna, workers), group_cpm(dataset.atac, atac, workers))

    @cached_property
    def log_rna(self) -> np.ndarray:
        return log_quantiles(self.rna)


@dataclass(frozen=True)
class Profiles:
    """Each sum is made when first needed, so that bad arguments are refused before the cells are read."""

    dataset: Dataset
    rng: int
    workers: Workers

    @cached_property
    def bulk(self) -> Pseudobulk:
        with stage("pseudobulk"):
            return Pseudobulk.of(self.dataset, None, self.workers)

    @cached_property
    def for_links(self) -> Both | None:
        """Those of the groups if there are enough, else of metacells, else none."""
        if len(self.dataset.rna.labels.categories) >= ENOUGH_GROUPS:
            return self.bulk.log_rna, log_quantiles(self.bulk.atac)
        return self._metacells if self.dataset.paired else None

    @property
    def for_binding(self) -> Both:
        profiles = self._metacells if self.dataset.paired else self.for_links
        if profiles is None:
            raise ValueError(
                f'binding="correlation" needs paired cells or {ENOUGH_GROUPS} groups, but '
                f"{self.dataset.why_unpaired()}. Give motifs, ChIP-seq intervals or a binding table."
            )
        return profiles

    @cached_property
    def _metacells(self) -> Both:
        rna = self.dataset.rna
        count = min(max(rna.shape[0] // _CELLS_EACH, _FEWEST_METACELLS), _MOST_METACELLS, rna.shape[0])
        count = max(count, len(rna.labels.categories))
        metacells = pp.metacells(self.dataset, n_metacells=count, rng=self.rng, workers=self.workers)
        assert metacells.atac is not None
        return metacells.rna, metacells.atac

"""One TF x gene network for each group, whose dense scores exist only while a task works on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd


class Elements(NamedTuple):
    """CRE ``cre[n]`` carries ``share[n]`` of the score of the pair at position ``pair[n]``."""

    pair: np.ndarray
    cre: np.ndarray
    share: np.ndarray


class Source(Protocol):
    """What all groups share. ``part`` is what one group adds to it."""

    def scores(self, part: Any) -> np.ndarray:
        """Return the group's TF x gene scores, none negative."""

    def elements(self, part: Any, tfs: np.ndarray, genes: np.ndarray) -> Elements:
        """Return the CREs behind the distinct pairs ``(tfs[n], genes[n])``."""


@dataclass(frozen=True)
class Networks:
    """``cres`` is None where the networks name no regulatory elements; ``controls`` are (TFs, genes)."""

    groups: pd.Index
    tfs: pd.Index
    genes: pd.Index
    cres: pd.Index | None
    source: Source
    parts: Sequence[Any]
    controls: pd.DataFrame | None = None

    def keep(self, tfs: np.ndarray, genes: np.ndarray) -> "Networks":
        """Return the networks of the TFs and genes that the masks mark."""
        source = _Subset(self.source, np.flatnonzero(tfs), np.flatnonzero(genes))
        return replace(self, tfs=self.tfs[tfs], genes=self.genes[genes], source=source)


@dataclass(frozen=True)
class _Subset:
    source: Source
    tfs: np.ndarray
    genes: np.ndarray

    def scores(self, part: Any) -> np.ndarray:
        scores = self.source.scores(part)
        if scores.flags.f_contiguous:
            return scores.T.take(self.genes, axis=0).take(self.tfs, axis=1).T
        return scores.take(self.tfs, axis=0).take(self.genes, axis=1)

    def elements(self, part: Any, tfs: np.ndarray, genes: np.ndarray) -> Elements:
        return self.source.elements(part, self.tfs[tfs], self.genes[genes])


def require_groups(groups: Sequence[Any] | pd.Index) -> None:
    if len(groups) < 2:
        found = f"only one group, {groups[0]!r}" if len(groups) else "no group"
        raise ValueError(
            f"cRegulon compares groups and needs at least two, but there is {found}. "
            "Label the cells by cell type or cluster."
        )

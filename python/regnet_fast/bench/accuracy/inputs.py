"""What a method is given, and what it returns. No truth is among it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ... import pp

# Scores by task: "edges" (TF x target), "binding" (TF x peak), "contacts" (one for each of `pairs`),
# "modules" (TF x module), "rewiring" (by TF) and "drivers" (group x TF).
Answers = dict[str, Any]


@dataclass(frozen=True)
class Inputs:
    """``priors`` holds the ``tss``, ``binding`` and other such arguments of a fit on paired data."""

    rna: Any
    tfs: pd.Index
    targets: pd.Index
    atac: Any = None
    groupby: str | None = None
    states: str | None = None
    counts: bool = True
    priors: dict[str, Any] = field(default_factory=dict)
    pairs: pd.DataFrame | None = None

    @property
    def multiome(self) -> dict[str, Any]:
        return {"rna": self.rna, "atac": self.atac}

    @cached_property
    def expression(self) -> pd.DataFrame:
        """Cells x TFs and targets, log-normalised."""
        genes = self.tfs.union(self.targets, sort=False)
        values = log_normalized(self.rna) if self.counts else sparse.csr_array(self.rna.X)
        return pd.DataFrame(values[:, self.rna.var_names.get_indexer(genes)].toarray(), columns=genes)

    def subsample(self, share: float, rng: int) -> "Inputs":
        cells = np.random.default_rng(rng).permutation(self.rna.n_obs) < share * self.rna.n_obs
        return replace(
            self, rna=self.rna[cells].copy(), atac=None if self.atac is None else self.atac[cells].copy()
        )


def log_normalized(adata: Any) -> sparse.csr_array:
    counts = sparse.csr_array(adata.X, dtype=np.float32)
    return pp.scale_cells(counts, float(np.median(counts.sum(axis=1)))).log1p()


def most_variable(adata: Any, among: Iterable[bool], count: int) -> pd.Index:
    values = log_normalized(adata)
    variance = pd.Series((values**2).mean(axis=0) - values.mean(axis=0) ** 2, adata.var_names)
    return variance[np.asarray(among)].nlargest(count).index


def edge_scores(network: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
    """TF x target: each pair's largest absolute weight, or 0."""
    strongest = network.assign(weight=network["weight"].abs()).pivot_table(
        "weight", "source", "target", "max", observed=True
    )
    return strongest.reindex(index=inputs.tfs, columns=inputs.targets).fillna(0.0)

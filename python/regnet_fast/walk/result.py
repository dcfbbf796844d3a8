"""What the walks return."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast import kernels
from regnet_fast.io import Result
from regnet_fast.runtime import log

Aggregate = Literal["gmean", "hmean", "mean", "sum"]
AGGREGATES = ("gmean", "hmean", "mean", "sum")


def combine_layers(scores: np.ndarray, how: str) -> np.ndarray:
    """Combine along the first axis. As in MultiXrank, a zero in any layer makes any of the means zero."""
    if how not in AGGREGATES:
        raise ValueError(f"aggregate must be one of {', '.join(AGGREGATES)}, not {how!r}.")
    if len(scores) == 1:
        return scores[0]
    if how == "sum":
        return scores.sum(axis=0)
    with np.errstate(divide="ignore", over="ignore"):
        if how == "gmean":
            return np.exp(np.log(scores).mean(axis=0))
        if how == "hmean":
            return 1 / (1 / scores).mean(axis=0)
    return scores.mean(axis=0) * (scores > 0).all(axis=0)


def warn_unless_converged(solved: kernels.Walk) -> bool:
    if not solved.converged:
        log.warning("A walk did not converge, so its scores are approximate. Raise restart.")
    return solved.converged


@dataclass(kw_only=True, repr=False)
class Ranking(Result):
    """One walk from a set of seeds. `scores` has ``multiplex, node, layer, score`` for every state."""

    scores: pd.DataFrame
    converged: bool

    def ranking(self, aggregate: Aggregate = "gmean") -> pd.DataFrame:
        """``multiplex, node, score``, with each node's layers combined, best first in each multiplex."""
        parts = []
        for _, states in self.scores.groupby("multiplex", sort=False):
            nodes = states.iloc[: states["node"].nunique()][["multiplex", "node"]]
            combined = combine_layers(states["score"].to_numpy().reshape(-1, len(nodes)), aggregate)
            parts.append(nodes.assign(score=combined).sort_values("score", ascending=False, kind="stable"))
        return pd.concat(parts, ignore_index=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"scores": self.scores}


@dataclass(kw_only=True, repr=False)
class SeedScores(Result):
    """A walk from each seed. `values` is `seeds` x `nodes`, and is sparse where only the top were kept."""

    seeds: pd.Index
    nodes: pd.Index
    values: np.ndarray | sparse.csr_array
    converged: bool

    @property
    def scores(self) -> pd.DataFrame:
        """Seeds x nodes."""
        values = self.values if isinstance(self.values, np.ndarray) else self.values.toarray()
        return pd.DataFrame(values, index=self.seeds, columns=self.nodes, copy=False)

    def table(self) -> pd.DataFrame:
        """The positive scores as ``source`` (the seed), ``target, weight``, each seed's best first."""
        found = sparse.csr_array(self.values)
        spans = zip(found.indptr[:-1], found.indptr[1:], strict=True)
        order = np.concatenate([a + np.argsort(-found.data[a:b], kind="stable") for a, b in spans])
        sources = self.seeds.repeat(np.diff(found.indptr))
        return pd.DataFrame(
            {"source": sources, "target": self.nodes[found.indices[order]], "weight": found.data[order]}
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"scores": self.table()}

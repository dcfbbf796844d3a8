"""From weights to regulons, and from regulons to each cell's activity."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..runtime import Workers
from .moments import split_sets
from .ranks import rank_rows
from .regression import Regression

RANKINGS = ("expression", "weight", "r2")
_VALUES_PER_TASK = 1 << 21


def strongest(weights: np.ndarray, share: float) -> np.ndarray:
    """Mark each target's fewest TFs that hold ``share`` of its squared weights (TFs, targets)."""
    squares = np.square(np.ascontiguousarray(weights.T), dtype=float)
    descending = np.sort(squares)[:, ::-1]
    held = np.cumsum(descending, axis=1)
    last = (held >= share * held[:, -1:]).argmax(axis=1)
    weakest = descending[np.arange(len(last)), last]
    return ((squares >= weakest[:, None]) & (squares > 0)).T


def filter_weights(weights: np.ndarray, share: float) -> np.ndarray:
    """Each target's strongest TFs, in units of the root mean square of all its weights."""
    scale = np.sqrt(np.square(weights).sum(axis=0) / max(len(weights) - 1, 1))
    return np.divide(weights, scale, out=np.zeros_like(weights), where=strongest(weights, share))


@dataclass(frozen=True)
class Regulons:
    """One state's well-explained targets, their R2, and each TF's unsigned strength on them."""

    targets: np.ndarray
    r2: np.ndarray
    strength: np.ndarray


@dataclass(frozen=True)
class Scoring:
    """The filters that make regulons, and the options of the activity score."""

    weight_share: float = 0.9
    min_r2: float = 0.7
    top_share: float = 1.0
    top_targets: int | None = None
    rank_by: str = "expression"

    def __post_init__(self) -> None:
        for name in ("weight_share", "top_share"):
            if not 0 < getattr(self, name) <= 1:
                raise ValueError(f"{name} must be above 0 and at most 1, not {getattr(self, name)!r}")
        if not self.min_r2 <= 1:
            raise ValueError(f"min_r2 must be at most 1, not {self.min_r2!r}")
        if self.top_targets is not None and self.top_targets < 1:
            raise ValueError(f"top_targets must be at least 1 or None, not {self.top_targets!r}")
        if self.rank_by not in RANKINGS:
            raise ValueError(f"rank_by must be one of {RANKINGS}, not {self.rank_by!r}")

    def regulons(self, fitted: Regression) -> list[Regulons]:
        found = []
        for weights, r2 in zip(fitted.weights, fitted.r2, strict=True):
            targets = np.flatnonzero(r2 >= self.min_r2)
            strength = np.abs(filter_weights(weights[:-1, targets], self.weight_share))
            strength /= fitted.target_norms[targets]
            found.append(Regulons(targets, r2[targets], strength))
        return found


def score_cells(
    y: np.ndarray,
    states: Sequence[np.ndarray],
    regulons: Sequence[Regulons],
    scoring: Scoring,
    workers: Workers,
) -> np.ndarray:
    """Each cell's activity (cells, TFs) under its own state's regulons."""
    scores = np.full((len(y), len(regulons[0].strength)), np.nan, np.float32)
    owners, pieces = split_sets(states, max(1, _VALUES_PER_TASK // y.shape[1]))
    tasks = [(rows, regulons[owner]) for owner, rows in zip(owners, pieces, strict=True)]
    for rows, part in zip(pieces, workers.map(_score_rows, tasks, y, scoring), strict=True):
        scores[rows] = part
    return scores


def _score_rows(task: tuple[np.ndarray, Regulons], y: np.ndarray, scoring: Scoring) -> np.ndarray:
    rows, regulons = task
    return weighted_auc(y[rows], regulons, scoring)


def weighted_auc(y: np.ndarray, regulons: Regulons, scoring: Scoring) -> np.ndarray:
    """The mean rank of each TF's targets in each cell, weighted by strength, on a scale to 1.

    NaN where a TF has no target among those ranked. Rankings other than by expression give
    one row, which holds for every cell.
    """
    strength = regulons.strength
    n_targets = len(regulons.targets)
    n_ranked = int(scoring.top_share * n_targets)
    if n_ranked == 0:
        return np.full((1, len(strength)), np.nan)
    if scoring.rank_by == "expression":
        ranks = rank_rows(y.take(regulons.targets, axis=1))
    else:
        ranks = rank_rows(strength if scoring.rank_by == "weight" else regulons.r2[None])

    def weigh(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return (values * weights).sum(axis=1)[None] if scoring.rank_by == "weight" else values @ weights.T

    if n_ranked < n_targets:
        ranks = np.maximum(ranks - (n_targets - n_ranked), 0)
        total = weigh(ranks > 0, strength)
    else:
        total = strength.sum(axis=1)
    if scoring.top_targets is not None:
        strength = strength * (rank_rows(-strength) <= min(scoring.top_targets, n_ranked))
    return weigh(ranks, strength) / np.where(total > 0, n_ranked * total, np.nan)

"""How well scores rank true items above false ones. Tied items are never told apart by their order."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


@dataclass(frozen=True)
class Curve:
    """The true items (`hits`) and all items (`called`) at or above each true item's distinct score."""

    hits: np.ndarray
    called: np.ndarray
    true_scores: np.ndarray
    all_scores: np.ndarray

    @classmethod
    def of(cls, scores: ArrayLike, truth: ArrayLike) -> "Curve":
        values, true = _checked(scores, truth)
        # Two plain sorts are several times quicker than one argsort.
        true_scores, all_scores = np.sort(values[true]), np.sort(values)
        thresholds, first = np.unique(true_scores, return_index=True)
        called = len(all_scores) - np.searchsorted(all_scores, thresholds)
        return cls((len(true_scores) - first)[::-1], called[::-1], true_scores, all_scores)

    @property
    def chance(self) -> float:
        return len(self.true_scores) / len(self.all_scores)

    def aupr(self) -> float:
        return float((np.diff(self.hits, prepend=0) * self.hits / self.called).sum() / self.hits[-1])

    def best_f1(self) -> float:
        return float((2 * self.hits / (self.called + self.hits[-1])).max())

    def auc(self) -> float:
        n_true = len(self.true_scores)
        n_false = len(self.all_scores) - n_true
        if n_false == 0:
            return float("nan")
        below = sum(np.searchsorted(self.all_scores, self.true_scores, side).sum() for side in _SIDES) / 2
        return float((below - n_true**2 / 2) / (n_true * n_false))

    def top_precision(self, n: int) -> float:
        if n < 1:
            raise ValueError(f"The number of top items must be at least 1, not {n}.")
        n = min(n, len(self.all_scores))
        cut = self.all_scores[-n]
        (true_above, true_tied), (above, tied) = (
            _around(s, cut) for s in (self.true_scores, self.all_scores)
        )
        return (true_above + true_tied * (n - above) / tied) / n

    def summary(self, top: int) -> dict[str, float]:
        area = self.aupr()
        return {
            "chance": self.chance,
            "aupr": area,
            "aupr_ratio": area / self.chance,
            "best_f1": self.best_f1(),
            "auc": self.auc(),
            "top_precision": self.top_precision(top),
        }


def aupr(scores: ArrayLike, truth: ArrayLike) -> float:
    """Area under the precision-recall curve, as average precision. `truth` is boolean, shaped as `scores`."""
    return Curve.of(scores, truth).aupr()


def aupr_ratio(scores: ArrayLike, truth: ArrayLike) -> float:
    """`aupr` divided by the share of true items: 1 is chance."""
    curve = Curve.of(scores, truth)
    return curve.aupr() / curve.chance


def best_f1(scores: ArrayLike, truth: ArrayLike) -> float:
    """The largest harmonic mean of precision and recall over all thresholds."""
    return Curve.of(scores, truth).best_f1()


def auc(scores: ArrayLike, truth: ArrayLike) -> float:
    """Area under the ROC curve: how often a true item outscores a false one. NaN with no false item."""
    return Curve.of(scores, truth).auc()


def top_precision(scores: ArrayLike, truth: ArrayLike, n: int) -> float:
    """The true share of the `n` best items. Items tied at the cut count by their mean."""
    return Curve.of(scores, truth).top_precision(n)


def _checked(scores: ArrayLike, truth: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    values, true = np.asarray(scores), np.asarray(truth)
    if values.shape != true.shape:
        raise ValueError(f"scores has shape {values.shape} and truth {true.shape}: they must be the same.")
    if values.dtype.kind != "f":
        values = values.astype(np.float64)
    if np.isnan(values).any():
        raise ValueError("scores holds NaN. Give unscored items the lowest score, or leave them out.")
    if true.dtype != bool and not np.isin(true, (0, 1)).all():
        raise ValueError("truth must hold only True and False, or 1 and 0. Are the arguments swapped?")
    if not true.any():
        raise ValueError("truth holds no true item, so there is nothing to rank.")
    return values.ravel(), true.astype(bool, copy=False).ravel()


def _around(ascending: np.ndarray, value: float) -> tuple[int, int]:
    """How many are above `value`, and how many equal it."""
    first, last = (int(np.searchsorted(ascending, value, side)) for side in _SIDES)
    return len(ascending) - last, last - first

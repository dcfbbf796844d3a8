"""A motif's integer scores, and the score that makes a site."""

import numpy as np

from .motifs import Motif

UNITS_A_NAT = 100  # scores are whole hundredths, so that thresholds and sums are exact


def log_odds(motif: Motif) -> np.ndarray:
    """Width x 4 integer scores against equally likely bases."""
    return np.rint(UNITS_A_NAT * np.log(4 * motif.probabilities)).astype(np.int64)


def threshold(motif: Motif, p_value: float) -> int:
    """The lowest score that at most ``p_value`` of all words reach; for a short motif, its best."""
    if motif.threshold is not None:
        return max(1, round(UNITS_A_NAT * motif.threshold))
    scores = log_odds(motif)
    best = int(scores.max(axis=1).sum())
    chance = np.zeros(max(best, 1))  # of each loss against the best word, while the score is above 0
    chance[0] = 1
    for losses in (scores.max(axis=1, keepdims=True) - scores).tolist():
        before, chance = chance / 4, np.zeros_like(chance)
        for loss in losses:
            chance[loss:] += before[: max(len(before) - loss, 0)]
    rare_losses = int(np.searchsorted(np.cumsum(chance), p_value, side="right"))
    return max(1, best - max(rare_losses - 1, 0))

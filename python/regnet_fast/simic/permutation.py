"""Shuffling the states' labels: the null of the dissimilarity score, and p-values from few shuffles."""

from dataclasses import dataclass

import numpy as np

from ..runtime import Workers
from .dissimilarity import minmax_distance
from .regression import Lasso, hold_out, regress
from .regulons import Scoring, score_cells
from .states import rows_by_state

# With m TFs the least pooled p-value is 1 / ((n + 1) m), and one TF alone needs 0.05 / m.
MIN_PERMUTATIONS = 19


@dataclass(frozen=True)
class Refit:
    """The whole fit, from imputed values and labels to each TF's dissimilarity."""

    x: np.ndarray
    y: np.ndarray
    lasso: Lasso
    scoring: Scoring
    start: np.ndarray


def refit_scores(task: tuple[np.ndarray, np.random.SeedSequence], refit: Refit) -> tuple[np.ndarray, bool]:
    """The dissimilarities under a task's labels, and whether their fit converged."""
    codes, seed = task
    states, workers = rows_by_state(codes, len(refit.lasso.coupling)), Workers(1)
    split, min_r2 = hold_out(states, np.random.default_rng(seed)), refit.scoring.min_r2
    fitted = regress(refit.x, refit.y, split, refit.lasso, workers, start=refit.start, min_r2=min_r2)
    scores = score_cells(refit.y, states, refit.scoring.regulons(fitted), refit.scoring, workers)
    return minmax_distance(scores, states), fitted.converged


def pooled_test(observed: np.ndarray, null: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each TF's z-score and one-sided p-value, given its statistic in every shuffle (shuffles, TFs).

    One TF's shuffles cannot give a p-value below 1 / (shuffles + 1), which no FDR over many TFs
    would pass. So each value is standardised by the TF's other shuffles, and the standardised
    values of all TFs, the observed ones too, form one null. A TF that most shuffles leave without
    a value gets NaN.
    """
    values = np.vstack([observed, null]).astype(float)
    counted = np.isfinite(values) & (np.arange(len(values)) > 0)[:, None]
    terms = np.where(counted, values, 0)
    n_others, total, squares = (part.sum(axis=0) - part for part in (counted * 1, terms, terms**2))
    n_others = np.maximum(n_others, 2)
    mean = total / n_others
    variance = (squares - total * mean) / (n_others - 1)
    # Without a floor, a statistic that rarely moves would give huge z-scores, and fill the null's tail.
    z = (values - mean) / np.sqrt(np.maximum(variance, (0.01 * mean) ** 2 + 1e-12))
    z[:, 2 * counted.sum(axis=0) <= len(null)] = np.nan
    pool = np.sort(z[np.isfinite(z)])
    at_least = len(pool) - pool.searchsorted(z[0])
    return z[0], at_least / np.where(np.isnan(z[0]), np.nan, len(pool))


def false_discovery_rate(p_values: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg over the p-values that are not NaN."""
    from scipy.stats import false_discovery_control

    adjusted, tested = np.full(len(p_values), np.nan), np.isfinite(p_values)
    adjusted[tested] = false_discovery_control(p_values[tested])
    return adjusted

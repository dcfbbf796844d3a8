"""The TF pairs of each module that stand out from a Gamma fitted to its pair effects."""

import numpy as np
import pandas as pd
from scipy.special import digamma, gammaincc, gammainccinv, gammaln, polygamma

_TOP_TFS = 90
# The location is sought between these many standard deviations below the smallest value.
_NEAREST, _FARTHEST = 1e-6, 1e2
_GRID, _ZOOMS = 17, 4


def significant_pairs(membership: pd.DataFrame, *, max_p: float = 0.05) -> pd.DataFrame:
    """Test the pairs among each module's 90 leading TFs.

    Parameters
    ----------
    membership
        TF x module.
    max_p
        The largest upper-tail probability kept. It describes a pair's place in its module, and is not
        adjusted. A module whose TFs are all alike has no pairs.

    Returns
    -------
    ``module, tf1, tf2, effect, p_value``, strongest first in each module. The effect is the product of the
    two memberships.
    """
    if not 0 < max_p <= 1 or not np.isfinite(membership.to_numpy(np.float64)).all():
        raise ValueError("membership must hold finite numbers, and max_p be above 0 and at most 1.")
    tables = []
    for module, column in membership.items():
        top = column.nlargest(_TOP_TFS)
        first, second = np.triu_indices(len(top), 1)
        effect = top.to_numpy(np.float64)[first] * top.to_numpy(np.float64)[second]
        kept, p_value = _outliers(effect, max_p)
        names = {"tf1": top.index[first[kept]], "tf2": top.index[second[kept]]}
        tables.append(pd.DataFrame({"module": module, **names, "effect": effect[kept], "p_value": p_value}))
    return pd.concat(tables, ignore_index=True)


def _outliers(values: np.ndarray, max_p: float) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the values in the upper tail, largest first, and their tail probabilities."""
    if len(values) < 3 or values.std() < 1e-12:
        return np.empty(0, int), np.empty(0)
    shape, location, scale = fit_gamma(values)
    standard = (values - location) / scale
    kept = np.flatnonzero(standard >= gammainccinv(shape, max_p))
    kept = kept[np.argsort(-values[kept], kind="stable")]
    return kept, gammaincc(shape, standard[kept])


def fit_gamma(values: np.ndarray) -> tuple[float, float, float]:
    """Return the most likely shape, location and scale, by searching the location's profile likelihood.

    With a shape under 1 the likelihood has no maximum, and the location stops just below the smallest value.
    """
    excess = values - values.min()
    low, high = values.std() * _NEAREST, values.std() * _FARTHEST
    for _ in range(_ZOOMS):
        gaps = np.geomspace(low, high, _GRID)
        mean, mean_log = excess.mean() + gaps, np.log(excess + gaps[:, None]).mean(axis=1)
        shape = _shape(np.log(mean) - mean_log)
        best = int(np.argmax((shape - 1) * mean_log - shape * (1 + np.log(mean / shape)) - gammaln(shape)))
        low, high = gaps[max(best - 1, 0)], gaps[min(best + 1, _GRID - 1)]
    return shape[best], values.min() - gaps[best], mean[best] / shape[best]


def _shape(spread: np.ndarray) -> np.ndarray:
    """Solve ``log(shape) - digamma(shape) = spread`` by Newton's method, from a close approximation."""
    shape = (3 - spread + np.sqrt((spread - 3) ** 2 + 24 * spread)) / (12 * spread)
    for _ in range(3):
        shape -= (np.log(shape) - digamma(shape) - spread) / (1 / shape - polygamma(1, shape))
    return shape

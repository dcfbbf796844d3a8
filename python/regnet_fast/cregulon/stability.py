"""How well modules survive resampling the cells."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..metrics import match_modules


def draw_cells(labels: pd.Categorical, random: np.random.Generator) -> np.ndarray:
    """How often each cell is drawn, when each group is drawn from with replacement, keeping its size."""
    sizes = np.bincount(labels.codes)
    places = (np.cumsum(sizes) - sizes)[labels.codes] + random.integers(sizes[labels.codes])
    return np.bincount(np.argsort(labels.codes, kind="stable")[places], minlength=len(labels))


def summarize(membership: pd.DataFrame, refits: Iterable[pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the stability of each module, and of each TF's place in its main module."""
    home = _main_modules(membership)
    cosines, stays = [], []
    for refit in refits:
        matches = match_modules(membership, refit)
        cosines.append(matches["cosine"].to_numpy())
        stays.append(home.map(matches["match"]) == _main_modules(refit).reindex(home.index))
    modules = {"stability": np.mean(cosines, axis=0), "worst": np.min(cosines, axis=0)}
    tfs = {
        "module": home,
        "membership": membership.max(axis=1)[home.index],
        "stability": np.mean(stays, axis=0),
    }
    return pd.DataFrame(modules, membership.columns), pd.DataFrame(tfs)


def _main_modules(membership: pd.DataFrame) -> pd.Series:
    return membership[membership.max(axis=1) > 0].idxmax(axis=1)

"""Expression by group, and each TF's specificity to a group (ESI)."""

import numpy as np
import pandas as pd

from .. import pp
from ..io import Modality
from ..runtime import Workers


def specificity(means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return ``clip(inside / outside - 0.5, 0, 1)`` of group x gene means, each over ``sizes`` cells."""
    others = np.where(np.eye(len(sizes), dtype=bool), 0, sizes)
    outside = np.einsum("kj,jg->kg", others / others.sum(axis=1, keepdims=True), means)
    return np.clip(means / np.where(outside > 0, outside, 1e-4) - 0.5, 0, 1)


def per_million(sums: np.ndarray, groups: pd.Index, what: str) -> np.ndarray:
    if not 0 <= sums.min() <= sums.max() < np.inf:
        raise ValueError(
            f"The {what} holds negative, infinite or missing values: give counts, not scaled data."
        )
    totals = sums.sum(axis=1, keepdims=True)
    if not totals.all():
        raise ValueError(f"The {what} of group {groups[totals.argmin()]!r} is all zero.")
    return sums * (1e6 / totals)


def group_cpm(modality: Modality, draws: np.ndarray | None, workers: Workers) -> np.ndarray:
    """Groups x features in counts per million; ``draws`` says how often each cell counts."""
    groups = modality.labels.categories
    weights = pp.indicator(modality.labels.codes, len(groups))
    sums = pp.sum_cells(modality, weights if draws is None else weights.multiply(draws), workers)
    return per_million(sums, groups, f"{modality.name} data")


def tf_specificity(cpm: np.ndarray, tfs: np.ndarray, rna: Modality) -> pd.DataFrame:
    """The group x TF ESI of the genes at positions ``tfs``."""
    esi = specificity(cpm[:, tfs], np.bincount(rna.labels.codes))
    return pd.DataFrame(esi, rna.labels.categories, rna.features[tfs])

"""Score predicted pairs of peaks against false pairs that lie just as far apart."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from regnet_fast.io import LeftOut

from .ranking import auc

_ROUNDS = 200
_TOLERANCE = 0.1
_STRIDE = 2.0**42  # Lays the chromosomes far apart along one line.


def matched_pairs(peaks: Iterable[str], pairs: ArrayLike, rng: int = 0) -> np.ndarray:
    """For each true pair, a random other pair on its chromosome, at its distance to within 10%.

    Parameters
    ----------
    peaks
        Names such as ``chr1:100-200``.
    pairs
        (n, 2) positions in `peaks`. A pair across two chromosomes is matched by another across them.

    Returns
    -------
    (n, 2) positions in `peaks`; a row is -1 where no such pair was found.
    """
    from regnet_fast.genome import parse_peaks

    spans = parse_peaks(peaks)
    true = np.asarray(pairs)
    if true.ndim != 2 or true.shape[1] != 2 or true.dtype.kind not in "iu" or not true.size:
        raise ValueError("pairs must be an (n, 2) array of positions in peaks, with at least one row.")
    if true.min() < 0 or true.max() >= len(spans):
        raise ValueError(f"pairs holds a position outside the {len(spans):,} peaks.")

    chrom = pd.factorize(spans["chrom"])[0]
    place = chrom * _STRIDE + (spans["start"] + spans["end"]).to_numpy() / 2
    order, sizes = np.argsort(place, kind="stable"), np.bincount(chrom)
    starts, midpoints = np.cumsum(sizes) - sizes, (place[order][1:] + place[order][:-1]) / 2
    taken = pd.Index(_keys(true, len(spans))).unique()
    random = np.random.default_rng(rng)

    matched, waiting = np.full(true.shape, -1), np.arange(len(true))
    for _ in range(_ROUNDS):
        homes = chrom[true[waiting]]
        across = homes[:, 0] != homes[:, 1]
        distance = np.abs(np.diff(place[true[waiting]]))[:, 0]
        drawn = order[starts[homes] + random.integers(sizes[homes])]
        aim = place[drawn[:, 0]] + random.choice([-1, 1], len(waiting)) * distance
        drawn[~across, 1] = order[np.searchsorted(midpoints, aim[~across])]
        miss = np.abs(np.abs(np.diff(place[drawn]))[:, 0] - distance)
        fresh = (drawn[:, 0] != drawn[:, 1]) & (taken.get_indexer(_keys(drawn, len(spans))) < 0)
        good = fresh & (across | (miss <= _TOLERANCE * distance))
        matched[waiting[good]] = drawn[good]
        waiting = waiting[~good]
        if not len(waiting):
            break
    return matched


def pair_auc(
    score: Callable[[np.ndarray, np.ndarray], ArrayLike], peaks: Iterable[str], pairs: ArrayLike, rng: int = 0
) -> float:
    """The AUC of true pairs of peaks against `matched_pairs`, so that nearness alone scores about 0.5.

    ``score(first, second)`` gets two arrays of positions in `peaks`, and returns each pair's score.
    """
    false = matched_pairs(peaks, pairs, rng)
    found = false[:, 0] >= 0
    if not found.any():
        raise ValueError("No false pair lies at the distance of a true one. Give more peaks.")
    LeftOut().add("true pairs", "no false pair at their distance", int((~found).sum()))
    both = np.vstack([np.asarray(pairs)[found], false[found]])
    return auc(score(both[:, 0], both[:, 1]), np.arange(len(both)) < found.sum())


def _keys(pairs: np.ndarray, n_peaks: int) -> np.ndarray:
    return pairs.min(axis=1).astype(np.int64) * n_peaks + pairs.max(axis=1).astype(np.int64)

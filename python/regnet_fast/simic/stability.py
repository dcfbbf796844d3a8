"""How often each edge is found again in half of the cells."""

import numpy as np

from ..pp.diffusion import diffusion
from ..runtime import Workers
from .moments import sum_moments
from .preparation import Sample
from .regression import Lasso
from .regulons import Scoring, strongest
from .states import rows_by_state


def edge_frequencies(
    sample: Sample,
    signs: np.ndarray,
    lasso: Lasso,
    scoring: Scoring,
    seeds: list[np.random.SeedSequence],
    workers: Workers,
) -> tuple[np.ndarray, bool]:
    """The frequency of each non-zero of ``signs`` (states, TFs, targets), and whether all fits converged."""
    results = workers.map(_reselected, seeds, sample, signs, lasso, scoring.weight_share, label="resamples")
    found, converged = zip(*results, strict=True)
    return np.mean(found, axis=0), all(converged)


def _reselected(
    seed: np.random.SeedSequence, sample: Sample, signs: np.ndarray, lasso: Lasso, weight_share: float
) -> tuple[np.ndarray, bool]:
    """Which edges a random half of each state selects with the same sign.

    The half is imputed anew: values imputed from all cells would carry the other half with them.
    """
    rng, workers, n_states = np.random.default_rng(seed), Workers(1), len(lasso.coupling)
    halves = [rng.permutation(rows)[: len(rows) // 2] for rows in rows_by_state(sample.codes, n_states)]
    rows = np.sort(np.concatenate(halves))
    x, y = sample.x[rows], sample.y[rows]
    if sample.coordinates is not None:
        graph = diffusion(sample.coordinates[rows], rng=int(rng.integers(2**31)), workers=workers)
        graph.smooth(x)
        graph.smooth(y)
    states = rows_by_state(sample.codes[rows], n_states)
    selected, converged = np.zeros_like(signs), True
    for block, part in lasso.target_blocks(x.shape[1]):
        weights, exact = part.solve(sum_moments(x, y[:, block], states, workers))
        selected[:, :, block] = [np.sign(w) * strongest(w, weight_share) for w in weights[:, :-1]]
        converged &= exact
    return (selected == signs)[signs != 0], converged

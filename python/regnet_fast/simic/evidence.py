"""The table of TFs: each one's dissimilarity, and the two tests against shuffled labels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..runtime import Workers, blas_threads
from .permutation import Refit, false_discovery_rate, pooled_test, refit_scores
from .preparation import Prepared
from .regression import Lasso, pooled_weights
from .regulons import Scoring
from .rewiring import common_residuals, rewiring_scores

# A shuffle of the rewiring test costs two matrix products and no fit, so it gets more of them.
_REWIRING_SHUFFLES_PER_REFIT = 3
# At this duality gap a score is within about 0.001 of the exact fit's; between shuffles it moves by 0.05.
_REFIT_GAP = 1e-4


def score_evidence(
    prepared: Prepared,
    scores: np.ndarray,
    lasso: Lasso,
    scoring: Scoring,
    n_permutations: int,
    seed: np.random.SeedSequence,
    workers: Workers,
) -> tuple[pd.DataFrame, bool]:
    """``null, score_p_value, score_fdr``, and whether every refit converged.

    If the sample is not all cells, its own score is what the shuffles are compared with.
    """
    rows, codes = prepared.sample.rows, prepared.sample.codes
    rng = np.random.default_rng(seed)
    labels = [rng.permutation(codes) for _ in range(n_permutations)]
    if is_partial := len(rows) < len(prepared.cells):
        labels.append(codes)
    x, y, lasso = prepared.x[rows], prepared.y[rows], replace(lasso, tol=_REFIT_GAP)
    # Shuffled states are alike, so their networks lie near the one for all cells.
    refit = Refit(x, y, lasso, scoring, start=pooled_weights(x, y, lasso, Workers(workers.n_threads)))
    tasks = list(zip(labels, seed.spawn(len(labels)), strict=True))
    null, converged = zip(*workers.map(refit_scores, tasks, refit, label="permutations"), strict=True)
    observed, shuffled = null[-1] if is_partial else scores, np.array(null[:n_permutations])
    p_values = np.where(np.isnan(scores), np.nan, pooled_test(observed, shuffled)[1])
    table = {"null": pd.DataFrame(shuffled).mean().to_numpy(), "score_p_value": p_values}
    return pd.DataFrame(table | {"score_fdr": false_discovery_rate(p_values)}, prepared.tfs), all(converged)


def rewiring_evidence(
    prepared: Prepared, n_permutations: int, seed: np.random.SeedSequence, workers: Workers
) -> pd.DataFrame:
    """``rewiring, p_value, fdr``."""
    sample, rng = prepared.sample, np.random.default_rng(seed)
    with blas_threads(1):
        residuals = common_residuals(sample.x, sample.y, sample.codes, prepared.own_tf)
    shuffles = [rng.permutation(sample.codes) for _ in range(_REWIRING_SHUFFLES_PER_REFIT * n_permutations)]
    observed, *null = workers.map(rewiring_scores, [sample.codes, *shuffles], residuals, label="rewiring")
    z, p_values = pooled_test(observed, np.array(null))
    table = {"rewiring": z, "p_value": p_values, "fdr": false_discovery_rate(p_values)}
    return pd.DataFrame(table, prepared.tfs)

"""How well a CRE's other factors and its traits predict each factor's site: one logistic model a factor."""

import numpy as np
from scipy import sparse

from regnet_fast.kernels._product import sparse_product
from regnet_fast.runtime import Workers
from regnet_fast.smogt.pairs import blocks

_RIDGE = 10.0
_ITERATIONS = 20
_MOST_VALUES = 8_000_000
_TFS_A_TASK = 112  # what the sparse product holds in registers


def fit_cobinding(binding: sparse.csr_array, traits: np.ndarray, workers: Workers) -> np.ndarray:
    """Coefficients, (TFs + traits + 1) x TFs, of the log odds of a site against the factor's usual odds.

    A factor's own coefficient is 0. All models share one bound on the Hessian, so an accelerated step for
    all of them is three matrix products.
    """
    n_cres, n_tfs = binding.shape
    sample = slice(None, None, -(-n_cres * n_tfs // _MOST_VALUES))
    design = predictors(binding[sample], traits[sample])
    dense = design.toarray()
    gram = (dense.T @ dense).astype(np.float64)
    centre = np.append(gram[-1, :-1] / len(dense), 0)
    centred = gram - np.outer(centre, gram[-1]) - np.outer(gram[-1] - len(dense) * centre, centre)
    inverse = np.linalg.inv(centred / 4 + _RIDGE * np.eye(len(centre)))
    shared = design, design.T.tocsr(), *(part.astype(np.float32) for part in (gram, centre, inverse))
    return np.hstack(list(workers.map(_fit_factors, blocks(n_tfs, _TFS_A_TASK), *shared)))


def _fit_factors(
    tfs: np.ndarray,
    design: sparse.csr_array,
    transposed: sparse.csr_array,
    gram: np.ndarray,
    centre: np.ndarray,
    inverse: np.ndarray,
) -> np.ndarray:
    """The steps are those of a centred design. So that it stays sparse, its last column takes the centre."""
    share = (gram[-1, tfs] + 0.5) / (design.shape[0] + 1)
    usual, own = np.log(share / (1 - share)), (tfs, np.arange(len(tfs)))
    observed, own_steps = gram[:, tfs], inverse[:, tfs] / inverse[tfs, tfs]
    weights = ahead = np.zeros((len(centre), len(tfs)), np.float32)
    for iteration in range(_ITERATIONS):
        against = -ahead
        against[-1] += centre @ ahead - usual
        odds = sparse_product(design, against)
        with np.errstate(over="ignore"):  # NumPy's exp is vectorised, and SciPy's expit is not
            fitted = np.divide(1, np.add(np.exp(odds, out=odds), 1, out=odds), out=odds)
        slope = observed - sparse_product(transposed, fitted)
        step = inverse @ (slope - np.outer(centre, slope[-1]) - _RIDGE * ahead)
        step -= own_steps * step[own]
        step[own] = 0
        before, weights = weights, ahead + step
        ahead = weights + iteration / (iteration + 3) * (weights - before)
    weights[-1] -= centre @ weights
    return weights


def predictors(binding: sparse.csr_array, traits: np.ndarray) -> sparse.csr_array:
    """What the coefficients multiply: CREs x (TFs + traits + 1)."""
    others = sparse.csr_array(np.column_stack([traits, np.ones(len(traits))]))
    return sparse.hstack([binding > 0, others], format="csr", dtype=np.float32)

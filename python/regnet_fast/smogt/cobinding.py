"""How well a CRE's other factors and its traits predict each factor's site: one logistic model a factor."""

import numpy as np
from scipy import sparse
from scipy.special import expit

_RIDGE = 10.0
_ITERATIONS = 20
_MOST_VALUES = 8_000_000


def fit_cobinding(binding: sparse.csr_array, traits: np.ndarray) -> np.ndarray:
    """Coefficients, (TFs + traits + 1) x TFs, of the log odds of a site against the factor's usual odds.

    A factor's own coefficient is 0. All models share one bound on the Hessian, so an accelerated step for
    all of them is three matrix products.
    """
    n_cres, n_tfs = binding.shape
    sample = slice(None, None, -(-n_cres * n_tfs // _MOST_VALUES))
    design = predictors(binding[sample], traits[sample])
    bound = design[:, :n_tfs].copy()
    centre = np.append(design[:, :-1].mean(axis=0), np.float32(0))
    design -= centre
    share = (bound.sum(axis=0) + 0.5) / (len(bound) + 1)
    usual = np.log(share / (1 - share))
    inverse = np.linalg.inv((design.T @ design).astype(np.float64) / 4 + _RIDGE * np.eye(len(centre)))
    inverse = inverse.astype(np.float32)
    weights = ahead = np.zeros((len(centre), n_tfs), np.float32)
    for iteration in range(_ITERATIONS):
        step = inverse @ (design.T @ (bound - expit(design @ ahead + usual)) - _RIDGE * ahead)
        step -= inverse[:, :n_tfs] * (step.diagonal() / inverse.diagonal()[:n_tfs])
        np.fill_diagonal(step, 0)
        before, weights = weights, ahead + step
        ahead = weights + iteration / (iteration + 3) * (weights - before)
    weights[-1] -= centre @ weights
    return weights


def predictors(binding: sparse.csr_array, traits: np.ndarray) -> np.ndarray:
    """What the coefficients multiply: CREs x (TFs + traits + 1)."""
    return np.hstack([binding.toarray() > 0, traits, np.ones((len(traits), 1))], dtype=np.float32)

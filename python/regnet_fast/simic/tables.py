"""The fit's arrays as tables."""

import numpy as np
import pandas as pd

from .preparation import Prepared
from .regression import Regression
from .regulons import Scoring, strongest

Places = tuple[np.ndarray, ...]


def selected_weights(fitted: Regression, scoring: Scoring) -> np.ndarray:
    """Which weights (states, TFs, targets) pass the weight filter."""
    return np.stack([strongest(weights[:-1], scoring.weight_share) for weights in fitted.weights])


def edge_table(prepared: Prepared, fitted: Regression, places: Places) -> pd.DataFrame:
    state, tf, target = places
    return pd.DataFrame(
        {
            "state": state_labels(prepared, state),
            "source": prepared.tfs[tf],
            "target": prepared.targets[target],
            "weight": fitted.weights[state, tf, target].astype(float),
        }
    )


def target_table(prepared: Prepared, fitted: Regression, selected: np.ndarray, min_r2: float) -> pd.DataFrame:
    state, target = np.indices(fitted.r2.shape).reshape(2, -1)
    return pd.DataFrame(
        {
            "state": state_labels(prepared, state),
            "target": prepared.targets[target],
            "intercept": fitted.weights[:, -1].ravel().astype(float),
            "r2": fitted.r2.ravel(),
            "standard_error": fitted.standard_error.ravel(),
            "n_tfs": selected.sum(axis=1).ravel(),
            "kept": fitted.r2.ravel() >= min_r2,
        }
    )


def tie_table(prepared: Prepared) -> pd.DataFrame:
    coupling = prepared.states.coupling
    state, other = np.nonzero(np.triu(coupling))
    names = {"state": state_labels(prepared, state), "other": state_labels(prepared, other)}
    return pd.DataFrame(names).assign(strength=coupling[state, other])


def state_labels(prepared: Prepared, codes: np.ndarray) -> pd.Categorical:
    states = prepared.states
    return pd.Categorical.from_codes(codes, states.names.rename(None), ordered=states.layout == "chain")

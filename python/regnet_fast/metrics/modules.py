"""Agreement between two sets of modules."""

import numpy as np
import pandas as pd


def match_modules(reference: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """Pair the columns of two TF x module tables one to one, for the greatest total cosine.

    Only the TFs of ``reference`` count; those that ``found`` lacks are in none of its modules.

    Returns
    -------
    For each module of ``reference``, its ``match`` and their ``cosine`` (missing and 0 if none is left).
    """
    from scipy.optimize import linear_sum_assignment

    ours, theirs = reference.to_numpy(), found.reindex(reference.index, fill_value=0).to_numpy()
    norms = np.outer(np.linalg.norm(ours, axis=0), np.linalg.norm(theirs, axis=0))
    cosines = np.einsum("il,im->lm", ours, theirs) / np.where(norms > 0, norms, 1)
    rows, columns = linear_sum_assignment(cosines, maximize=True)
    matches = pd.DataFrame(
        {"match": found.columns[columns], "cosine": cosines[rows, columns]}, reference.columns[rows]
    )
    return matches.reindex(reference.columns).fillna({"cosine": 0.0})

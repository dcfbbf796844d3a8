"""Hub and authority scores (Kleinberg 1999) of each state's network."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from .permutation import false_discovery_rate
from .result import SimicResult


def centrality(result: SimicResult) -> pd.DataFrame:
    """``state, role, gene, score``: each TF's score as a hub, and each target's as an authority.

    The scores are the leading singular vectors of the edges' absolute weights, scaled to a largest
    value of 1 in each state. A gene without edges in a state scores 0.
    """
    tfs, targets = result.activity.columns, pd.Index(result.targets["target"].unique())
    roles = np.repeat(["hub", "authority"], [len(tfs), len(targets)])
    parts = []
    for state, edges in result.edges.groupby("state", observed=True):
        places = tfs.get_indexer(edges["source"]), targets.get_indexer(edges["target"])
        weights = sparse.csr_array((edges["weight"].abs().to_numpy(), places), shape=(len(tfs), len(targets)))
        _, leading = linalg.eigh((weights @ weights.T).toarray(), subset_by_index=[len(tfs) - 1] * 2)
        authorities = np.abs(leading[:, 0]) @ weights
        hubs = weights @ authorities
        scores = np.r_[hubs / hubs.max(), authorities / authorities.max()]
        parts.append(
            pd.DataFrame({"state": state, "role": roles, "gene": tfs.append(targets), "score": scores})
        )
    return pd.concat(parts, ignore_index=True).astype({"state": result.states.dtype})


def compare_centrality(scores: pd.DataFrame) -> pd.DataFrame:
    """Compare each pair of states in :func:`centrality`'s table, by Wilcoxon's signed-rank test.

    Returns
    -------
    ``role, state, other, n_genes, median_change, p_value, fdr``. The test is two-sided and paired
    by gene; ``n_genes`` counts those whose scores differ, and the change is ``other`` - ``state``.
    """
    from scipy.stats import wilcoxon

    rows = []
    for role, part in scores.groupby("role", sort=False):
        by_state = part.pivot(index="gene", columns="state", values="score").dropna(axis=1, how="all")
        for (state, first), (other, second) in combinations(by_state.items(), 2):
            change = second.to_numpy() - first.to_numpy()
            change = change[change != 0]
            test = (np.median(change), wilcoxon(change).pvalue) if len(change) else (0.0, 1.0)
            rows.append((role, state, other, len(change), *test))
    table = pd.DataFrame(rows, columns=["role", "state", "other", "n_genes", "median_change", "p_value"])
    return table.assign(fdr=false_discovery_rate(table["p_value"].to_numpy()))

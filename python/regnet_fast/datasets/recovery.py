"""Scores of results against a simulation's truth. Whatever a result omits counts as ranked last."""

import numpy as np
import pandas as pd

from .. import metrics
from .truth import Truth

Row = tuple[str, str, float, float]  # what, metric, value, chance

_SHUFFLES = 50


def modules(membership: pd.DataFrame, truth: Truth) -> list[Row]:
    # Memberships sum to 1 for every TF, so a TF in no planted module has no right answer.
    planted = truth.membership[truth.membership.any(axis=1)]
    _require_known(membership.index, planted.index, "membership's index")
    found, rng = membership.reindex(planted.index, fill_value=0), np.random.default_rng(0)
    orders = [found.index, *(rng.permutation(found.index) for _ in range(_SHUFFLES))]
    cosine, *shuffled = (
        metrics.match_modules(planted, found.set_axis(order))["cosine"].mean() for order in orders
    )
    return [("TF modules", "mean cosine", cosine, float(np.mean(shuffled)))]


def edges(network: pd.DataFrame, truth: Truth, genes: pd.Index) -> list[Row]:
    tfs = truth.membership.index
    scores = metrics.score_network(
        network[["source", "target", "weight"]], truth.weights, sources=tfs, targets=genes.difference(tfs)
    )
    return [("TF-target edges", "AUPR", scores["aupr"], scores["chance"])]


def rewired(evidence: pd.Series, truth: Truth) -> list[Row]:
    tfs = truth.membership.index
    _require_known(evidence.index, tfs, "rewiring's index")
    scores = evidence.reindex(tfs).astype(float).fillna(-np.inf)
    return [("rewired TFs", "AUROC", metrics.auc(scores, tfs.isin(truth.rewired)), 0.5)]


def binding(scores: pd.DataFrame, truth: Truth, peaks: pd.Index) -> list[Row]:
    _require_known(scores.index, truth.membership.index, "binding's index")
    _require_known(scores.columns, peaks, "binding's columns")
    scores = scores.astype(float).reindex(index=truth.membership.index, columns=peaks).fillna(-np.inf)
    rows = []
    for what, sites in [
        ("bound sites", truth.binding),
        ("active sites", truth.binding[truth.binding["active"]]),
    ]:
        by_tf = metrics.per_tf(scores, sites, min_sites=1, candidates="all")
        rows.append((what, "mean AUPR of a TF", by_tf["aupr"].mean(), by_tf["chance"].mean()))
    return rows


def drivers(table: pd.DataFrame, truth: Truth) -> list[Row]:
    groups, tfs = truth.association.index, truth.membership.index
    _require_known(pd.Index(table["group"]), groups, "drivers' groups")
    scores = table.astype({"group": str, "tf": str}).pivot(index="group", columns="tf", values="score")
    scores = scores.reindex(index=groups, columns=tfs).fillna(-np.inf)
    planted = [(scores.loc[group], tfs.isin(own)) for group, own in truth.drivers.groupby("group")["tf"]]
    top = np.mean([metrics.top_precision(score, true, true.sum()) for score, true in planted])
    return [
        ("driver TFs", "AUROC", float(np.mean([metrics.auc(score, true) for score, true in planted])), 0.5),
        ("driver TFs", "share ranked first", float(top), float(np.mean([true for _, true in planted]))),
    ]


def _require_known(names: pd.Index, known: pd.Index, what: str) -> None:
    if not names.isin(known).any():
        raise ValueError(f"{what} must hold this simulation's names, such as {known[0]}.")

"""Score predicted binding or regulation against a table of known edges."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd

from regnet_fast.io import LeftOut, Table, match_names, read_network, read_table

from .ranking import Curve


def per_tf(
    scores: pd.DataFrame,
    truth: Table,
    *,
    min_sites: int = 200,
    top: int = 100,
    candidates: Literal["bound", "all"] = "bound",
) -> pd.DataFrame:
    """Score each TF's ranking of peaks against its known sites.

    Parameters
    ----------
    scores
        TF x peak, higher where binding is likelier.
    truth
        A table of ``tf, peak``, such as ChIP-seq overlaps.
    min_sites
        TFs with fewer true sites among the peaks are left out.
    top
        The N of top-N precision.
    candidates
        Rank only the peaks that some TF of `truth` binds, or all of them.

    Returns
    -------
    One row for each TF: ``n_sites, chance, aupr, aupr_ratio, best_f1, auc, top_precision``.
    """
    if candidates not in ("bound", "all"):
        raise ValueError(f"candidates must be 'bound' or 'all', not {candidates!r}.")
    sites = read_table(truth, columns={"tf": str, "peak": str}, what="truth table")
    rows = match_names(sites["tf"], scores.index, "TFs of the truth table")
    columns = match_names(sites["peak"], scores.columns, "peaks of the truth table")
    ranked = (
        np.flatnonzero(np.bincount(columns[columns >= 0]))
        if candidates == "bound"
        else np.arange(scores.shape[1])
    )
    known = (rows >= 0) & (columns >= 0)
    bound = np.zeros(scores.shape, bool)
    bound[rows[known], columns[known]] = True

    n_sites = bound.sum(axis=1)
    enough = n_sites >= max(min_sites, 1)
    if not enough.any():
        raise ValueError(
            f"No TF has min_sites={min_sites} true sites; the most is {n_sites.max()}. Lower it."
        )
    left_out = LeftOut()
    left_out.add("true sites", "their TF or peak has no score", int((~known).sum()))
    left_out.add("TFs", f"fewer than {min_sites} true sites", scores.index[~enough & (n_sites > 0)])
    values = scores.to_numpy()
    table = [
        {"n_sites": n_sites[row]} | Curve.of(values[row, ranked], bound[row, ranked]).summary(top)
        for row in np.flatnonzero(enough)
    ]
    return pd.DataFrame(table, index=scores.index[enough].rename("tf"))


def score_network(
    network: Table,
    truth: Table,
    *,
    sources: Iterable[str] | None = None,
    targets: Iterable[str] | None = None,
    top: int = 100,
) -> pd.Series:
    """Score a network's ranking of all pairs of `sources` and `targets` against known edges.

    A pair's score is its largest absolute weight, and 0 where the network lacks it. A gene is never
    paired with itself.

    Parameters
    ----------
    network
        ``source, target, weight``.
    truth
        ``source, target``.
    sources, targets
        The candidates. By default the network's targets, and those of its sources that `truth` knows.
        Give both when comparing networks, so that all face the same candidates.

    Returns
    -------
    ``n_true, chance, aupr, aupr_ratio, best_f1, auc, top_precision``.
    """
    edges = read_network(network)
    aliases = {"source": ["tf"], "target": ["gene"]}
    known = read_table(truth, columns={"source": str, "target": str}, aliases=aliases, what="truth table")
    tfs = pd.Index(list(edges["source"].unique() if sources is None else sources)).unique()
    genes = pd.Index(list(edges["target"].unique() if targets is None else targets)).unique()
    if sources is None:
        found = match_names(known["source"], tfs, "sources of the truth table")
        tfs = tfs[np.unique(found[found >= 0])]

    scores, true = np.zeros((len(tfs), len(genes))), np.zeros((len(tfs), len(genes)), bool)
    pairs, inside = _pairs(edges, tfs, genes, "network")
    np.maximum.at(scores, pairs, np.abs(edges["weight"].to_numpy())[inside])
    true[_pairs(known, tfs, genes, "truth table")[0]] = True
    distinct = genes.get_indexer(tfs)[:, None] != np.arange(len(genes))
    curve = Curve.of(scores[distinct], true[distinct])
    return pd.Series({"n_true": len(curve.true_scores)} | curve.summary(top))


def _pairs(
    edges: pd.DataFrame, tfs: pd.Index, genes: pd.Index, what: str
) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    rows = match_names(edges["source"], tfs, f"sources of the {what}")
    columns = match_names(edges["target"], genes, f"targets of the {what}")
    inside = (rows >= 0) & (columns >= 0)
    return (rows[inside], columns[inside]), inside

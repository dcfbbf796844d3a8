"""The hierarchical network: the best-scoring TF-CRE and CRE-CRE pairs, beside the other relations' priors."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from regnet_fast.runtime import Workers
from regnet_fast.smogt.graph import Graph
from regnet_fast.smogt.pairs import blocks, dots
from regnet_fast.smogt.scoring import Scorer

RELATIONS = ("TF-TF", "TF-CRE", "CRE-CRE", "CRE-TG", "TG-TG")
_PAIR_SHARE = 0.02
_MOST_PAIRS_A_CRE = 10
_FARTHEST_PARTNER = 2000  # in CREs: a whole chromosome at the default size, and linear time beyond it
_CRES_AT_ONCE = 256  # fixed, so that rounding does not depend on a setting

Scored = tuple[np.ndarray, np.ndarray, np.ndarray]


def build_network(
    scorer: Scorer, attention: dict[str, sparse.csr_array], min_score: float, workers: Workers
) -> pd.DataFrame:
    graph = scorer.graph
    first_cre, first_gene = graph.span("CRE").start, graph.span("TG").start
    chunks = blocks(graph.binding.shape[0], 4 * _CRES_AT_ONCE)
    cres, tfs, weight = _joined(list(workers.map(_sites, chunks, scorer, min_score, label="TF-CRE scores")))
    if not len(cres):
        raise ValueError(f"No TF-CRE pair reaches min_score={min_score}: lower it.")
    sites = _edges(graph, "TF-CRE", tfs, cres + first_cre, weight, _at(attention["TF-CRE"], cres, tfs))
    sites["in_prior"] = _at(graph.binding, cres, tfs) > 0

    chroms = pd.factorize(graph.nodes["chrom"].iloc[graph.span("CRE")])[0]
    stretches = np.split(np.arange(len(chroms)), np.flatnonzero(np.diff(chroms)) + 1)
    first, second, weight = _joined(list(workers.map(_best_pairs, stretches, scorer, label="CRE-CRE scores")))
    both_ways = (attention["CRE-CRE"] + attention["CRE-CRE"].T) / 2
    pairs = _edges(
        graph, "CRE-CRE", first + first_cre, second + first_cre, weight, _at(both_ways, first, second)
    )
    pairs["in_prior"] = _at(graph.contacts, first, second) > 0

    genes, cres = graph.links.nonzero()
    to_genes = sparse.vstack([sparse.csr_array((first_gene, len(chroms))), attention["CRE-TG"]], format="csr")
    links = _edges(graph, "CRE-TG", cres + first_cre, genes, 1, _at(to_genes, genes, cres))
    links.loc[genes < first_gene, "attention"] = np.nan

    first, second = graph.interactions.nonzero()
    of_tfs = first < first_cre
    tf_pairs = _edges(graph, "TF-TF", first[of_tfs], second[of_tfs], 1, np.nan)
    gene_pairs = _edges(graph, "TG-TG", first[~of_tfs], second[~of_tfs], 1, np.nan)
    network = pd.concat([tf_pairs, sites, pairs, links, gene_pairs], ignore_index=True)
    return network.assign(attention=network["attention"].where(network["in_prior"]))


def _sites(cres: np.ndarray, scorer: Scorer, min_score: float) -> Scored:
    scores = expit(scorer.binding(cres, np.arange(scorer.graph.binding.shape[1])))
    rows, tfs = np.nonzero(scores >= min_score)
    return cres[rows], tfs, scores[rows, tfs]


def _best_pairs(cres: np.ndarray, scorer: Scorer) -> Scored:
    """One chromosome's best pairs of those that are more likely than not, a band of rows at a time."""
    quota = int(np.ceil(min(_PAIR_SHARE * len(cres) ** 2 / 2, _MOST_PAIRS_A_CRE * len(cres))))
    best: Scored = cres[:0], cres[:0], np.empty(0, np.float32)
    bar = 0.0
    for rows in blocks(len(cres), _CRES_AT_ONCE):
        first, second = cres[rows, None], cres[rows[0] : rows[-1] + _FARTHEST_PARTNER + 1]
        logits = scorer.contacts(first, second)
        i, j = np.nonzero((logits > bar) & (first < second) & (second <= first + _FARTHEST_PARTNER))
        best = _joined([best, (first[i, 0], second[j], logits[i, j])])
        if len(best[2]) > quota:
            keep = np.sort(np.argpartition(-best[2], quota - 1)[:quota])
            best = best[0][keep], best[1][keep], best[2][keep]
            bar = best[2].min()
    return best[0], best[1], expit(best[2])


def _joined(parts: list[Scored]) -> Scored:
    first, second, scores = map(np.concatenate, zip(*parts, strict=True))
    return first, second, scores


def _at(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return matrix[rows, columns] if len(rows) else np.empty(0)


def _edges(
    graph: Graph,
    relation: str,
    source: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray | float,
    attention: np.ndarray | float,
) -> pd.DataFrame:
    measured = graph.nodes["measured"].to_numpy()
    r = np.where(measured[source] & measured[target], dots(graph.directions, source, target), np.nan)
    columns = {
        "source": graph.nodes.index[source],
        "target": graph.nodes.index[target],
        "weight": np.float32(weight),
        "relation": pd.Categorical.from_codes(np.full(len(r), RELATIONS.index(relation)), RELATIONS),
        "in_prior": True,
        "correlation": r.clip(-1, 1),
        "attention": np.float32(attention),
    }
    return pd.DataFrame(columns)

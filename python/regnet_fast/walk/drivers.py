"""Regulators of marker genes: a walk back from the markers, set against genes of the same degree."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, special

from regnet_fast.io import LeftOut, Table, read_network, read_table
from regnet_fast.runtime import blas_threads

from .each import batches
from .multilayer import Multilayer, Multiplex

_MAX_BINS = 10
_MIN_BIN = 50


def drivers(
    network: Table,
    markers: Table,
    *,
    restart: float = 0.7,
    left_out: LeftOut | None = None,
    n_threads: int | None = None,
    device: str = "cpu",
) -> pd.DataFrame:
    """For each group, rank TFs by a walk from its marker genes against the network's arrows.

    Parameters
    ----------
    network
        ``source, target, weight``. With a ``group`` column each group walks its own edges. Only positive
        weights are walked, and a pair that is listed for several CREs counts once, by its largest weight.
    markers
        ``group, gene, log2fc``. The walk restarts at a marker in proportion to its log2fc.
    left_out
        Gets the counts of the markers, groups and edges that could not be used.

    Returns
    -------
    ``group, tf, rank, priority, z, log2fc, score, p_value, fdr, n_targets``, best first in each group.
    `score` is the walk's probability, which favours hubs, and `z` corrects it for degree. `log2fc` is the
    TF's own, where it is a marker. The ranking is by `priority`, which is ``z * (1 + log2fc)``.
    """
    edges, left_out = read_network(network), left_out or LeftOut()
    seeds = read_markers(markers)
    left_out.add("edges", "only positive weights are walked", int((edges["weight"] <= 0).sum()))
    edges = edges[edges["weight"] > 0]
    if "group" in edges:
        rows = {str(group): found for group, found in edges.groupby("group", observed=True).indices.items()}
        marked = {str(group): genes for group, genes in seeds.groupby("group", sort=False, observed=True)}
        left_out.add("groups", "no edges in the network", [group for group in marked if group not in rows])
        jobs = [(rows[group], genes) for group, genes in marked.items() if group in rows]
    else:
        jobs = [(slice(None), seeds)]

    tables, unused = [], []
    for chosen, genes in jobs:
        graph = _reversed(edges.iloc[chosen])
        usable = genes["gene"].isin(graph["gene"].nodes)
        unused += genes["gene"][~usable].tolist()
        if usable.any():
            table = marker_walk(
                graph, genes, "gene", "tf", restart=restart, n_threads=n_threads, device=device
            )
            n_targets = pd.Series(np.diff(graph.links["gene", "tf"].indptr), graph["tf"].nodes)
            tables.append(table.assign(n_targets=n_targets[table["node"]].to_numpy()))
    if not tables:
        raise ValueError(
            "No marker gene is the target of a positive edge in its group's network. Check that both "
            f"tables spell groups and genes alike: the first marker is {tuple(seeds.iloc[0, :2])}."
        )
    left_out.add("markers", "no regulator in the network", unused)
    return pd.concat(tables, ignore_index=True).rename(columns={"node": "tf"})


def read_markers(markers: Table) -> pd.DataFrame:
    """``group, gene, log2fc`` of the genes that are raised, by our, Scanpy's or Seurat's column names."""
    if isinstance(markers, pd.DataFrame) and markers.empty:
        raise ValueError(
            "There are no marker genes: drivers need two or more groups that differ in expression."
        )
    aliases = {"group": ["cluster"], "gene": ["names"], "log2fc": ["logfoldchanges", "avg_log2FC"]}
    columns = {"group": str, "gene": str, "log2fc": float}
    table = read_table(markers, columns=columns, aliases=aliases, what="marker table")
    raised = table[table["log2fc"] > 0].drop_duplicates(["group", "gene"])
    if raised.empty or not np.isfinite(raised["log2fc"]).all():
        raise ValueError("The markers' log2fc must be finite, and above 0 for at least one gene.")
    return raised


def marker_walk(
    network: Multilayer,
    markers: pd.DataFrame,
    source: str,
    output: str,
    *,
    restart: float = 0.7,
    jumps: ArrayLike | None = None,
    n_threads: int | None = None,
    device: str = "cpu",
) -> pd.DataFrame:
    """Score the nodes of `output` by a walk from those of each group's markers that are nodes of `source`.

    The null replaces each marker by a random node of like degree. A walk is linear in its restarts, so
    one walk from every node gives the null's mean, variance and skew exactly, with no sampling.

    Returns
    -------
    ``group, node, rank, priority, z, log2fc, score, p_value, fdr``, best first in each group.
    """
    from scipy.stats import false_discovery_control

    genes, nodes = network[source].nodes, network[output].nodes
    groups = pd.Index(markers.loc[markers["gene"].isin(genes), "group"].unique())
    folds = markers.pivot(index="gene", columns="group", values="log2fc")[groups]
    weights, own = (np.nan_to_num(folds.reindex(names).to_numpy()) for names in (genes, nodes))
    weights /= weights.sum(axis=0)
    bins = _degree_bins(network, source)

    score, moments = np.zeros((len(nodes), len(groups))), np.zeros((3, len(nodes), bins.shape[1]))
    options: dict[str, Any] = {"restart": restart, "jumps": jumps, "aggregate": "sum", "n_threads": n_threads}
    for batch, reached, _ in batches(
        network, np.arange(len(genes)), source, output, device=device, **options
    ):
        _accumulate(reached, weights[batch], bins[batch] / bins.sum(axis=0), score, moments)

    first, second, third = moments
    cumulants = first, second - first**2, third - 3 * first * second + 2 * first**3
    mean, variance, skew = (k @ (bins.T @ weights**power) for power, k in enumerate(cumulants, start=1))
    z = _normal_score(score, mean, variance, skew)
    p_value = special.ndtr(-z)
    priority = z * np.where(z > 0, 1 + own, 1)
    order = np.lexsort((-score, -priority), axis=0)
    columns = {"priority": priority, "z": z, "log2fc": own, "score": score, "p_value": p_value}
    columns["fdr"] = false_discovery_control(p_value, axis=0)
    return pd.DataFrame(
        {"group": groups.repeat(len(nodes)), "node": nodes[order.T.ravel()]}
        | {"rank": np.tile(np.arange(1, len(nodes) + 1), len(groups))}
        | {name: np.take_along_axis(values, order, axis=0).T.ravel() for name, values in columns.items()}
    )


def _accumulate(
    reached: np.ndarray, weights: np.ndarray, averages: np.ndarray, score: np.ndarray, moments: np.ndarray
) -> None:
    """Add these seeds' part of the scores, and of each bin's first three moments."""
    step = max(1, 2**16 // reached.shape[1])
    with blas_threads(1):
        for rows in (slice(first, first + step) for first in range(0, len(reached), step)):
            values = reached[rows].astype(np.float64)
            score[rows] += values @ weights
            squares = values * values
            moments[:, rows] += [power @ averages for power in (values, squares, squares * values)]


def _normal_score(score: np.ndarray, mean: np.ndarray, variance: np.ndarray, third: np.ndarray) -> np.ndarray:
    """The normal quantile of the score under a gamma distribution with the null's three moments.

    A TF with three targets has a very skewed null: one lucky marker would give it a huge plain z.
    """
    # The floor is the walk's own rounding: a node that all genes reach alike gets z = 0.
    spread = np.sqrt(np.maximum(variance, (1e-3 * mean) ** 2) + 1e-60)
    z = (score - mean) / spread
    above = z > 0  # few are, and the gamma tail is costly
    plain, shape = z[above], 4 / np.maximum(third[above] / spread[above] ** 3, 1e-3) ** 2
    ratio = 1 + plain / np.sqrt(shape)
    tail = special.gammaincc(shape, shape * ratio)
    beyond_floats = np.sqrt(2 * shape * (ratio - 1 - np.log(ratio)))
    z[above] = np.minimum(plain, np.where(tail > 0, np.maximum(-special.ndtri(tail), 0), beyond_floats))
    return z


def _degree_bins(network: Multilayer, source: str) -> np.ndarray:
    """Nodes x bins, 1 where a node's number of links falls in the bin. Equal degrees share a bin."""
    count = len(network[source].nodes)
    links = [weights for (start, _), weights in network.links.items() if start == source]
    degree = sum(np.bincount(weights.indices, minlength=count) for weights in links)
    n_bins = min(max(count // _MIN_BIN, 1), _MAX_BINS)
    ordered = np.sort(degree)
    middle_rank = (np.searchsorted(ordered, degree) + np.searchsorted(ordered, degree, "right")) // 2
    codes = np.unique(middle_rank * n_bins // count, return_inverse=True)[1]
    return np.eye(codes.max() + 1)[codes]


def _reversed(edges: pd.DataFrame) -> Multilayer:
    """Genes lead to their regulators, and a TF that is itself a target leads on to its own."""
    (tf, tfs), (gene, genes) = (pd.factorize(edges[end], sort=True) for end in ("source", "target"))
    tfs, genes = pd.Index(tfs, dtype=object), pd.Index(genes, dtype=object)
    pairs, pair_of_edge = np.unique(tf * len(genes) + gene, return_inverse=True)
    weights = np.zeros(len(pairs))
    np.maximum.at(weights, pair_of_edge, edges["weight"].to_numpy())
    tf, gene = np.divmod(pairs, len(genes))
    regulated = tfs.get_indexer(genes)[gene]
    between = (regulated >= 0) & (regulated != tf)
    upstream = sparse.csr_array((weights[between], (tf[between], regulated[between])), (len(tfs), len(tfs)))

    def one_layer(nodes: pd.Index, layer: sparse.csr_array) -> Multiplex:
        return Multiplex(nodes, [layer], ["network"], delta=0, tau=np.ones(1))

    multiplexes = {
        "tf": one_layer(tfs, upstream),
        "gene": one_layer(genes, sparse.csr_array((len(genes),) * 2)),
    }
    regulators = sparse.csr_array((weights, (tf, gene)), (len(tfs), len(genes)))
    return Multilayer(multiplexes, {("gene", "tf"): regulators}, LeftOut())

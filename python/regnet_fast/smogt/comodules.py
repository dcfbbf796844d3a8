"""Co-CRE modules: Louvain communities of the CRE-CRE network, their hubs, and the genes near those."""

import random
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.io import LeftOut
from regnet_fast.pp import indicator
from regnet_fast.runtime import require
from regnet_fast.smogt.derived import Derived
from regnet_fast.smogt.result import SmogtResult
from regnet_fast.smogt.subnetworks import relation_matrix

_MOST_COMPARED = 500


@dataclass(kw_only=True, repr=False)
class CoModules(Derived):
    """Sets of CREs that are linked to each other.

    Attributes
    ----------
    cres
        Indexed by CRE: ``module, degree, network_hub, module_hub``.
    modules
        Indexed by module, largest first: ``n_cres``, the span ``chrom, start, end`` (on the chromosome of
        most of its CREs), and over pairs of its CREs the mean ``correlation`` of accessibility and the
        mean Jaccard index of their TFs (``shared_tfs``).
    genes
        ``module, cre, gene, distance``: each gene near a module's hubs, with the nearest of those hubs.
    accessibility
        Modules x groups: the mean z-score of the module's CREs.
    """

    cres: pd.DataFrame
    modules: pd.DataFrame
    genes: pd.DataFrame
    accessibility: pd.DataFrame

    def tables(self) -> dict[str, pd.DataFrame]:
        modules = self.modules.join(self.accessibility.add_prefix("z_"))
        return {"comodule_cres": self.cres, "comodules": modules, "comodule_genes": self.genes}

    def feature_scores(self) -> dict[str, pd.DataFrame]:
        return {
            "comodules": self.cres.astype({"module": "category", "network_hub": float, "module_hub": float})
        }


def comodules(
    result: SmogtResult,
    *,
    resolution: float = 1.0,
    network_pairs: int = 1000,
    module_pairs: int = 10,
    window: int = 2_000_000,
    rng: int = 0,
) -> CoModules:
    """Find modules in the weighted CRE-CRE network by the Louvain method.

    Parameters
    ----------
    resolution
        Higher values give more and smaller modules.
    network_pairs, module_pairs
        Hubs are the ends of this many strongest pairs: of the whole network, and of each module.
    window
        A hub's genes have their TSS within this many bases.
    """
    if not resolution > 0 or min(network_pairs, module_pairs, window) < 0:
        raise ValueError("resolution must be above 0; network_pairs, module_pairs and window, 0 or more.")
    pairs = result.edges("CRE-CRE").sort_values("weight", ascending=False, kind="stable")
    if pairs.empty:
        raise ValueError("The network has no CRE-CRE edge, so there are no co-CRE modules.")
    positions = np.column_stack([result.nodes.index.get_indexer(pairs[end]) for end in ("source", "target")])
    nodes, ends = np.unique(positions, return_inverse=True)
    ends = ends.reshape(-1, 2)
    module = _louvain(ends, pairs["weight"].to_numpy(), resolution, rng)
    inner = ends[module[ends[:, 0]] == module[ends[:, 1]]]
    place_in_module = pd.Series(inner[:, 0]).groupby(module[inner[:, 0]]).cumcount().to_numpy()

    names = pd.Index([f"C{number + 1}" for number in range(module.max() + 1)], name="module")
    cres = pd.DataFrame(
        {
            "module": names[module],
            "degree": np.bincount(ends.ravel()),
            "network_hub": np.isin(np.arange(len(nodes)), ends[:network_pairs]),
            "module_hub": np.isin(np.arange(len(nodes)), inner[place_in_module < module_pairs]),
        },
        index=result.nodes.index[nodes].rename("cre"),
    )
    left_out = LeftOut()
    left_out.add("CREs", "no CRE-CRE edge, so no co-CRE module", result.names("CRE").difference(cres.index))
    modules, accessibility = _describe(result, nodes, module, names)
    options = {"network_pairs": network_pairs, "module_pairs": module_pairs, "window": window}
    return CoModules(
        params={"resolution": resolution, **options, "rng": rng},
        left_out=left_out.frame(),
        cres=cres,
        modules=modules,
        genes=_hub_genes(result.nodes, cres[cres["network_hub"] | cres["module_hub"]], window),
        accessibility=accessibility,
    )


def _louvain(ends: np.ndarray, weights: np.ndarray, resolution: float, rng: int) -> np.ndarray:
    """Each node's module, numbered from the largest."""
    igraph = require("igraph", "smogt")
    igraph.set_random_number_generator(random.Random(int(rng)))
    try:
        found = igraph.Graph(edges=ends.tolist()).community_multilevel(
            weights.tolist(), resolution=resolution
        )
    finally:
        igraph.set_random_number_generator(random)
    return np.argsort(np.argsort(-np.bincount(found.membership), kind="stable"))[found.membership]


def _describe(
    result: SmogtResult, nodes: np.ndarray, module: np.ndarray, names: pd.Index
) -> tuple[pd.DataFrame, pd.DataFrame]:
    members, sizes = indicator(module, len(names)), np.bincount(module)
    scores = result.profiles[:, nodes]
    scores = (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-6)
    sums = members @ scores.T
    # The squared sum of z-scores holds every pair's correlation.
    products = (sums**2).mean(axis=1) - members @ (scores**2).mean(axis=0)
    bound = relation_matrix(result, "TF-CRE")[nodes]

    places = result.nodes.iloc[nodes].assign(module=module)
    spans = places.groupby(["module", "chrom"], observed=True).agg(
        count=("start", "size"), start=("start", "min"), end=("end", "max")
    )
    spans = (
        spans.reset_index()
        .sort_values(["module", "count"], kind="stable")
        .drop_duplicates("module", keep="last")
    )
    modules = spans[["chrom", "start", "end"]].set_axis(names)
    modules.insert(0, "n_cres", sizes)
    modules["correlation"] = products / np.where(sizes > 1, sizes * (sizes - 1), np.nan)
    modules["shared_tfs"] = [
        _mean_jaccard(bound, rows) for rows in np.split(members.indices, members.indptr[1:-1])
    ]
    by_metacell = pd.DataFrame(sums.T / sizes, columns=names)
    return modules, by_metacell.groupby(result.metacells["group"].array, observed=True).mean().T


def _mean_jaccard(bound: sparse.csr_array, rows: np.ndarray) -> float:
    if len(rows) < 2:
        return np.nan
    sets = bound[rows[:: -(-len(rows) // _MOST_COMPARED)]]
    sets = (sets[:, np.unique(sets.indices)].toarray() > 0).astype(np.float32)
    shared = sets @ sets.T
    either = shared.diagonal()[:, None] + shared.diagonal() - shared
    return float((shared / np.maximum(either, 1))[np.triu_indices(len(sets), 1)].mean())


def _hub_genes(nodes: pd.DataFrame, hubs: pd.DataFrame, window: int) -> pd.DataFrame:
    from regnet_fast.genome.intervals import on_one_axis, overlaps

    genes = nodes[(nodes["type"] != "CRE") & (nodes["start"] >= 0)]
    if genes.empty or hubs.empty:
        return pd.DataFrame(columns=["module", "cre", "gene", "distance"])
    spans, starts = on_one_axis(nodes.loc[hubs.index], genes.assign(end=genes["start"] + 1), "genes")
    hub, gene = overlaps(spans + np.array([[-window], [window]]), starts)
    distance = np.maximum(np.maximum(spans[0, hub] - starts[0, gene], starts[1, gene] - spans[1, hub]), 0)
    table = pd.DataFrame(
        {
            "module": hubs["module"].to_numpy()[hub],
            "cre": hubs.index[hub],
            "gene": genes.index[gene],
            "distance": distance,
        }
    )
    table = table.sort_values(["module", "distance", "gene", "cre"]).drop_duplicates(["module", "gene"])
    return table.reset_index(drop=True)

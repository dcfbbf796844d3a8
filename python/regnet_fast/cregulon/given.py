"""Networks that come from other tools."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..io import LeftOut, examples, read_network
from .networks import Elements, Networks, require_groups


class _Part(NamedTuple):
    """One group: dense ``scores``, or ``edges`` (source, target [, cre] positions, and weight), or both."""

    scores: np.ndarray | None
    edges: pd.DataFrame | None


@dataclass(frozen=True)
class _Given:
    shape: tuple[int, int]

    def scores(self, part: _Part) -> np.ndarray:
        if part.scores is not None:
            return part.scores.astype(np.float32, copy=False)
        assert part.edges is not None
        scores = np.zeros(self.shape, np.float32)
        at = np.ravel_multi_index((part.edges["source"], part.edges["target"]), self.shape)
        np.add.at(scores.reshape(-1), at, part.edges["weight"].to_numpy(np.float32))
        return scores

    def elements(self, part: _Part, tfs: np.ndarray, genes: np.ndarray) -> Elements:
        assert part.edges is not None
        source, target, cre, weight = (
            part.edges[name].to_numpy() for name in ("source", "target", "cre", "weight")
        )
        # Triplets may name a TF or gene that the matrices lack, at position -1.
        known = np.flatnonzero((source >= 0) & (target >= 0) & (cre >= 0))
        pair = pd.Index(tfs * self.shape[1] + genes).get_indexer((source * self.shape[1] + target)[known])
        order = np.argsort(pair, kind="stable")[np.count_nonzero(pair < 0) :]
        pair, cre, weight = pair[order], cre[known[order]], weight[known[order]]
        return Elements(pair, cre, weight / np.bincount(pair, weight)[pair])


def given_networks(networks: Any, left_out: LeftOut) -> Networks:
    """Read a long table with groups, or a mapping from groups to tables or to TF x gene matrices."""
    if not isinstance(networks, Mapping):
        table = read_network(networks)
        if "group" not in table or (table["group"] == "").any():
            raise ValueError(
                "cRegulon needs one network for each group: give every edge a 'group' (or 'state'), "
                "or pass {group: network}."
            )
        group, groups = pd.factorize(table["group"])
        return _from_edges(table.assign(group=group), groups)
    groups = pd.Index(list(networks))
    require_groups(groups)
    if all(map(_is_matrix, networks.values())):
        return from_matrices(networks, None, left_out)
    tables = [read_network(table).assign(group=code) for code, table in enumerate(networks.values())]
    return _from_edges(pd.concat(tables, ignore_index=True), groups)


def _is_matrix(network: Any) -> bool:
    if not isinstance(network, pd.DataFrame) or "target" in network.columns:
        return False
    return all(dtype.kind in "biuf" for dtype in set(network.dtypes))


def _from_edges(table: pd.DataFrame, groups: pd.Index) -> Networks:
    require_groups(groups)
    table = table[table["weight"] != 0]
    source, tfs = pd.factorize(table["source"], sort=True)
    target, genes = pd.factorize(table["target"], sort=True)
    edges = pd.DataFrame({"source": source, "target": target, "weight": np.abs(table["weight"].to_numpy())})
    cres = None
    if "cre" in table and (named := table["cre"].mask(table["cre"] == "")).notna().any():
        edges["cre"], cres = pd.factorize(named)
        pairs = edges.groupby([table["group"].to_numpy(), source, target], sort=False)["weight"]
        if (pairs.min() == pairs.max()).all():  # as in SCENIC+, each row repeats its pair's whole score
            edges["weight"] /= pairs.transform("size")
    rows = edges.groupby(table["group"].to_numpy()).indices
    parts = [_Part(None, edges.iloc[rows.get(code, [])]) for code in range(len(groups))]
    return Networks(groups, tfs, genes, cres, _Given((len(tfs), len(genes))), parts)


def from_matrices(
    matrices: Mapping[Any, pd.DataFrame], triplets: Mapping[Any, pd.DataFrame] | None, left_out: LeftOut
) -> Networks:
    """Use the TFs and genes that all matrices have. ``triplets`` are tables of ``source, target, cre``."""
    tfs = _common([matrix.index for matrix in matrices.values()], "TFs", left_out)
    genes = _common([matrix.columns for matrix in matrices.values()], "genes", left_out)
    cres = None if triplets is None else pd.Index(pd.concat([t["cre"] for t in triplets.values()]).unique())
    parts = []
    for group, matrix in matrices.items():
        aligned = matrix.index.equals(tfs) and matrix.columns.equals(genes)
        scores = (matrix if aligned else matrix.loc[tfs, genes]).to_numpy()
        edges = None
        if triplets is not None and cres is not None:
            sides = {"source": tfs, "target": genes, "cre": cres}
            edges = pd.DataFrame(
                {side: names.get_indexer(triplets[group][side]) for side, names in sides.items()}
            )
            edges["weight"] = 1.0
        parts.append(_Part(scores, edges))
    return Networks(pd.Index(list(matrices)), tfs, genes, cres, _Given((len(tfs), len(genes))), parts)


def _common(indexes: list[pd.Index], what: str, left_out: LeftOut) -> pd.Index:
    if repeated := [index[index.duplicated()] for index in indexes if not index.is_unique]:
        raise ValueError(f"A network repeats some {what}: {examples(repeated[0])}.")
    common = reduce(lambda first, second: first.intersection(second, sort=False), indexes)
    if common.empty:
        raise ValueError(f"The networks have no {what} in common.")
    everything = reduce(lambda first, second: first.union(second, sort=False), indexes)
    left_out.add(what, "missing from the matrix of some group", everything.difference(common, sort=False))
    return common

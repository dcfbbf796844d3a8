"""From nodes and edges in any order to a graph, with default edges where a prior is absent."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.genome.correlation import unit_rows
from regnet_fast.io import LeftOut
from regnet_fast.runtime import blas_threads
from regnet_fast.smogt.graph import Graph, undirected
from regnet_fast.smogt.partners import correlated_partners, positions

_TYPE_ORDER = {"TF": 0, "CRE": 1, "TG": 2}
_FEWEST_SITES = 100
_FEWEST_METACELLS = 4


def assemble(
    nodes: pd.DataFrame,
    profiles: np.ndarray,
    *,
    binding: sparse.csr_array,
    links: sparse.csr_array,
    contacts: sparse.csr_array | None,
    interactions: sparse.csr_array | None,
    markers: pd.DataFrame,
    left_out: LeftOut,
    derived: list[str],
    **fields: Any,
) -> Graph:
    """Every matrix is nodes x nodes, with the sources as rows."""
    _check_size(binding, profiles)
    kind = nodes["type"].map(_TYPE_ORDER).to_numpy()
    if interactions is not None:
        interactions = _within(interactions, kind, "interactions", "between a TF and another gene", left_out)
    if contacts is not None:
        chrom = pd.factorize(nodes["chrom"])[0]
        contacts = _within(contacts, chrom, "CRE pairs of the contacts", "on two chromosomes", left_out)
    order = _order(nodes, _connected(nodes, binding, links, interactions, left_out))
    tfs, cres = (order[kind[order] == _TYPE_ORDER[name]] for name in ("TF", "CRE"))
    nodes, profiles = nodes.iloc[order], profiles.take(order, axis=1)
    with blas_threads(1):
        return Graph(
            nodes=nodes.rename_axis("name"),
            profiles=profiles,
            markers=markers[markers["gene"].isin(nodes.index)].reset_index(drop=True),
            binding=binding[tfs][:, cres].T.tocsr(),
            links=links[cres][:, order].T.tocsr(),
            contacts=_co_accessible(nodes, profiles) if contacts is None else _upper(contacts, cres),
            interactions=_co_expressed(nodes, profiles)
            if interactions is None
            else _upper(interactions, order),
            derived=[*derived]
            + ["CRE-CRE"] * (contacts is None)
            + ["TF-TF", "TG-TG"] * (interactions is None),
            left_out=left_out.frame(),
            **fields,
        )


def _check_size(binding: sparse.csr_array, profiles: np.ndarray) -> None:
    if binding.nnz < _FEWEST_SITES:
        raise ValueError(
            f"Only {binding.nnz} binding sites lie in the chosen peaks, and SMOGT needs {_FEWEST_SITES} to "
            "learn from: raise n_peaks, or give more TFs or more binding evidence."
        )
    if len(profiles) < _FEWEST_METACELLS:
        raise ValueError(
            f"SMOGT needs at least {_FEWEST_METACELLS} metacells, and there are {len(profiles)}."
        )


def _within(
    edges: sparse.csr_array, classes: np.ndarray, what: str, reason: str, left_out: LeftOut
) -> sparse.csr_array:
    """The edges whose two ends are of one class."""
    first, second = edges.nonzero()
    alike = classes[first] == classes[second]
    left_out.add(what, reason, int((~alike).sum()))
    return undirected(first[alike], second[alike], len(classes))


def _connected(
    nodes: pd.DataFrame,
    binding: sparse.csr_array,
    links: sparse.csr_array,
    interactions: sparse.csr_array | None,
    left_out: LeftOut,
) -> np.ndarray:
    """CREs always stay, since one without a site in the prior can still be found to be bound."""
    edges = links if interactions is None else links + interactions + interactions.T
    idle_tfs = (nodes["type"] == "TF").to_numpy() & (binding.sum(axis=1) == 0)
    idle_genes = (nodes["type"] == "TG").to_numpy() & (edges.sum(axis=0) == 0)
    left_out.add("TFs", "no binding site in the chosen peaks", nodes.index[idle_tfs])
    left_out.add("chosen genes", "no edge in the graph", nodes.index[idle_genes])
    return ~(idle_tfs | idle_genes)


def _order(nodes: pd.DataFrame, keep: np.ndarray) -> np.ndarray:
    place = np.where(nodes["type"] == "CRE", positions(nodes), 0)
    order = np.lexsort([place, nodes["type"].map(_TYPE_ORDER)])
    return order[keep[order]]


def _upper(edges: sparse.csr_array, order: np.ndarray) -> sparse.csr_array:
    first, second = edges[order][:, order].nonzero()
    return undirected(first, second, len(order))


def _co_accessible(nodes: pd.DataFrame, profiles: np.ndarray) -> sparse.csr_array:
    cres = (nodes["type"] == "CRE").to_numpy()
    return correlated_partners(unit_rows(profiles.T[cres]), positions(nodes[cres]))


def _co_expressed(nodes: pd.DataFrame, profiles: np.ndarray) -> sparse.csr_array:
    tfs, genes = (correlated_partners(unit_rows(profiles.T[nodes["type"] == kind])) for kind in ("TF", "TG"))
    n_cres = int((nodes["type"] == "CRE").sum())
    return sparse.block_diag([tfs, sparse.csr_array((n_cres, n_cres), dtype=np.float32), genes], format="csr")

"""Walks on the hierarchical network: to a TF's targets (MRWR_Pert), and to a group's drivers (MRWR_CTS)."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd

from regnet_fast import walk
from regnet_fast.io import LeftOut, Table, match_names, read_names
from regnet_fast.pp import profile_markers
from regnet_fast.smogt.result import SmogtResult
from regnet_fast.walk.drivers import marker_walk, read_markers

# The jumps from TF, from CRE and from gene, each towards (TF, CRE, gene).
_UPSTREAM_JUMPS: dict[str, list[list[float]]] = {
    "tf": [[0.5, 0.5, 0], [0.5, 0.5, 0], [0, 0.5, 0.5]],
    "cre": [[1, 0, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]],
}


def as_multilayer(result: SmogtResult) -> walk.Multilayer:
    """The network as the multiplexes ``tf``, ``cre`` and ``gene``, for any walk of ``rf.walk``.

    A TF with expression is also a node of ``gene``, so that it can be a marker and a target.
    """
    layers = {
        "tf": walk.Edges(result.edges("TF-TF"), weighted=False),
        "cre": walk.Edges(result.edges("CRE-CRE")),
        "gene": walk.Edges(result.edges("TG-TG"), weighted=False),
    }
    links = {("tf", "cre"): result.edges("TF-CRE"), ("cre", "gene"): result.edges("CRE-TG")}
    nodes = {"tf": result.names("TF"), "cre": result.names("CRE"), "gene": result.expression.columns}
    return walk.multilayer(layers, links, nodes=nodes)


def target_genes(
    result: SmogtResult,
    tfs: str | Iterable[str] | None = None,
    *,
    top: int | None = None,
    n_threads: int | None = None,
    device: str = "cpu",
) -> walk.SeedScores:
    """MRWR_Pert: score every gene by a walk from each TF, through its CREs.

    Parameters
    ----------
    tfs
        By default all TFs of the network.
    top
        Keep only each TF's best genes.
    """
    seeds = None
    if tfs is not None:
        names, known = pd.Index(read_names([tfs] if isinstance(tfs, str) else tfs, "TFs")), result.names("TF")
        found = match_names(names, known, "TFs")
        if (found < 0).any():
            raise ValueError(f"{names[found < 0][0]!r} is not a TF of the network: see result.names('TF').")
        seeds = known[found]
    return walk.hummus(
        as_multilayer(result), "target_genes", seeds, top=top, n_threads=n_threads, device=device
    )


def drivers(
    result: SmogtResult,
    *,
    kind: Literal["tf", "cre"] = "tf",
    markers: Table | None = None,
    n_threads: int | None = None,
    device: str = "cpu",
) -> pd.DataFrame:
    """MRWR_CTS: for each group, rank TFs or CREs by a walk up from its marker genes.

    Parameters
    ----------
    markers
        ``group, gene, log2fc``; by default those that the fit found.

    Returns
    -------
    ``group, tf`` (or ``cre``), ``rank, priority, z, log2fc, score, p_value, fdr``, best first in each group.
    `score` is the walk's probability, which favours hubs; `z` sets it against random genes with as many
    edges as the markers have. `log2fc` is the node's own, where it is a marker, and the ranking is by
    `priority`, which is ``z * (1 + log2fc)``.
    """
    if kind not in _UPSTREAM_JUMPS:
        raise ValueError(f"kind must be 'tf' or 'cre', not {kind!r}.")
    seeds, network = read_markers(result.markers if markers is None else markers), as_multilayer(result)
    genes = network["gene"].nodes
    found = match_names(seeds["gene"], genes, "marker genes")
    LeftOut().add("markers", "not in the network", seeds["gene"][found < 0])
    seeds = seeds.assign(gene=genes[found])[found >= 0].drop_duplicates(["group", "gene"])
    if kind == "cre":
        seeds = pd.concat([seeds, _opened_cres(result)])
    jumps = np.transpose(_UPSTREAM_JUMPS[kind])
    table = marker_walk(network, seeds, "gene", kind, jumps=jumps, n_threads=n_threads, device=device)
    return table.rename(columns={"node": kind})


def _opened_cres(result: SmogtResult) -> pd.DataFrame | None:
    """The CREs that are markers themselves, if the fit knew the groups."""
    groups, opening = result.metacells["group"], result.accessibility
    if groups.nunique() < 2:
        return None
    table = profile_markers(opening.to_numpy(), groups, opening.columns, n_markers=None)
    return table[["group", "gene", "log2fc"]].astype({"group": str})

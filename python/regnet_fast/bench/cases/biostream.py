"""BioStreamNet against one dense masked torch model a gene."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pandas as pd

from ... import datasets, smogt
from ..baselines import biostream as peers
from ..contest import Baseline, Contest, Scale

# Cells, TFs, genes and peaks; TFs that bind a CRE; genes modelled, and of those, genes that torch trains.
_SIZES = {
    "quick": (2_000, 48, 100, 500, 8, 40, 2),
    "paper": (6_000, 400, 2_000, 15_000, 33, 200, 4),
    "large": (6_000, 1_000, 6_000, 45_000, 66, 200, 1),
}


def prior_network(n_cells: int, n_tfs: int, n_genes: int, n_peaks: int, n_bound: int) -> smogt.SmogtResult:
    """A simulation's priors as its network, with false edges that bring it to a real network's density."""
    sim, random = (
        datasets.simulate(n_cells=n_cells, n_tfs=n_tfs, n_genes=n_genes, n_peaks=n_peaks),
        np.random.default_rng(0),
    )
    graph = smogt.build_graph(
        sim.data, tss=sim.tss, binding=sim.binding, groupby="cell_type", n_peaks=None, n_genes=None
    )
    tfs, cres = (graph.nodes.index[graph.nodes["type"] == kind] for kind in ("TF", "CRE"))

    def edges(
        relation: str, sources: pd.Index, targets: pd.Index, ends: tuple[np.ndarray, ...], extra: int
    ) -> pd.DataFrame:
        first, second = (
            names[np.r_[known, random.integers(len(names), size=extra)]]
            for names, known in zip((sources, targets), ends, strict=True)
        )
        return pd.DataFrame({"source": first, "target": second, "weight": 1.0, "relation": relation})

    none = np.zeros(0, int)
    network = [
        edges("TF-TF", tfs, tfs, (none, none), len(tfs) ** 2 // 40),
        edges("TF-CRE", tfs, cres, graph.binding.T.nonzero(), n_bound * len(cres) - graph.binding.nnz),
        edges("CRE-CRE", cres, cres, graph.contacts.nonzero(), len(cres)),
        edges("CRE-TG", cres, graph.nodes.index, graph.links.T.nonzero(), 0),
    ]
    names = [field.name for field in fields(smogt.SmogtResult)]
    given = vars(graph) | {"network": pd.concat(network).drop_duplicates()}
    return smogt.SmogtResult(**{name: given.get(name) for name in names})  # type: ignore[arg-type]


def contests(scale: Scale, *, n_threads: int, device: str) -> Iterator[Contest]:
    if device != "cpu" or not find_spec("torch"):
        return
    *sizes, n_modelled, n_timed = _SIZES[scale]
    result = prior_network(*sizes)
    ours = partial(smogt.biostream, result, genes=result.names("TG")[:n_modelled], n_threads=n_threads)
    model = ours()
    import_module("torch._dynamo")  # which the first optimiser would load while being timed

    def first_genes(peer: Callable[..., float]) -> list[float]:
        return [peer(model, part) for part in model.networks(range(n_timed))]

    typical = model.genes.median()
    yield Contest(
        "smogt.biostream",
        f"{len(model.genes)} genes of {typical['n_tfs']:.0f} TFs and {typical['n_cres']:.0f} CREs",
        ours,
        [Baseline("dense torch", partial(first_genes, peers.dense_torch), n_timed / len(model.genes))],
        lambda fitted, r: bool(fitted.genes["r"].iloc[:n_timed].mean() >= np.mean(r) - 0.05),
    )

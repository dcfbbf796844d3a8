"""One training step of SMOGT on a whole graph."""

from collections.abc import Iterator
from importlib.util import find_spec

from ..contest import Baseline, Contest, Scale

# TFs, CREs, genes and metacells.
_SIZES = {"quick": (100, 1500, 200, 100), "paper": (400, 15_000, 2000, 600)}


def contests(scale: Scale, *, n_threads: int, device: str) -> Iterator[Contest]:
    # On a GPU the model itself passes messages, and at the large size that takes 30 GB: no contest.
    if scale not in _SIZES or device != "cpu" or not (find_spec("torch") and find_spec("torch_geometric")):
        return
    import torch

    from ..baselines import smogt as baseline

    torch.set_num_threads(n_threads)
    n_tfs, n_cres, n_genes, n_metacells = _SIZES[scale]
    graph = baseline.random_graph(n_tfs, n_cres, n_genes, n_metacells)
    n_edges = graph.binding.nnz + 2 * graph.contacts.nnz + graph.links.nnz
    yield Contest(
        "smogt.step",
        f"{n_tfs} TFs, {n_cres:,} peaks, {n_genes:,} genes, {n_edges:,} edges",
        baseline.training_step(graph, n_threads=n_threads),
        [Baseline("torch-geometric message passing", baseline.message_passing_step(graph))],
        baseline.same_gradients,
    )

"""SMOGT from counts to the hierarchical network."""

from dataclasses import fields
from typing import Any

import pandas as pd

from regnet_fast.io import FilePath, Table
from regnet_fast.runtime import Workers, blas_threads, log, stage
from regnet_fast.smogt.build import N_GENES, N_PEAKS, WINDOW, build_graph
from regnet_fast.smogt.graph import Graph
from regnet_fast.smogt.network import build_network
from regnet_fast.smogt.options import check_training
from regnet_fast.smogt.result import SmogtResult
from regnet_fast.smogt.scoring import calibrate

MAX_STEPS = 2000
MIN_SCORE = 0.9


def fit(
    data: Any,
    *,
    tss: Table | None = None,
    binding: Any = None,
    tfs: Any = None,
    contacts: Table | None = None,
    interactions: Table | None = None,
    groupby: str | None = None,
    layer: str | None = None,
    n_peaks: int | None = N_PEAKS,
    n_genes: int | None = N_GENES,
    n_metacells: int | None = None,
    window: int = WINDOW,
    max_cells_per_group: int | None = None,
    attention: str = "softmax",
    max_steps: int = MAX_STEPS,
    min_score: float = MIN_SCORE,
    checkpoint: FilePath | None = None,
    device: str = "cpu",
    rng: int = 0,
    n_threads: int | None = None,
    client: Any = None,
) -> SmogtResult:
    """Learn which TFs bind which CREs, and which CREs work together, from paired RNA and ATAC counts.

    Parameters
    ----------
    data, layer
        Counts of the same cells in both modalities: a MuData, a path, or ``{"rna": ..., "atac": ...}``.
    tss
        A GTF, or a table with ``gene, chrom, tss, strand``.
    binding
        The prior: a table with ``tf, peak`` and an optional ``score``, ChIP-seq intervals, the result of
        ``genome.scan_motifs``, or ``"correlation"``.
    tfs
        Names or a file. By default, every factor of ``binding``, whether or not it is expressed.
    contacts
        Hi-C loops as BEDPE. By default, nearby CREs that open together.
    interactions
        Protein interactions, as ``source, target``. By default, genes that are expressed together.
    groupby
        The column of cell types. No metacell mixes them, and their markers become nodes.
    n_peaks, n_genes
        How many variable features to keep besides TFs and markers. None keeps all.
    n_metacells
        By default a tenth of the cells, and at most 600.
    window
        A CRE is linked to the genes whose TSS is within this many bases.
    max_cells_per_group
        Larger groups are sampled down to this.
    attention
        ``"softmax"``, the paper's form, or ``"cosine"``, that of the authors' code.
    max_steps
        Training stops here, rounded up to a multiple of 20, if the loss on held-out edges still falls.
    min_score
        The least score of a TF-CRE edge in the network.
    checkpoint
        A file in which training is saved as it goes, and from which the same call resumes.
    device
        Where the model trains: ``"cpu"`` or ``"cuda"``.
    client
        A Dask client for the pass over the cells.
    """
    check_training(attention, max_steps, min_score, device, rng)
    graph = build_graph(
        data,
        tss=tss,
        binding=binding,
        tfs=tfs,
        contacts=contacts,
        interactions=interactions,
        groupby=groupby,
        layer=layer,
        n_peaks=n_peaks,
        n_genes=n_genes,
        n_metacells=n_metacells,
        window=window,
        max_cells_per_group=max_cells_per_group,
        rng=rng,
        n_threads=n_threads,
        client=client,
    )
    return fit_graph(
        graph,
        attention=attention,
        max_steps=max_steps,
        min_score=min_score,
        checkpoint=checkpoint,
        device=device,
        rng=rng,
        n_threads=n_threads,
    )


def fit_graph(
    graph: Graph,
    *,
    attention: str = "softmax",
    max_steps: int = MAX_STEPS,
    min_score: float = MIN_SCORE,
    checkpoint: FilePath | None = None,
    device: str = "cpu",
    rng: int = 0,
    n_threads: int | None = None,
) -> SmogtResult:
    """The second half of :func:`fit`, on a graph from :func:`build_graph` or :func:`read_graph`."""
    check_training(attention, max_steps, min_score, device, rng)
    from regnet_fast.smogt.training import train

    workers = Workers(n_threads)
    with stage("SMOGT training"):
        trained = train(
            graph,
            attention=attention,
            max_steps=max_steps,
            checkpoint=checkpoint,
            device=device,
            rng=rng,
            n_threads=workers.n_threads,
        )
    if not trained.converged:
        log.warning(
            "SMOGT did not converge: it was still learning after %d steps. Raise max_steps.", max_steps
        )
    with stage("SMOGT network"), blas_threads(1):
        scorer = calibrate(graph, trained.embeddings, trained.held_out, workers)
        network = build_network(scorer, trained.attention, min_score, workers)
    options = {
        "attention": attention,
        "max_steps": max_steps,
        "min_score": min_score,
        "device": device,
        "rng": rng,
    }
    inherited = {
        field.name: getattr(graph, field.name) for field in fields(Graph) if field.name != "versions"
    }
    inherited["params"] = graph.params | options
    return SmogtResult(
        **inherited,
        network=network,
        embeddings=pd.DataFrame(trained.embeddings, index=graph.nodes.index).add_prefix("dim_"),
        evidence=scorer.weights,
        cobinding=scorer.cobinding,
        history=trained.history,
        converged=trained.converged,
    )

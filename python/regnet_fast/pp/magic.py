"""MAGIC imputation (van Dijk et al. 2018): each cell's values are averaged over similar cells."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..io import Dataset, Modality, examples, gather, open_dataset, read_names
from ..runtime import Workers, require_memory
from .components import fit_axes, project, sample_cells, scale_cells
from .diffusion import N_NEIGHBORS, STEPS, diffusion

if TYPE_CHECKING:
    from anndata import AnnData

Transform = Callable[[sparse.csr_array], sparse.csr_array] | None

N_COMPONENTS = 100
_CELL_TOTAL = 10_000


def magic(
    data: Any,
    *,
    genes: Any = None,
    layer: str | None = None,
    normalize: bool = True,
    n_neighbors: int = N_NEIGHBORS,
    steps: int = STEPS,
    components: np.ndarray | None = None,
    rng: int = 0,
    n_threads: int | None = None,
    client: Any = None,
) -> AnnData:
    """Impute expression by diffusion over the graph of similar cells.

    Parameters
    ----------
    data
        AnnData, MuData or a path; in memory or on disk.
    genes
        Names, or a file of names, to return. By default all. Every gene shapes the graph.
    layer
        The layer to read in place of ``X``.
    normalize
        Scale each cell's counts to 10,000 and take the square root. Pass False for values
        that are normalised already.
    n_neighbors
        The distance to this neighbour is a cell's bandwidth. Three times as many are linked.
    steps
        Steps of diffusion.
    components
        Coordinates (cells x dimensions) in which to find neighbours. By default, 100 uncentred
        components of the normalised values.
    rng, n_threads, client
        The seed, the number of threads, and a Dask client.

    Returns
    -------
    AnnData
        Dense float32 values, cells x genes, with the input's ``obs``.
    """
    from anndata import AnnData

    if steps < 1:
        raise ValueError(f"steps must be at least 1, not {steps!r}")
    workers = Workers(n_threads, client)
    rna = open_expression(data, layer, normalize).rna
    transform = root_counts if normalize else None
    columns = np.arange(rna.shape[1]) if genes is None else _locate_all(rna, genes)
    require_dense(rna.shape[0], len(columns), "name fewer with genes=")
    if components is None:
        components = graph_coordinates(rna, transform, rng=rng, workers=workers)
    elif np.ndim(components) != 2 or len(components) != rna.shape[0]:
        raise ValueError(
            f"components has shape {np.shape(components)}: give one row for each of {rna.shape[0]:,} cells"
        )
    graph = diffusion(np.asarray(components), n_neighbors, rng=rng, workers=workers)
    values = dense_values(rna, columns, transform, workers)
    graph.smooth(values, steps, workers.n_threads)
    return AnnData(values, obs=rna.obs.copy(), var=pd.DataFrame(index=rna.features[columns]))


def open_expression(data: Any, layer: str | None, normalize: bool, **options: Any) -> Dataset:
    """``open_dataset``, for a job that needs counts only in order to normalise them."""
    given = gather(data, layer=layer)
    remedy = (
        f"{given.rna.remedy}; for values that are normalised already, pass normalize=False (--no-normalize)"
    )
    rna = replace(given.rna, remedy=remedy.removeprefix("; "))
    return open_dataset(replace(given, rna=rna), counts=normalize, **options)


def _locate_all(rna: Modality, genes: Any) -> np.ndarray:
    names = read_names(genes, "genes")
    columns = rna.locate(names, "genes")
    if absent := [name for name, column in zip(names, columns, strict=True) if column < 0]:
        raise ValueError(f"genes names {len(absent):,} that the data lack, such as {examples(absent)}")
    return pd.unique(columns)


def root_counts(counts: sparse.csr_array) -> sparse.csr_array:
    """Scale each cell to 10,000 counts, and take the square root."""
    scaled = scale_cells(counts, _CELL_TOTAL)
    np.sqrt(scaled.data, out=scaled.data)
    return scaled


def require_dense(n_cells: int, n_genes: int, remedy: str) -> None:
    require_memory(4 * n_cells * n_genes, f"The values of {n_genes:,} genes in {n_cells:,} cells", remedy)


def graph_coordinates(
    rna: Modality, transform: Transform, *, rng: int, workers: Workers, sample: sparse.csr_array | None = None
) -> np.ndarray:
    """The space in which cells are compared. ``sample`` spares reading what ``sample_cells`` gives."""
    if rna.shape[1] <= N_COMPONENTS:
        return dense_values(rna, np.arange(rna.shape[1]), transform, workers)
    sample = sample_cells(rna, transform, rng, workers) if sample is None else sample
    axes = fit_axes(sample, N_COMPONENTS, center=False, rng=rng, n_threads=workers.n_threads)[0]
    return project(rna, transform, axes, workers)


def dense_values(rna: Modality, columns: np.ndarray, transform: Transform, workers: Workers) -> np.ndarray:
    """Some genes of every cell, in one pass. ``transform`` sees all genes."""
    values = np.empty((rna.shape[0], len(columns)), np.float32)
    blocks = rna.blocks()
    parts = workers.map(_load_columns, blocks, columns, transform, label="reading")
    for block, part in zip(blocks, parts, strict=True):
        part.toarray(out=values[block.rows])
    return values


def _load_columns(block: Any, columns: np.ndarray, transform: Transform) -> sparse.csr_array:
    values = block.load() if transform is None else transform(block.load())
    return values[:, columns].astype(np.float32, copy=False)

"""Sums over sets of cells, streamed in blocks."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from .. import io
from ..runtime import Workers, require_memory

if TYPE_CHECKING:
    from anndata import AnnData


def indicator(codes: np.ndarray, n_sets: int) -> sparse.csr_array:
    """The sets x cells matrix with a 1 for each cell's set. A negative code is in no set."""
    cells = np.flatnonzero(np.asarray(codes) >= 0)
    return sparse.csr_array((np.ones(len(cells)), (np.asarray(codes)[cells], cells)), shape=(n_sets, len(codes)))


def sum_cells(modality: "io.Modality", weights: Any, workers: Workers) -> np.ndarray:
    """``weights @ matrix`` as a dense float64 array, for sparse weights of sets x cells."""
    weights = sparse.csc_array(weights, dtype=np.float64)
    total = np.zeros((weights.shape[0], modality.shape[1]))
    require_memory(total.nbytes, f"summing {weights.shape[0]:,} sets of cells", "use fewer groups")
    tasks = [(block, weights[:, block.rows]) for block in modality.blocks()]
    for part in workers.map(_sum_block, tasks, label=f"Summing {modality.name}"):
        total += part
    return total


def _sum_block(task: Any) -> np.ndarray:
    block, weights = task
    return (weights.tocsr() @ block.raw().astype(np.float64)).toarray()


def pseudobulk(
    adata: Any, *, groupby: str, layer: str | None = None, n_threads: int | None = None, client: Any = None
) -> "AnnData":
    """Sum the counts of each group's cells.

    Parameters
    ----------
    adata
        An AnnData of RNA or ATAC counts, in memory or on disk; a path; or a list of them.
    groupby
        The column of ``obs`` with the groups.

    Returns
    -------
    Groups x features, in float64, with each group's ``n_cells`` in ``obs``.
    """
    from anndata import AnnData

    modality, left_out = io.open_matrix(adata, groupby=groupby, layer=layer)
    groups = modality.labels.categories
    weights = indicator(modality.labels.codes, len(groups))
    obs = pd.DataFrame({groupby: groups, "n_cells": np.diff(weights.indptr)}, index=groups.astype(str))
    sums = sum_cells(modality, weights, Workers(n_threads, client))
    return AnnData(sums, obs=obs, var=pd.DataFrame(index=modality.features), uns={"left_out": left_out.frame()})

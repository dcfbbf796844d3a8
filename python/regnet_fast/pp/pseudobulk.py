"""Sums over sets of cells, streamed in blocks."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from .. import io
from ..kernels._sums import add_rows
from ..runtime import Workers, require_memory

if TYPE_CHECKING:
    from anndata import AnnData

_READ_PER_RETURNED = 6
_MOST_TASKS = 64


def indicator(codes: np.ndarray, n_sets: int) -> sparse.csr_array:
    """The sets x cells matrix with a 1 for each cell's set. A negative code is in no set."""
    cells = np.flatnonzero(np.asarray(codes) >= 0)
    return sparse.csr_array(
        (np.ones(len(cells)), (np.asarray(codes)[cells], cells)), shape=(n_sets, len(codes))
    )


def sum_cells(modality: "io.Modality", weights: Any, workers: Workers) -> np.ndarray:
    """``weights @ matrix`` as a dense float64 array, for sparse weights of sets x cells."""
    weights = sparse.csc_array(weights, dtype=np.float64)
    if weights.shape[1] != modality.shape[0]:
        raise ValueError(f"there are weights for {weights.shape[1]} cells, but {modality.shape[0]} cells")
    shape = (weights.shape[0], modality.shape[1])
    n_bytes = 8 * shape[0] * shape[1]
    require_memory(3 * n_bytes, f"summing {shape[0]:,} sets of cells", "use fewer groups")
    weighted = np.flatnonzero(np.diff(weights.indptr))
    if not len(weighted):
        return np.zeros(shape)
    as_stored = weighted[np.argsort(modality.rows[weighted], kind="stable")]
    if not np.array_equal(as_stored, np.arange(modality.shape[0])):
        modality, weights = modality.select(as_stored), weights[:, as_stored]
    parts = [(block, weights[:, block.rows]) for block in modality.blocks()]
    # A task sums many blocks, so that little is sent back and added compared with what is read.
    n_tasks = int(
        np.clip(modality.n_bytes // (_READ_PER_RETURNED * n_bytes), 1, min(len(parts), _MOST_TASKS))
    )
    tasks = [[parts[i] for i in run] for run in np.array_split(range(len(parts)), n_tasks)]
    return workers.sum(_sum_blocks, tasks, shape, label=f"Summing {modality.name}")


def _sum_blocks(parts: list[tuple["io.Block", sparse.csc_array]], shape: tuple[int, int]) -> np.ndarray:
    sums = np.zeros(shape)
    for block, weights in parts:
        add_rows(sums, weights.tocsr(), block.raw())
    return sums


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
    return AnnData(
        sums, obs=obs, var=pd.DataFrame(index=modality.features), uns={"left_out": left_out.frame()}
    )

"""Module scores of single cells, and of mixtures of groups."""

from typing import Any

import numpy as np
import pandas as pd

from ..io import Block, Modality, examples, find_names, open_dataset
from ..kernels._product import sparse_product
from ..pp.components import log_normalize
from ..runtime import Workers, log
from .result import CRegulonResult

DEPTH = 1e4


def score_cells(
    result: CRegulonResult,
    data: Any,
    *,
    groupby: str | None = None,
    layer: str | None = None,
    n_threads: int | None = None,
    client: Any = None,
) -> pd.DataFrame:
    """Score cells by their expression of each module's genes. The cells need not be those of the fit.

    Parameters
    ----------
    data, layer
        RNA counts, or log-normalised values.
    groupby
        Labels that name groups of the fit: a cell is then scored on its group's network. Other cells are
        scored on each module's genes in the groups that use the module.

    Returns
    -------
    Cell x module, with rows that sum to 1 (0 for a cell that expresses no gene of the networks).
    """
    rna = open_dataset(data, groupby=groupby, layer=layer, counts=False, min_cells=1).rna
    return scores_of(result, rna, Workers(n_threads, client))


def scores_of(result: CRegulonResult, rna: Modality, workers: Workers) -> pd.DataFrame:
    if result.genes is None or result.target_scores is None:
        raise ValueError("This result has no genes: cells are scored on a result of fit or fit_networks.")
    found = rna.locate(result.genes, "networks' genes")
    if (found < 0).any():
        log.warning("Cells are scored without %d unmeasured genes of the networks", (found < 0).sum())
    usage = result.association.to_numpy(np.float32)
    pooled = np.einsum("kgl,kl->gl", result.target_scores, usage / usage.sum(axis=0))
    # One more row takes the unmeasured genes, whose position is -1.
    targets = np.zeros((len(usage) + 1, rna.shape[1] + 1, result.n_modules), np.float32)
    targets[:-1, found], targets[-1, found] = result.target_scores, pooled
    groups = np.full(rna.shape[0], -1)
    if rna.labels is not None:
        groups = find_names(rna.labels.categories.astype(str), result.association.index.astype(str))[
            rna.labels.codes
        ]
    tasks = [(block, groups[block.rows]) for block in rna.blocks()]
    parts = workers.map(_score_block, tasks, targets[:, :-1], rna.holds_counts, label="Cell scores")
    return pd.DataFrame(np.concatenate(list(parts)), rna.cells.rename("cell"), result.membership.columns)


def _score_block(task: tuple[Block, np.ndarray], targets: np.ndarray, counts: bool) -> np.ndarray:
    block, groups = task
    values = block.load()
    if values.data.min(initial=0) < 0:
        raise ValueError("The RNA matrix holds negative values: give counts or log-normalised values.")
    values = log_normalize(values, total=DEPTH) if counts else values
    scores = np.empty((len(groups), targets.shape[2]), np.float32)
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        scores[rows] = sparse_product(values[rows], targets[group])
    totals = scores.sum(axis=1, keepdims=True)
    return scores / np.where(totals > 0, totals, 1)


def score_mixtures(result: CRegulonResult, amounts: pd.DataFrame) -> pd.DataFrame:
    """Score samples, organs or time points by the groups that they hold.

    Parameters
    ----------
    amounts
        Mixture x group cell counts or shares, as from ``pd.crosstab(obs["organ"], obs["cell_type"])``.

    Returns
    -------
    Mixture x module: the groups' associations, averaged by their shares.
    """
    rows = find_names(amounts.columns.astype(str), result.association.index.astype(str))
    if (rows < 0).any():
        raise ValueError(f"These columns are not groups of the fit: {examples(amounts.columns[rows < 0])}.")
    values = amounts.to_numpy(np.float64)
    if not (np.isfinite(values).all() and (values >= 0).all() and values.any(axis=1).all()):
        raise ValueError(
            "Amounts must be numbers that are not negative, and each mixture must hold some group."
        )
    scores = values / values.sum(axis=1, keepdims=True) @ result.association.to_numpy()[rows]
    return pd.DataFrame(scores, amounts.index, result.association.columns)

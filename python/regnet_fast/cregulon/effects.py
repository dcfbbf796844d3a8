"""From networks to TF-pair effects: shared targets (CSI) times the two TFs' expression specificity (ESI)."""

from typing import Any

import numpy as np
import pandas as pd

from .. import kernels
from ..io import LeftOut
from ..runtime import Workers, require_memory
from .networks import Networks, Source

MIN_TFS, MIN_GENES = 4, 3


def correlate_rows(z: np.ndarray) -> np.ndarray:
    """Pearson correlation between rows; 0 for a constant row, with itself too."""
    n_columns = z.shape[1]
    means = (z @ np.ones(n_columns, z.dtype)).astype(np.float64) / n_columns
    covariance = (z @ z.T).astype(np.float64) / n_columns - np.outer(means, means)
    variance = covariance.diagonal()
    # Rounding leaves a constant row a trace of variance.
    scale = np.where(variance > 1e-5 * means**2, variance, np.inf) ** -0.5
    return covariance * np.outer(scale, scale)


def connection_specificity(
    networks: Networks, workers: Workers, device: str, left_out: LeftOut
) -> tuple[Networks, np.ndarray]:
    """Return the networks without TFs and genes that vary in no group, and their CSI (groups, TFs, TFs)."""
    csi, tfs_vary, genes_vary, tfs_connect = _all_groups(networks, workers, device)
    if not (tfs_vary.all() and genes_vary.all()):
        left_out.add("TFs", "have the same score for every gene, in every group", networks.tfs[~tfs_vary])
        left_out.add(
            "genes", "have the same score from every TF, in every group", networks.genes[~genes_vary]
        )
        networks = networks.keep(tfs_vary, genes_vary)
        csi, _, genes_vary, tfs_connect = _all_groups(networks, workers, device)
    if not tfs_connect.all():
        left_out.add("TFs", "have the same CSI with every TF, in every group", networks.tfs[~tfs_connect])
        networks = networks.keep(tfs_connect, np.ones_like(genes_vary))
        csi = _all_groups(networks, workers, device)[0]
    return networks, csi


def _all_groups(
    networks: Networks, workers: Workers, device: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    n_groups, n_tfs, n_genes = len(networks.groups), len(networks.tfs), len(networks.genes)
    if n_tfs < MIN_TFS or n_genes < MIN_GENES:
        raise ValueError(
            f"Only {n_tfs} TFs and {n_genes} genes have network scores that vary, and cRegulon needs "
            f"{MIN_TFS} and {MIN_GENES}. Give more TFs, or networks with more edges."
        )
    need = 8 * n_tfs * (n_groups * n_tfs + min(n_groups, workers.n_threads) * n_genes)
    require_memory(
        need, f"The CSI of {n_tfs:,} TFs in {n_groups:,} groups", "use fewer TFs, groups or threads"
    )
    csi = np.empty((n_groups, n_tfs, n_tfs), np.float32)
    tfs_vary, genes_vary = np.zeros(n_tfs, bool), np.zeros(n_genes, bool)
    results = workers.map(_one_group, networks.parts, networks.source, device, label="CSI")
    for group, (matrix, row_sd, column_sd) in enumerate(results):
        csi[group] = matrix
        tfs_vary |= row_sd > 0
        genes_vary |= column_sd > 0
    return csi, tfs_vary, genes_vary, (np.ptp(csi, axis=2) > 0).any(axis=0)


def _one_group(part: Any, source: Source, device: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    standardized = kernels.standardize(source.scores(part))
    csi = kernels.csi(correlate_rows(standardized.z), n_threads=1, device=device)
    return csi.astype(np.float32), standardized.row_sd, standardized.column_sd


def weigh(csi: np.ndarray, esi: pd.DataFrame) -> np.ndarray:
    """Turn the CSI into effects, in place."""
    for matrix, weights in zip(csi, esi.to_numpy(np.float32), strict=True):
        matrix *= np.outer(weights, weights)
    return csi

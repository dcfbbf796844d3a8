"""From networks to TF-pair effects: shared targets (CSI) times the two TFs' expression specificity (ESI)."""

from typing import Any

import numpy as np
import pandas as pd

from .. import kernels
from ..io import LeftOut
from ..runtime import Workers, require_memory
from .networks import Networks, Source

MIN_TFS, MAX_TFS, MIN_GENES = 4, 5000, 3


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
    if n_tfs > MAX_TFS:
        raise ValueError(
            f"The networks have {n_tfs:,} regulators, and the limit is {MAX_TFS:,}. Keep only TFs; "
            "in a matrix, they must be the rows."
        )
    need = 8 * n_tfs * (n_groups * n_tfs + min(n_groups, workers.n_threads) * n_genes)
    require_memory(
        need, f"The CSI of {n_tfs:,} TFs in {n_groups:,} groups", "use fewer TFs, groups or threads"
    )
    csi = np.empty((n_groups, n_tfs, n_tfs), np.float32)
    tfs_vary, genes_vary = np.zeros(n_tfs, bool), np.zeros(n_genes, bool)
    tasks = list(zip(networks.groups, networks.parts, strict=True))
    results = workers.map(_one_group, tasks, networks.source, device, label="CSI")
    for group, (matrix, row_sd, column_sd) in enumerate(results):
        csi[group] = matrix
        tfs_vary |= row_sd > 0
        genes_vary |= column_sd > 0
    return csi, tfs_vary, genes_vary, (np.ptp(csi, axis=2) > 0).any(axis=0)


def _one_group(
    task: tuple[Any, Any], source: Source, device: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    group, part = task
    try:
        standardized = kernels.standardize(source.scores(part))
    except ValueError as error:
        raise ValueError(f"In the network of {group!r}, {error}") from None
    csi = kernels.csi(kernels.correlate_rows(standardized.z), n_threads=1, device=device)
    return csi.astype(np.float32), standardized.row_sd, standardized.column_sd


def weigh(csi: np.ndarray, esi: pd.DataFrame) -> np.ndarray:
    """Turn the CSI into effects, in place."""
    for matrix, weights in zip(csi, esi.to_numpy(np.float32), strict=True):
        matrix *= np.outer(weights, weights)
    return csi

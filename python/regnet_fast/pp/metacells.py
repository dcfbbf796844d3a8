"""Metacells: sums over sets of similar cells, the same sets for RNA and ATAC."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.io import Dataset, Modality, Result
from regnet_fast.pp.components import (
    column_means,
    fit_axes,
    log1p_in_place,
    log_normalize,
    project,
    sample_cells,
)
from regnet_fast.pp.partition import allot, split_evenly
from regnet_fast.pp.pseudobulk import indicator, sum_cells
from regnet_fast.runtime import Workers, blas_threads, require_memory, stage

MAX_METACELLS = 600
_MIN_METACELLS = 10
_CELLS_EACH = 10
_N_COMPONENTS = 22


@dataclass(kw_only=True, repr=False)
class Metacells(Result):
    """Profiles of sets of similar cells.

    Attributes
    ----------
    cells, assignment
        The cells' names, and each one's metacell.
    groups
        Each metacell's label, or None for unlabelled cells. `labels` gives them as a Categorical.
    rna, atac
        Metacells x `genes` and metacells x `peaks`: summed counts, scaled to the median depth, then
        log(1 + x). `atac` and `peaks` are None unless the data is paired.
    coordinates
        Metacells x 2: the plane in which the metacells differ most.
    """

    cells: pd.Index
    assignment: np.ndarray
    groups: pd.Series | None
    genes: pd.Index
    rna: np.ndarray
    peaks: pd.Index | None
    atac: np.ndarray | None
    coordinates: np.ndarray

    @property
    def labels(self) -> pd.Categorical | None:
        """Each metacell's label."""
        return None if self.groups is None else pd.Categorical(self.groups)

    @property
    def sizes(self) -> np.ndarray:
        """The number of cells in each metacell."""
        return np.bincount(self.assignment)


def metacells(
    dataset: Dataset, *, n_metacells: int | None = None, rng: int = 0, workers: Workers
) -> Metacells:
    """Pool similar cells into metacells of nearly equal size.

    Cells are placed by the principal components of RNA, and of ATAC where it is paired, and are then
    halved again and again. No metacell holds cells of two labels.

    Parameters
    ----------
    dataset
        Counts, from ``io.open_dataset``.
    n_metacells
        By default a tenth of the cells, at least 10 and at most 600, and one or more for each label.
    """
    labels = dataset.rna.labels
    count = _count(n_metacells, dataset.rna.shape[0], 1 if labels is None else len(labels.unique()))
    pooled = dataset.once(("metacells", count, rng), partial(_pool, dataset, count, rng, workers))
    return replace(pooled, left_out=dataset.left_out.frame())


def _pool(dataset: Dataset, count: int, rng: int, workers: Workers) -> Metacells:
    rna, atac = dataset.rna, dataset.atac if dataset.paired else None
    modalities = [rna] if atac is None else [rna, atac]
    codes = np.zeros(rna.shape[0], int) if rna.labels is None else rna.labels.codes
    present, group_sizes = np.unique(codes, return_counts=True)
    n_features = max(modality.shape[1] for modality in modalities)
    require_memory(12 * count * n_features, "the metacells' profiles", "ask for fewer metacells")

    with stage("metacells"):
        points = dataset.once(
            ("places", rng), lambda: np.hstack([_embed(part, rng, workers) for part in modalities])
        )
        shares = allot(count, group_sizes)
        assignment = np.empty(len(codes), np.int32)
        with blas_threads(1):
            for code, share, first in zip(present, shares, np.cumsum(shares) - shares, strict=True):
                members = np.flatnonzero(codes == code)
                assignment[members] = first + split_evenly(points[members], share)
            membership = indicator(assignment, count)
            coordinates = _plane(membership @ points / np.bincount(assignment)[:, None])
        a_member = np.unique(assignment, return_index=True)[1]
        return Metacells(
            params={"n_metacells": count, "rng": rng},
            cells=rna.cells,
            assignment=assignment,
            groups=None if rna.labels is None else pd.Series(rna.labels[a_member]),
            genes=rna.features,
            rna=_profiles(rna, membership, workers),
            peaks=None if atac is None else atac.features,
            atac=None if atac is None else _profiles(atac, membership, workers),
            coordinates=coordinates,
        )


def _count(asked: int | None, n_cells: int, n_groups: int) -> int:
    if asked is None:
        return max(min(max(n_cells // _CELLS_EACH, _MIN_METACELLS), MAX_METACELLS, n_cells), n_groups)
    if not n_groups <= asked <= n_cells:
        raise ValueError(
            f"n_metacells must be from {n_groups} (one for each group) to {n_cells} (one for each cell), "
            f"not {asked}."
        )
    return int(asked)


def _embed(modality: Modality, rng: int, workers: Workers) -> np.ndarray:
    """Components in units of the noise, so that a modality counts for as much as it has to say."""
    sample = sample_cells(modality, None, rng, workers)
    transform = partial(log_normalize, total=max(1.0, float(np.median(sample.sum(axis=1)))))
    sample = transform(sample)
    weights = _feature_weights(sample)
    sample.data *= weights[sample.indices]
    axes, origin, singular = fit_axes(
        sample, _N_COMPONENTS, center=True, rng=rng, n_threads=workers.n_threads
    )
    noise = max(singular[-1], 1e-3 * singular[0], 1e-12)
    signal = np.sqrt(np.clip(1 - (noise / np.maximum(singular, noise)) ** 2, 0.01, None))
    scale = (signal * np.sqrt(sample.shape[0]) / noise).astype(np.float32)
    del sample
    return (project(modality, transform, axes * weights[:, None], workers) - origin) * scale


def _feature_weights(sample: sparse.csr_array) -> np.ndarray:
    """Towards unit variance, with a floor that keeps rare features from drawing the axes."""
    squares = sparse.csr_array((sample.data**2, sample.indices, sample.indptr), shape=sample.shape)
    variance = np.maximum(column_means(squares) - column_means(sample) ** 2, 0)
    return (1 / np.sqrt(variance + variance.mean() + 1e-12)).astype(np.float32)


def _profiles(modality: Modality, membership: sparse.csr_array, workers: Workers) -> np.ndarray:
    sums = sum_cells(modality, membership, workers)
    depth = sums.sum(axis=1, keepdims=True)
    sums *= np.divide(np.median(depth), depth, out=np.zeros_like(depth), where=depth > 0)
    profiles = sums.astype(np.float32)
    log1p_in_place(profiles)
    return profiles


def _plane(centers: np.ndarray) -> np.ndarray:
    centered = centers - centers.mean(axis=0)
    axes = np.linalg.svd(centered, full_matrices=False)[2][:2]
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    return np.pad(centered @ axes.T, ((0, 0), (0, 2 - len(axes))))

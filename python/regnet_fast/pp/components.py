"""Principal components of any number of cells: fitted on a capped sample, projected in one pass."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from scipy import linalg, sparse

from regnet_fast.kernels._product import sparse_product
from regnet_fast.kernels._sums import add_rows
from regnet_fast.runtime import Workers, blas_threads

if TYPE_CHECKING:
    from regnet_fast.io import Block, Modality

Transform = Callable[[sparse.csr_array], sparse.csr_array]

MAX_SAMPLE = 20_000
_OVERSAMPLES = 10
_POWER_STEPS = 5


def components(
    modality: Modality,
    *,
    n_components: int,
    transform: Transform | None = None,
    center: bool = True,
    rng: int = 0,
    workers: Workers,
) -> np.ndarray:
    """Coordinates of every cell on the leading axes of variation.

    Parameters
    ----------
    modality
        The cells. At most 20,000 of them, drawn with `rng`, decide the axes.
    n_components
        How many axes. Fewer come back where there are fewer cells or features.
    transform
        Applied to each block of cells first. It must treat every row on its own.
    center
        True for principal components, False for a truncated SVD.

    Returns
    -------
    A float32 array of cells x components.
    """
    if n_components < 1:
        raise ValueError(f"n_components must be at least 1, not {n_components}.")
    sample = sample_cells(modality, transform, rng, workers)
    axes, origin, _ = fit_axes(sample, n_components, center=center, rng=rng, n_threads=workers.n_threads)
    return project(modality, transform, axes, workers) - origin


def scale_cells(counts: sparse.csr_array, total: float) -> sparse.csr_array:
    """Scale each row to sum to `total`. An empty row stays empty."""
    depth = np.ravel(counts.sum(axis=1)).astype(np.float64)
    factor = np.divide(total, depth, out=np.zeros_like(depth), where=depth > 0)
    factor = factor.astype(np.result_type(counts.dtype, np.float32))
    scaled = np.repeat(factor, np.diff(counts.indptr))
    scaled *= counts.data
    return sparse.csr_array((scaled, counts.indices, counts.indptr), shape=counts.shape)


def log_normalize(counts: sparse.csr_array, total: float) -> sparse.csr_array:
    """log(1 + x) after scaling each row to `total`."""
    scaled = scale_cells(counts, total)
    log1p_in_place(scaled.data)
    return scaled


def log1p_in_place(values: np.ndarray) -> None:
    """To an absolute error of one rounding. NumPy vectorises log on more processors than log1p."""
    values += 1
    np.log(values, out=values)


def column_means(matrix: sparse.csr_array) -> np.ndarray:
    """Summed in float64, without the copies that SciPy would make for that."""
    means = np.zeros((1, matrix.shape[1]))
    add_rows(means, sparse.csr_array(np.full((1, matrix.shape[0]), 1 / matrix.shape[0])), matrix)
    return means[0]


def sampled_rows(n_cells: int, rng: int) -> np.ndarray:
    """The cells that `sample_cells` takes."""
    return np.sort(np.random.default_rng(rng).choice(n_cells, min(n_cells, MAX_SAMPLE), replace=False))


def sample_cells(
    modality: Modality, transform: Transform | None, rng: int, workers: Workers
) -> sparse.csr_array:
    """All cells, or `MAX_SAMPLE` drawn evenly from them, as one transformed matrix."""
    if modality.shape[0] > MAX_SAMPLE:
        modality = modality.select(cells=sampled_rows(modality.shape[0], rng))
    return sparse.vstack(list(workers.map(_load, modality.blocks(), transform)), format="csr")


def fit_axes(
    sample: sparse.csr_array, n_components: int, *, center: bool, rng: int, n_threads: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The axes (features x components), the mean cell's coordinates, and the singular values.

    A randomised SVD with the start and the number of steps of scikit-learn's ``TruncatedSVD``, so that
    a seed gives the same axes in both. Centring is implicit: the sample stays sparse.
    """
    n_cells, n_features = sample.shape
    mean = np.zeros(n_features, np.float32)
    if center:
        mean[:] = column_means(sample)
    transposed = sample.T.tocsr()

    def to_cells(dense: np.ndarray) -> np.ndarray:
        return sparse_product(sample, dense, n_threads) - mean @ dense

    def to_features(dense: np.ndarray) -> np.ndarray:
        return sparse_product(transposed, dense, n_threads) - np.outer(mean, dense.sum(axis=0))

    wide = n_cells < n_features
    there, back = (to_features, to_cells) if wide else (to_cells, to_features)
    start = np.random.RandomState(rng).normal(size=(min(sample.shape), n_components + _OVERSAMPLES))
    basis = start.astype(np.float32)
    with blas_threads(1):
        for _ in range(_POWER_STEPS):
            basis = _spread(back(_spread(there(basis))))
        basis = linalg.qr(there(basis), mode="economic", check_finite=False)[0]
        left, singular, right = linalg.svd(back(basis), full_matrices=False, check_finite=False)
        axes = basis @ right[:n_components].T if wide else left[:, :n_components]
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
        return np.ascontiguousarray(axes), mean @ axes, singular[:n_components]


def project(
    modality: Modality, transform: Transform | None, axes: np.ndarray, workers: Workers
) -> np.ndarray:
    """Multiply every transformed cell by `axes`, a block at a time."""
    blocks = modality.blocks()
    points = np.empty((modality.shape[0], axes.shape[1]), np.float32)
    parts = workers.map(_project_block, blocks, transform, axes, label="components")
    for block, part in zip(blocks, parts, strict=True):
        points[block.rows] = part
    return points


def _load(block: Block, transform: Transform | None) -> sparse.csr_array:
    values = block.load()
    return (values if transform is None else transform(values)).astype(np.float32, copy=False)


def _project_block(block: Block, transform: Transform | None, axes: np.ndarray) -> np.ndarray:
    return sparse_product(_load(block, transform), axes)


def _spread(basis: np.ndarray) -> np.ndarray:
    """The same span in well-separated columns; LU is cheaper than QR and good enough between steps."""
    return linalg.lu(basis, permute_l=True, check_finite=False)[0]

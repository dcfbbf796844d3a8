"""cRegulon's steps in NumPy and SciPy."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...cregulon.curve import grow
from ...cregulon.peca import GroupState, Peca
from ...runtime import Workers
from .csi import csi_numpy
from .factorize import factorize_float32


def modules_numpy(
    networks: Sequence[np.ndarray], esi: np.ndarray, n_modules: int, n_iter: int, workers: Workers
) -> np.ndarray:
    """X, in float32 throughout. The start is the library's own, which is NumPy already."""
    csi = np.array(list(workers.map(_csi, networks)), np.float32)
    effects = csi * (esi[:, :, None] * esi[:, None, :]).astype(np.float32)
    start = grow(effects, n_modules, workers).start(n_modules)
    return factorize_float32(effects, start, np.full((len(esi), n_modules), 1 / n_modules), n_iter)[0]


def targets_numpy(
    networks: Sequence[np.ndarray], x: np.ndarray, workers: Workers
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each group's gene x module scores, and the weights of its strongest hundredth of edges."""
    return list(workers.map(_targets, networks, x))


def _targets(scores: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    flat, count = scores.ravel(), scores.size // 100
    strongest = flat[np.flatnonzero(flat >= np.partition(flat, -count)[-count])]
    return _standardized(scores).T @ x / 2, strongest[np.argsort(-strongest)]


def _csi(scores: np.ndarray) -> np.ndarray:
    z = _z_scores(_standardized(scores))
    return csi_numpy(z @ z.T / z.shape[1])


def _standardized(scores: np.ndarray) -> np.ndarray:
    """Twice Z."""
    y = scores + 1
    np.log(y, out=y)  # log is vectorised on more processors than log1p
    z = _z_scores(y.copy())
    z += _z_scores(y.T).T
    return np.maximum(z, 0, out=z)


def _z_scores(rows: np.ndarray) -> np.ndarray:
    rows -= rows.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", rows, rows) / rows.shape[1])[:, None]
    rows *= 1 / np.where(spread > 0, spread, np.inf)
    return rows


def peca_scipy(state: GroupState, model: Peca) -> np.ndarray:
    """One group's scores by a product of sparse matrices, without its closed peaks and silent genes."""
    return _scaled((_open_links(state, model) @ model.binding).toarray(), state, model)


def peca_scipy_dense(state: GroupState, model: Peca, binding: np.ndarray) -> np.ndarray:
    """The same with a dense binding matrix, which is quicker where sites are common."""
    return _scaled(_open_links(state, model) @ binding, state, model)


def _open_links(state: GroupState, model: Peca) -> sparse.csr_array:
    links = model.links.copy()
    links.data *= state.peaks[links.indices] * np.repeat(state.genes, np.diff(links.indptr))
    links.eliminate_zeros()
    return links


def _scaled(sums: np.ndarray, state: GroupState, model: Peca) -> np.ndarray:
    sums *= model.coexpression
    sums *= state.tfs
    return sums.T

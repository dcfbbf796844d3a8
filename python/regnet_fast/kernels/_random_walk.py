"""Random walks with restart on a sparse graph, many seeds at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from ..runtime import require_memory, thread_count
from . import _core
from ._checks import count, finite_array, native, number, real_array
from ._device import check_device
from ._sparse import all_below, compressed_rows, float_type

_FLOAT32_TOL = 1e-6
_PANEL_BYTES = 256  # for each node and thread
_EDGE_BYTES = 24


@dataclass(frozen=True)
class Walk:
    """What `random_walk` returns.

    Attributes
    ----------
    scores
        (outputs, seeds). They are float32 if the transition matrix is and ``tol`` is at least 1e-6,
        else float64. A score too small for that type is zero.
    n_iter
        The most sweeps that any part of the graph took.
    converged
        Whether every seed is within ``tol``.
    """

    scores: NDArray[Any]
    n_iter: int
    converged: bool


def random_walk(
    transition: Any,
    restarts: Any,
    *,
    restart: float = 0.7,
    tol: float = 1e-6,
    outputs: ArrayLike | None = None,
    layers: ArrayLike | None = None,
    max_iter: int = 100_000,
    n_threads: int | None = None,
    device: str = "cpu",
) -> Walk:
    """Solve ``x = restart * p + (1 - restart) * transition @ x`` for each column ``p`` of ``restarts``.

    Parameters
    ----------
    transition
        Sparse (N, N): entry ``[i, j]`` is the chance of a step from ``j`` to ``i``. No column may sum to
        more than 1; what a column lacks is lost. CSR is read without a copy.
    restarts
        (N, S), sparse or dense, and not negative. The columns are used as given, whatever their sums.
    restart
        The chance of a restart at each step, above 0. The time grows as its inverse.
    tol
        Each seed's relative L1 error over the rows returned.
    outputs
        The rows to return, by position; by default all. Fewer can be much quicker.
    layers
        The sizes of consecutive blocks of nodes. A hint, which speeds up large layers in shuffled order.
    max_iter
        The most sweeps to take.
    n_threads
        By default, the CPUs that the process may use. The result does not depend on it.
    device
        ``"cpu"`` or ``"cuda"``.
    """
    check_device(device)
    if (restart := number(restart, "restart", high=1)) < 1e-12:
        raise ValueError("restart must be above 0: a walk that never restarts forgets its seed.")
    tol = number(tol, "tol", low=1e-14, high=1)
    max_iter = min(count(max_iter, "max_iter"), 2**62)
    n_threads = thread_count(n_threads)
    if not sparse.issparse(transition):
        raise ValueError("transition must be a SciPy sparse matrix: pass scipy.sparse.csr_array(transition).")
    n_nodes = transition.shape[0]
    if transition.shape != (n_nodes, n_nodes) or n_nodes == 0:
        raise ValueError(f"transition must be square and not empty, but its shape is {transition.shape}.")
    edges = compressed_rows(transition, "transition")
    seeds, n_seeds = _checked_restarts(restarts, n_nodes)
    rows = np.arange(n_nodes) if outputs is None else _checked_outputs(outputs, n_nodes)

    dtype = edges[2].dtype if tol >= _FLOAT32_TOL else np.dtype(np.float64)
    scratch = _EDGE_BYTES * edges[2].size + _PANEL_BYTES * n_nodes * min(n_threads, n_seeds // 16 + 1)
    require_memory(
        rows.size * n_seeds * dtype.itemsize + scratch,
        "random_walk",
        "ask for fewer outputs or seeds at a time",
    )
    scores = np.empty((rows.size, n_seeds), dtype)
    n_iter, converged = _core.random_walk(
        edges,
        seeds,
        outputs=rows,
        layers=np.empty(0, np.int64) if layers is None else _checked_layers(layers, n_nodes),
        scores=scores,
        restart=restart,
        tol=tol,
        max_sweeps=max_iter,
        on_gpu=device == "cuda",
        n_threads=n_threads,
    )
    return Walk(scores, n_iter, converged)


def _checked_restarts(restarts: Any, n_nodes: int) -> tuple[Any, int]:
    if not sparse.issparse(restarts):
        dense = np.asarray(restarts)
        dense = finite_array(
            dense, "restarts", (n_nodes, "S"), dtype=float_type(dense.dtype), non_negative=True
        )
        return (None, None, dense), dense.shape[1]
    if restarts.shape[:-1] != (n_nodes,) or restarts.shape[1] == 0:
        raise ValueError(f"restarts must have shape ({n_nodes}, S) with S > 0, not {restarts.shape}.")
    return compressed_rows(restarts, "restarts"), restarts.shape[1]


def _checked_outputs(outputs: ArrayLike, n_nodes: int) -> NDArray[np.int64]:
    rows = real_array(outputs, "outputs", ("rows",))
    if not all_below(rows, n_nodes):
        raise ValueError(f"outputs must be integers from 0 to {n_nodes - 1}. For a mask, use np.flatnonzero.")
    return native(rows, np.int64)


def _checked_layers(layers: ArrayLike, n_nodes: int) -> NDArray[np.int64]:
    sizes = real_array(layers, "layers", ("layers",))
    if not all_below(sizes, n_nodes + 1) or sizes.sum() != n_nodes:
        raise ValueError(f"layers must be whole numbers of nodes that add up to {n_nodes}, not {sizes}.")
    return native(sizes, np.int64)

"""Other ways to walk from many seeds. The power methods are told how few steps will do."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

RESTART = 0.7


def steps_needed(transition: Any, seeds: NDArray[np.int64], outputs: NDArray[np.int64], tol: float) -> int:
    """The fewest power steps that bring these seeds within ``tol`` on the outputs."""
    backward = (1 - RESTART) * transition.T.astype(np.float64)
    term = np.bincount(outputs, minlength=transition.shape[0]).astype(np.float64)
    arrived = np.cumsum([term[seeds]] + [(term := backward @ term)[seeds] for _ in range(60)], axis=0)
    return int(np.argmax((arrived >= (1 - tol) * arrived[-1]).all(axis=1)))


def power_steps(
    transition: Any,
    seeds: NDArray[np.int64],
    outputs: NDArray[np.int64],
    n_steps: int,
    *,
    batch: int = 64,
    multiply: Callable[[Any, Any], Any] = sparse.csr_array.__matmul__,
) -> NDArray[np.float32]:
    """Float32 sparse times dense products, on the size of batch that was measured to be quickest."""
    step = transition * np.float32(1 - RESTART)
    result = np.empty((len(outputs), len(seeds)), np.float32)
    for first in range(0, len(seeds), batch):
        nodes = seeds[first : first + batch]
        starts = nodes, np.arange(len(nodes))
        scores = np.zeros((step.shape[0], len(nodes)), np.float32)
        scores[starts] = RESTART
        for _ in range(n_steps):
            scores = multiply(step, scores)
            scores[starts] += RESTART
        result[:, first : first + batch] = scores[outputs]
    return result


def mkl_steps(transition: Any, seeds: NDArray[np.int64], outputs: NDArray[np.int64], n_steps: int) -> Any:
    # The wheel of MKL puts its library where sparse-dot-mkl does not look.
    for library in Path(sys.prefix).glob("lib/libmkl_rt.so*"):
        os.environ.setdefault("MKL_RT", str(library))
    from sparse_dot_mkl import dot_product_mkl

    return power_steps(transition, seeds, outputs, n_steps, batch=32, multiply=dot_product_mkl)


def igraph_walks(transition: Any) -> Callable[[NDArray[np.int64], NDArray[np.int64]], NDArray[np.float64]]:
    """Build igraph's graph, and return its personalised PageRank as a function of seeds and outputs.

    It restarts at dead ends, so it gives the same scores only where every column sums to 1.
    """
    import igraph

    edges = transition.tocoo()
    graph = igraph.Graph(transition.shape[0], np.column_stack([edges.col, edges.row]), directed=True)
    weights = edges.data.tolist()

    def walk(seeds: NDArray[np.int64], outputs: NDArray[np.int64]) -> NDArray[np.float64]:
        rank = graph.personalized_pagerank
        return np.transpose(
            [rank(damping=1 - RESTART, reset_vertices=int(s), weights=weights) for s in seeds]
        )[outputs]

    return walk


def torch_steps(
    transition: Any, seeds: NDArray[np.int64], outputs: NDArray[np.int64], n_steps: int, *, device: str
) -> NDArray[np.float32]:
    """The same steps on all seeds at once, with the transfers to and from the device."""
    import torch

    parts = (
        torch.asarray(part, device=device)
        for part in (transition.indptr, transition.indices, transition.data)
    )
    offsets, columns, values = parts
    step = torch.sparse_csr_tensor(
        offsets, columns, values * (1 - RESTART), transition.shape, check_invariants=False
    )
    starts = torch.asarray(seeds, device=device), torch.arange(len(seeds), device=device)
    scores = torch.zeros((step.shape[0], len(seeds)), device=device)
    scores[starts] = RESTART
    for _ in range(n_steps):
        scores = step @ scores
        scores[starts] += RESTART
    return scores[torch.asarray(outputs, device=device)].cpu().numpy()

"""Attention along one relation's edges, as sparse products with a gradient written by hand."""

import warnings
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import torch
from scipy import sparse
from torch import Tensor


class Edges(Protocol):
    """The edges of one relation, built from a targets x sources CSR matrix."""

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor, softmax: bool) -> tuple[Tensor, Tensor]:
        """Each target's weighted sum of values, and the weights in CSR order.

        A weight is the softmax of query . key over the target's edges, or else its absolute value.
        """


class SparseEdges:
    """Keeps one number for each edge, where message passing keeps several vectors."""

    def __init__(self, adjacency: sparse.csr_array) -> None:
        self.adjacency = adjacency
        self.structure = torch.tensor(adjacency.indptr), torch.tensor(adjacency.indices)
        self.targets = torch.tensor(adjacency.tocoo().row)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR support is in beta"
            self.pattern = self.matrix(torch.zeros(adjacency.nnz, dtype=torch.float32))

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor, softmax: bool) -> tuple[Tensor, Tensor]:
        return _Attend.apply(queries, keys, values, self, softmax)

    def matrix(self, by_edge: Tensor) -> Tensor:
        return torch.sparse_csr_tensor(*self.structure, by_edge, self.adjacency.shape, check_invariants=False)

    def transposed(self, by_edge: Tensor) -> Tensor:
        indptr, indices, order = self._by_source
        values, shape = by_edge.index_select(0, order), self.adjacency.shape[::-1]
        return torch.sparse_csr_tensor(indptr, indices, values, shape, check_invariants=False)

    def products(self, by_target: Tensor, by_source: Tensor) -> Tensor:
        return torch.sparse.sampled_addmm(self.pattern, by_target, by_source.T, beta=0).values()

    def over_target(self, by_edge: Tensor, reduction: str) -> Tensor:
        """For each edge, the sum or the maximum over its target's edges."""
        reduced = torch.segment_reduce(by_edge, reduction, offsets=self.structure[0], unsafe=True)
        return reduced.index_select(0, self.targets)

    @cached_property
    def _by_source(self) -> list[Tensor]:
        edges = self.adjacency
        numbers = np.arange(edges.nnz, dtype=edges.indptr.dtype)
        flipped = sparse.csr_array((numbers, edges.indices, edges.indptr), shape=edges.shape).tocsc()
        return [torch.from_numpy(part) for part in (flipped.indptr, flipped.indices, flipped.data)]


class _Attend(torch.autograd.Function):
    """One step for autograd, which then keeps a single number for each edge."""

    @staticmethod
    def forward(
        ctx: Any, queries: Tensor, keys: Tensor, values: Tensor, edges: SparseEdges, softmax: bool
    ) -> tuple[Tensor, Tensor]:
        scores = edges.products(queries, keys)
        if softmax:
            scores.sub_(edges.over_target(scores, "max")).exp_().div_(edges.over_target(scores, "sum"))
        weights = scores if softmax else scores.abs()
        ctx.save_for_backward(queries, keys, values, scores)
        ctx.edges, ctx.softmax = edges, softmax
        ctx.mark_non_differentiable(weights)
        ctx.set_materialize_grads(False)
        return edges.matrix(weights) @ values, weights

    @staticmethod
    def backward(ctx: Any, upstream: Tensor, _: None) -> tuple[Tensor | None, ...]:
        (queries, keys, values, scores), edges = ctx.saved_tensors, ctx.edges
        by_edge = edges.products(upstream, values)
        if ctx.softmax:
            by_edge.mul_(scores).addcmul_(scores, edges.over_target(by_edge, "sum"), value=-1)
        else:
            by_edge.mul_(scores.sign())
        of_values = edges.transposed(scores if ctx.softmax else scores.abs()) @ upstream
        return edges.matrix(by_edge) @ keys, edges.transposed(by_edge) @ queries, of_values, None, None

"""Attention by torch-geometric's message passing, which runs on any device."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import softmax as softmax_by_target


class MessageEdges:
    """The same contract as ``SparseEdges``, with vectors for each edge."""

    def __init__(self, adjacency: sparse.csr_array, device: str = "cpu") -> None:
        edges = adjacency.tocoo()
        self.index = torch.as_tensor(np.stack([edges.col, edges.row]), dtype=torch.int64, device=device)

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor, softmax: bool) -> tuple[Tensor, Tensor]:
        return _Passing()(self.index, queries, keys, values, softmax)


class _Passing(MessagePassing):
    def forward(
        self, index: Tensor, queries: Tensor, keys: Tensor, values: Tensor, softmax: bool
    ) -> tuple[Tensor, Tensor]:
        self.softmax = softmax
        sums = self.propagate(index, size=(len(keys), len(queries)), query=queries, key=keys, value=values)
        return sums, self.weights

    def message(self, query_i: Tensor, key_j: Tensor, value_j: Tensor, index: Tensor, size_i: int) -> Tensor:
        products = (query_i * key_j).sum(dim=1)
        weights = softmax_by_target(products, index, num_nodes=size_i) if self.softmax else products.abs()
        self.weights = weights.detach()
        return weights[:, None] * value_j

"""The operations of ``kernels._tape.Tape`` in torch and torch-geometric, which run on any device."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter
from torch_geometric.utils import softmax as softmax_by_target


class _Edges(NamedTuple):
    sources: Tensor
    targets: Tensor
    n_targets: int


class TorchTape:
    transpose, add, scale = staticmethod(torch.t), staticmethod(torch.add), staticmethod(torch.mul)
    relu, elu = staticmethod(functional.relu), staticmethod(functional.elu)
    normalize = staticmethod(functional.normalize)

    def __init__(self, device: str) -> None:
        self.device, self._passing = device, _Passing()

    def tensor(self, values: np.ndarray, tracked: bool = False) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device, requires_grad=tracked)

    def array(self, x: Tensor) -> np.ndarray:
        return x.detach().cpu().numpy().copy()

    def edges(self, targets: np.ndarray, sources: np.ndarray, shape: tuple[int, int]) -> _Edges:
        ends = torch.tensor(np.stack([sources, targets]), dtype=torch.int64, device=self.device)
        return _Edges(ends[0], ends[1], shape[0])

    def linear(self, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
        return x @ weights if bias is None else torch.addmm(bias, x, weights)

    def blend(self, a: Tensor, b: Tensor, gate: Tensor) -> Tensor:
        return torch.lerp(a, b, gate.sigmoid())

    def dots(self, edges: _Edges, of_targets: Tensor, of_sources: Tensor) -> Tensor:
        products = of_targets.index_select(0, edges.targets) * of_sources.index_select(0, edges.sources)
        return products.sum(dim=1)[None]

    def gather(self, edges: _Edges, weights: Tensor, of_sources: Tensor) -> Tensor:
        return scatter(
            weights.T * of_sources.index_select(0, edges.sources), edges.targets, 0, edges.n_targets
        )

    def attend(
        self, edges: _Edges, queries: Tensor, keys: Tensor, values: Tensor, softmax: bool
    ) -> tuple[Tensor, Tensor]:
        return self._passing(torch.stack(edges[:2]), queries, keys, values, softmax)

    def gradients(
        self, slopes: Iterable[tuple[Tensor, np.ndarray]], inputs: Iterable[Tensor]
    ) -> list[np.ndarray]:
        outputs, seeds = zip(*((output, self.tensor(slope)) for output, slope in slopes), strict=True)
        found = torch.autograd.grad(outputs, list(inputs), seeds, materialize_grads=True)
        return [self.array(gradient) for gradient in found]


class _Passing(MessagePassing):
    def forward(
        self, index: Tensor, queries: Tensor, keys: Tensor, values: Tensor, softmax: bool
    ) -> tuple[Tensor, Tensor]:
        self.softmax = softmax
        sums = self.propagate(index, size=(len(keys), len(queries)), query=queries, key=keys, value=values)
        return sums, self.weights[None]

    def message(self, query_i: Tensor, key_j: Tensor, value_j: Tensor, index: Tensor, size_i: int) -> Tensor:
        products = (query_i * key_j).sum(dim=1)
        weights = softmax_by_target(products, index, num_nodes=size_i) if self.softmax else products.abs()
        self.weights = weights.detach()
        return weights[:, None] * value_j

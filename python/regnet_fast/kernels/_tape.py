"""Float32 matrices with gradients, for SMOGT on the CPU. ``regnet/tape.hpp`` describes the operations."""

from collections.abc import Iterable

import numpy as np

from . import _core
from ._checks import native
from ._core import Edges, Tensor


class Tape(_core.Tape):
    """Runs operations at once, and remembers those on tracked tensors until :meth:`gradients`."""

    def tensor(self, values: np.ndarray, tracked: bool = False) -> Tensor:
        return self.copy_in(native(values, np.float32), tracked)

    def array(self, x: Tensor) -> np.ndarray:
        return x.values()

    def edges(self, targets: np.ndarray, sources: np.ndarray, shape: tuple[int, int]) -> Edges:
        """Sorted by target, between ``shape[0]`` targets and ``shape[1]`` sources."""
        return Edges(native(targets, np.int32), native(sources, np.int32), *shape)

    def attend(
        self, edges: Edges, queries: Tensor, keys: Tensor, values: Tensor, softmax: bool
    ) -> tuple[Tensor, Tensor]:
        """Each target's weighted sum of values, and the weights as one row.

        A weight is the softmax of query . key over the target's edges, or else its absolute value.
        """
        scores = self.dots(edges, queries, keys)
        weights = self.softmax(edges, scores) if softmax else self.abs(scores)
        return self.gather(edges, weights, values), weights

    def gradients(
        self, slopes: Iterable[tuple[Tensor, np.ndarray]], inputs: Iterable[Tensor]
    ) -> list[np.ndarray]:
        """A loss's gradient by each input, from its gradients by some outputs."""
        for output, slope in slopes:
            self.seed(output, native(slope, np.float32))
        self.backward()
        return [x.gradient() for x in inputs]

"""Feed-forward networks with few connections. Each call runs on one thread and releases the GIL."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._checks import count, finite_array, native, number


@dataclass(frozen=True)
class SparseNet:
    """A network whose weights are the rows of a CSR matrix, units x values.

    Values are numbered with the inputs first, then the units. Unit ``u`` is the weighted sum of the earlier
    values ``sources[offsets[u]:offsets[u + 1]]``, but at least ``floors[u]``: 0 makes a ReLU, and -inf a
    linear unit. A bias is a weight on an input of ones. The last unit is the output.
    """

    offsets: NDArray[Any]
    sources: NDArray[Any]
    weights: NDArray[Any]
    floors: NDArray[Any]

    def run(self, inputs: ArrayLike) -> NDArray[np.float32]:
        """The output for each column of ``inputs``, which is inputs x samples."""
        return _core.run_sparse_net(*self._arrays(inputs))

    def train(
        self,
        inputs: ArrayLike,
        targets: ArrayLike,
        *,
        scales: ArrayLike,
        penalty: float,
        rate: float,
        steps: int,
    ) -> "SparseNet":
        """The network with the weights ``weights + scales * z``, for z from full-batch Adam.

        The loss is the mean squared error plus ``penalty * sum(z**2)``. The step size rises to ``rate`` over
        the first tenth of the steps, and then falls to zero.
        """
        offsets, sources, start, floors, samples = self._arrays(inputs)
        weights = _core.train_sparse_net(
            offsets,
            sources,
            start,
            floors,
            samples,
            finite_array(targets, "targets", samples.shape[1:], dtype=np.float32),
            finite_array(scales, "scales", start.shape, dtype=np.float32),
            penalty=number(penalty, "penalty"),
            rate=number(rate, "rate"),
            n_steps=count(steps, "steps"),
        )
        return replace(self, weights=weights)

    def _arrays(self, inputs: ArrayLike) -> tuple[Any, Any, Any, Any, Any]:
        if not (np.asarray(self.floors) < np.inf).all():
            raise ValueError("floors must be finite or -inf.")
        return (
            native(self.offsets, np.int64),
            native(self.sources, np.int32),
            finite_array(self.weights, "weights", (len(self.sources),), dtype=np.float32),
            native(self.floors, np.float32),
            finite_array(inputs, "inputs", ("inputs", "samples"), dtype=np.float32),
        )

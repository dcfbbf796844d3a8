"""The optimiser."""

import numpy as np

LEARNING_RATE = 5e-3
AVERAGING = 0.1
_BETA1, _BETA2, _EPSILON = 0.9, 0.99, 1e-8


class Learner:
    """Weights with Adam's moments, their running average, and the best such average so far.

    Steps on a small part of the genome are noisy; their average is a better model than any one of them.
    All five are rows of ``state``.
    """

    def __init__(self, start: np.ndarray) -> None:
        self.state = np.stack([start, start, start, 0 * start, 0 * start])
        self.weights, self.averaged, self.best, self._means, self._squares = self.state
        self._work = np.empty_like(start)

    def step(self, gradient: np.ndarray, number: int) -> None:
        """Steps are numbered from 1. The gradient's length is clipped at 1."""
        # All in place, since new arrays of this size would double the time.
        clip, work = 1 / max(1.0, float(np.linalg.norm(gradient))), self._work
        self._means *= _BETA1
        self._means += np.multiply(gradient, (1 - _BETA1) * clip, out=work)
        self._squares *= _BETA2
        self._squares += np.multiply(np.square(work, out=work), (1 - _BETA2) / (1 - _BETA1) ** 2, out=work)
        settled = (1 - _BETA2**number) ** 0.5
        np.add(np.sqrt(self._squares, out=work), _EPSILON * settled, out=work)
        np.divide(self._means, work, out=work)
        self.weights -= np.multiply(work, LEARNING_RATE * settled / (1 - _BETA1**number), out=work)
        self.averaged += np.multiply(np.subtract(self.weights, self.averaged, out=work), AVERAGING, out=work)

    def keep(self) -> None:
        self.best[:] = self.averaged

"""Non-negative least squares by coordinate descent, for many right-hand sides at once."""

from collections.abc import Iterable

import numpy as np


def descend(weights: np.ndarray, pulls: np.ndarray, gram: np.ndarray, rows: Iterable[int]) -> None:
    """Set each of these rows of ``weights`` in turn to its best value of 0 or more, for ``Y ~ F' weights``.

    ``pulls`` is ``F Y`` and ``gram`` is ``F F'``. Leading axes hold separate problems.
    """
    norms = np.maximum(gram.diagonal(axis1=-2, axis2=-1), 1e-20)[..., None]
    arrays = weights, pulls / norms, gram / norms - np.eye(gram.shape[-1], dtype=gram.dtype)
    own, targets, rivals = (list(np.moveaxis(array[..., None, :], -3, 0)) for array in arrays)
    for row in rows:
        np.maximum(targets[row] - rivals[row] @ weights, 0, out=own[row])

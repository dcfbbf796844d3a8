"""The model's sizes, and its weights at the start. A matrix is inputs x outputs."""

from itertools import pairwise

import numpy as np

WIDTHS = (64, 32, 32, 32)
EMBEDDING = 16
DECODER_WIDTHS = (32, 64, 96)
NODE_TYPES = ("TF", "CRE", "TG")
# The order in which messages travel within a layer, after TF-TF.
META_PATH = ("TF-CRE", "CRE-CRE", "CRE-TG")
_CLOSED_GATE = -1.5


def initial_weights(
    n_features: int, n_metacells: int, n_tfs: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """A new model passes each node's own state up almost unchanged, and attends to its edges evenly."""

    def matrix(fan_in: int, width: int, gain: float = 1) -> np.ndarray:
        return rng.normal(0, gain / fan_in**0.5, (width, fan_in)).T

    def affine(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
        return {name: values, f"{name}.bias": np.zeros((1, values.shape[1]))}

    # A factor without expression has no profile to tell it from the others.
    weights = {"identity": rng.normal(0, 1, (n_tfs, WIDTHS[0]))}
    for depth, (fan_in, width) in enumerate(pairwise((n_features, *WIDTHS))):
        for kind in NODE_TYPES:
            # GraphSAGE over self-loops alone multiplies a state by the sum of its two matrices: one matrix.
            loop = np.eye(fan_in, width) + matrix(fan_in, width, 0.3) if depth else matrix(fan_in, width)
            weights |= affine(f"{depth}.{kind}", loop)
        weights |= affine(f"{depth}.gcn", matrix(width, width))
        for relation in META_PATH:
            weights[f"{depth}.{relation}.gate"] = np.full((1, 1), _CLOSED_GATE)
            for part, gain in (("query", 0.1), ("key", 1), ("value", 1)):
                weights[f"{depth}.{relation}.{part}"] = matrix(width, width, gain)
            weights |= affine(f"{depth}.{relation}.output", matrix(width, width))
    weights |= affine("embed", matrix(WIDTHS[-1], EMBEDDING, 0.5))
    for depth, sizes in enumerate(pairwise((EMBEDDING, *DECODER_WIDTHS, n_metacells))):
        weights |= affine(f"decoder.{depth}", matrix(*sizes))
    return weights

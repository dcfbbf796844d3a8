"""The walker's moves: within a multiplex, between its layers, and along links to another."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .multilayer import Multilayer, Multiplex, shares


def transition(network: Multilayer, jumps: ArrayLike | None = None) -> sparse.csr_array:
    """The matrix T[to, from] over all states, ordered by multiplex, layer and node.

    Parameters
    ----------
    jumps
        MultiXrank's ``lamb``: ``jumps[b][a]`` is the chance that a walker in multiplex a takes a link
        into b, where its node has one. Columns sum to 1. By default b's share of all layers.

    Notes
    -----
    What is not spent on links goes to a node's neighbours in its multiplex. A node of a one-layer
    multiplex that has none spends all on its links. A state with no exit has a column of zeros.
    """
    chances = checked_jumps(network, jumps)
    names = list(network.multiplexes)
    blocks = [[sparse.csr_array((rows, columns)) for columns in network.sizes] for rows in network.sizes]
    for a, (name, multiplex) in enumerate(network.multiplexes.items()):
        exits = {
            b: _over_layers(network.links[name, other], network[other], multiplex)
            for b, other in enumerate(names)
            if (name, other) in network.links and chances[b, a] > 0
        }
        totals = {b: _column_sums(weights) for b, weights in exits.items()}
        leaving = sum((chances[b, a] * (totals[b] > 0) for b in exits), np.zeros(multiplex.n_states))
        inside = _within(multiplex)
        staying = _column_sums(inside)
        blocks[a][a] = _scale_columns(inside, np.maximum(1 - leaving, 0), staying)
        spent = np.where((staying == 0) & (len(multiplex.layers) == 1), leaving, 1)
        for b, weights in exits.items():
            blocks[b][a] = _scale_columns(weights, chances[b, a], totals[b] * spent)
    matrix = sparse.block_array(blocks, format="csr")
    matrix.eliminate_zeros()
    return matrix


def checked_jumps(network: Multilayer, jumps: ArrayLike | None) -> np.ndarray:
    """`jumps` as a matrix whose columns sum to at most 1, or its default."""
    layers = np.array([len(multiplex.layers) for multiplex in network.multiplexes.values()])
    count = len(layers)
    if jumps is None:
        return np.tile(layers[:, None] / layers.sum(), count)
    table = np.asarray(jumps, dtype=object)
    if table.shape != (count, count):
        raise ValueError(f"jumps (lamb) must be {count} x {count}: a row and a column for each multiplex.")
    return np.column_stack(
        [
            shares(column, count, f"The column of jumps (lamb) from {name!r}")
            for name, column in zip(network.multiplexes, table.T, strict=True)
        ]
    )


def _within(multiplex: Multiplex) -> sparse.csr_array:
    count = len(multiplex.layers)
    if count == 1:
        return multiplex.layers[0]
    coupling = multiplex.delta / (count - 1) * (1 - np.eye(count))
    across = sparse.kron(coupling, sparse.eye_array(len(multiplex.nodes)), format="csr")
    return sparse.csr_array(
        (1 - multiplex.delta) * sparse.block_diag(multiplex.layers, format="csr") + across
    )


def _over_layers(weights: sparse.csr_array, target: Multiplex, source: Multiplex) -> sparse.csr_array:
    return sparse.block_array([[weights] * len(source.layers)] * len(target.layers), format="csr")


def _column_sums(matrix: sparse.csr_array) -> np.ndarray:
    return np.bincount(matrix.indices, matrix.data, matrix.shape[1])


def _scale_columns(
    matrix: sparse.csr_array, share: np.ndarray | float, totals: np.ndarray
) -> sparse.csr_array:
    factor = np.divide(share, totals, out=np.zeros(len(totals)), where=totals > 0)
    return sparse.csr_array(
        (matrix.data * factor[matrix.indices], matrix.indices, matrix.indptr), matrix.shape
    )

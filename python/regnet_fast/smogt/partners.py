"""Default edges where there is no prior: each node with the few that follow it most closely."""

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.smogt.graph import undirected
from regnet_fast.smogt.pairs import blocks

PARTNERS = 5
CONTACT_REACH = 250_000
_STANDARD_ERRORS = 2
_ROWS_AT_ONCE = 256
_CHROM_STRIDE = 1 << 40


def positions(cres: pd.DataFrame) -> np.ndarray:
    """Midpoints on one axis, with the chromosomes laid far apart."""
    return pd.factorize(cres["chrom"])[0] * _CHROM_STRIDE + (cres["start"] + cres["end"]).to_numpy() // 2


def correlated_partners(directions: np.ndarray, places: np.ndarray | None = None) -> sparse.csr_array:
    """Each row's best partners whose correlation is two standard errors above 0, as an upper triangle.

    With ``places``, which must rise, partners lie within ``CONTACT_REACH`` of each other.
    """
    n_nodes, n_metacells = directions.shape
    places = np.zeros(n_nodes, np.int64) if places is None else places
    pairs = [np.empty((2, 0), int)]
    for rows in blocks(n_nodes, _ROWS_AT_ONCE):
        low, high = np.searchsorted(places, places[rows[[0, -1]]] + [-CONTACT_REACH, CONTACT_REACH + 1])
        r = directions[rows] @ directions[low:high].T
        r[np.abs(places[rows, None] - places[low:high]) > CONTACT_REACH] = -1
        r[np.arange(len(rows)), rows - low] = -1
        best = np.argpartition(-r, min(PARTNERS, high - low) - 1, axis=1)[:, :PARTNERS]
        row, rank = np.nonzero(np.take_along_axis(r, best, axis=1) > _STANDARD_ERRORS / n_metacells**0.5)
        pairs.append(np.stack([rows[row], low + best[row, rank]]))
    first, second = np.hstack(pairs)
    return undirected(first, second, n_nodes)

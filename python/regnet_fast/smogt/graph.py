"""The heterogeneous graph: nodes with their profiles over metacells, and the prior edges."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.genome.correlation import unit_rows
from regnet_fast.io import Result
from regnet_fast.runtime import blas_threads

_N_TRENDS = 32


@dataclass(kw_only=True, repr=False)
class Graph(Result):
    """What SMOGT learns from.

    Attributes
    ----------
    nodes
        Indexed by name: TFs, then CREs in genome order, then other genes. ``type`` (``TF``, ``CRE`` or
        ``TG``), ``measured`` (False for a factor with binding data but no expression), ``chrom``,
        ``start`` and ``end``. For a gene, ``start`` is its TSS; where that is unknown, ``chrom`` is
        empty and ``start`` is -1. ``tss_distance`` is a CRE's distance to the nearest TSS, up to the window.
    profiles
        Metacells x nodes, log-normalised float32; zero where a node is not measured.
    metacells
        One row for each metacell: ``group`` (its cells' label), ``n_cells``, and the 2-D coordinates
        ``x`` and ``y``.
    assignment
        Each cell's metacell.
    markers
        ``group``, ``gene`` and ``log2fc`` of the marker genes among the nodes; empty with one group.
    binding
        CREs x TFs: the prior's scores.
    contacts
        CREs x CREs, upper triangle.
    links
        Nodes x CREs: the CREs near each gene's TSS.
    interactions
        Nodes x nodes, upper triangle: TF-TF and TG-TG edges.
    derived
        The relations whose prior edges came from the data, for want of outside evidence.
    """

    nodes: pd.DataFrame
    profiles: np.ndarray
    metacells: pd.DataFrame
    assignment: pd.Series
    markers: pd.DataFrame
    binding: sparse.csr_array
    contacts: sparse.csr_array
    links: sparse.csr_array
    interactions: sparse.csr_array
    derived: list[str]

    @property
    def expression(self) -> pd.DataFrame:
        """Metacells x measured genes, TFs included."""
        return self._profiles_of((self.nodes["type"] != "CRE") & self.nodes["measured"])

    @property
    def accessibility(self) -> pd.DataFrame:
        """Metacells x CREs."""
        return self._profiles_of(self.nodes["type"] == "CRE")

    def names(self, node_type: str) -> pd.Index:
        """The names of the nodes of one type: ``TF``, ``CRE`` or ``TG``."""
        return self.nodes.index[self.span(node_type)]

    def span(self, node_type: str) -> slice:
        """The rows of ``nodes`` that hold one type."""
        n_cres, n_tfs = self.binding.shape
        return {
            "TF": slice(0, n_tfs),
            "CRE": slice(n_tfs, n_tfs + n_cres),
            "TG": slice(n_tfs + n_cres, len(self.nodes)),
        }[node_type]

    @cached_property
    def directions(self) -> np.ndarray:
        """Nodes x metacells: rows whose dot products are the profiles' correlations."""
        return unit_rows(self.profiles.T)

    @cached_property
    def trends(self) -> np.ndarray:
        """``directions`` on their leading components, each shrunk by its share of noise."""
        with blas_threads(1):
            variance, axes = np.linalg.eigh((self.directions.T @ self.directions).astype(np.float64))
            signal = np.clip(1 - np.median(variance) / np.maximum(variance, 1e-12), 0, 1)
            return self.directions @ (axes * signal)[:, -_N_TRENDS:].astype(np.float32)

    @cached_property
    def traits(self) -> np.ndarray:
        """CREs x 3, standardised: the logarithms of accessibility, width and distance to a gene's TSS."""
        cres = self.nodes.iloc[self.span("CRE")]
        accessibility = self.profiles[:, self.span("CRE")].mean(axis=0)
        values = [accessibility + 0.01, cres["end"] - cres["start"], cres["tss_distance"] + 200]
        logs = np.log(np.column_stack(values))
        return ((logs - logs.mean(axis=0)) / np.maximum(logs.std(axis=0), 0.1)).astype(np.float32)

    def _profiles_of(self, chosen: pd.Series) -> pd.DataFrame:
        keep = chosen.to_numpy()
        return pd.DataFrame(
            self.profiles[:, keep], index=self.metacells.index, columns=self.nodes.index[keep]
        )


def adjacency(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """A matrix of ones at the given places; a repeated place counts once."""
    places = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return sparse.csr_array((np.ones(len(rows), bool), places), shape=shape).astype(np.float32)


def undirected(first: np.ndarray, second: np.ndarray, n_nodes: int) -> sparse.csr_array:
    """Pairs as an upper triangle, without self-loops."""
    distinct = first != second
    return adjacency(
        np.minimum(first, second)[distinct], np.maximum(first, second)[distinct], (n_nodes, n_nodes)
    )

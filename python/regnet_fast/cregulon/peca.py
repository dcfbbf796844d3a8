"""PECA2's score of TF i for gene g in one group: ``e_i t_i e_g 2^|D_ig| sum_r B_ir o_r I_rg``."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .. import kernels
from .networks import Elements
from .priors import by_rank

OPEN_CPM = 2
_ELEMENTS_A_GENE = 10


class GroupState(NamedTuple):
    """One group's float32 factors: ``o`` by peak, ``e t`` by TF and ``e`` by gene."""

    peaks: np.ndarray
    tfs: np.ndarray
    genes: np.ndarray


@dataclass(frozen=True)
class Peca:
    """What all groups share.

    ``links`` is I (gene x peak), each row stored strongest first; ``binding`` is B (peak x TF);
    ``coexpression`` is ``2^|D|`` (gene x TF).
    """

    links: sparse.csr_array
    binding: sparse.csr_array
    coexpression: np.ndarray

    def scores(self, part: GroupState) -> np.ndarray:
        links = self.links
        weights = links.data * part.peaks[links.indices] * np.repeat(part.genes, np.diff(links.indptr))
        active = sparse.csr_array((weights, links.indices, links.indptr), shape=links.shape)
        return kernels.weighted_product(active, self.binding, self.coexpression, part.tfs).T

    def elements(self, part: GroupState, tfs: np.ndarray, genes: np.ndarray) -> Elements:
        """Among each gene's ten strongest open peaks, those that the TF binds."""
        peaks, weights = self._best_links(part)
        pair, slot = np.nonzero(weights[genes])
        peak, weight = peaks[genes[pair], slot], weights[genes[pair], slot]
        if len(pair):
            weight = weight * self.binding[peak, tfs[pair]]
        pair, peak, weight = pair[weight > 0], peak[weight > 0], weight[weight > 0]
        return Elements(pair, peak, weight / np.bincount(pair, weight)[pair])

    def _best_links(self, part: GroupState) -> tuple[np.ndarray, np.ndarray]:
        links = self.links
        at = np.flatnonzero(part.peaks[links.indices])
        starts = np.searchsorted(at, links.indptr)
        gene = np.repeat(np.arange(links.shape[0]), np.diff(starts))
        rank = np.arange(len(at)) - starts[gene]
        at, gene, rank = (values[rank < _ELEMENTS_A_GENE] for values in (at, gene, rank))
        shape = links.shape[0], _ELEMENTS_A_GENE
        peaks, weights = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        peaks[gene, rank] = links.indices[at]
        weights[gene, rank] = links.data[at] * part.peaks[links.indices[at]]
        return peaks, weights


def openness(cpm: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """``o`` of groups x peaks: 0 where a peak is closed, or has no usual value."""
    scores = np.log2(1 + cpm.astype(np.float32)) ** 2 / (np.log2(1 + usual.astype(np.float32)) + 0.5)
    return np.where((cpm >= OPEN_CPM) & ~np.isnan(usual), scores, 0)


def expression(cpm: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """``e`` of groups x genes: 0 where a gene is undetected, or has no usual value."""
    known = ~np.isnan(usual)
    reference = np.sort(usual[known])
    scores = np.zeros(cpm.shape, np.float32)
    scores[:, known] = [by_rank(row, reference) ** 1.5 / (usual[known] + 0.5) for row in cpm[:, known]]
    return scores

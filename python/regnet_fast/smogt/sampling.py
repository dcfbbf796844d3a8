"""Parts of the graph to learn from: stretches of the genome, with some of their edges hidden.

CREs touch only TFs and their own neighbours, so a stretch of the genome is nearly a graph of its own.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.smogt.graph import Graph
from regnet_fast.smogt.pairs import dots

HIDDEN_SHARE = 0.2
MIN_CORRELATION = 0.3
PSEUDO_LABEL_WEIGHT = 2.0
_NEGATIVES_EACH = 2
_GENOME_WIDE_SHARE = 0.2
_STRETCH = 128


@dataclass(frozen=True)
class Pairs:
    """Hidden edges (``label`` 1) and sampled non-edges (0). ``target`` is a CRE, ``source`` a TF or a CRE."""

    target: np.ndarray
    source: np.ndarray
    label: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True)
class Region:
    """Some CREs and their edges, numbered within the region. An edge's value is its weight as an example."""

    cres: np.ndarray
    chroms: np.ndarray
    binding: sparse.csr_array
    contacts: sparse.csr_array

    def part(self, chosen: np.ndarray) -> "Region":
        contacts = self.contacts[chosen][:, chosen]
        return Region(self.cres[chosen], self.chroms[chosen], self.binding[chosen], contacts)


@dataclass(frozen=True)
class HeldOut:
    """Edges that training never saw, among ``cres``; the genome as it was ``seen``; and its embeddings."""

    seen: Region
    cres: np.ndarray
    examples: dict[str, Pairs]
    tf_embeddings: np.ndarray
    cre_embeddings: np.ndarray


def whole_genome(graph: Graph) -> Region:
    """Every prior edge is an example, and pseudo-labels (those whose ends correlate) count for more."""
    first = graph.span("CRE").start
    chroms = pd.factorize(graph.nodes["chrom"].iloc[graph.span("CRE")])[0]
    binding, contacts = graph.binding.copy(), graph.contacts.copy()
    for edges, offset in ((binding, 0), (contacts, first)):
        places = edges.tocoo()
        r = dots(graph.directions, places.row + first, places.col + offset)
        edges.data = np.where(np.abs(r) > MIN_CORRELATION, PSEUDO_LABEL_WEIGHT, 1).astype(np.float32)
    return Region(np.arange(len(chroms)), chroms, binding, contacts)


def draw_stretches(n_cres: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """About ``size`` CREs, in order, as random stretches of neighbours."""
    stretch = (np.arange(n_cres) + rng.integers(_STRETCH)) % n_cres // _STRETCH
    return np.flatnonzero(rng.permutation(stretch.max() + 1)[stretch] < size // _STRETCH)


def hide_edges(region: Region, rng: np.random.Generator) -> tuple[Region, dict[str, Pairs]]:
    """The region without a share of its edges, and those edges beside as much weight of non-edges."""
    binding, hidden_binding = _split(region.binding, rng)
    contacts, hidden_contacts = _split(region.contacts, rng)
    examples = {
        "TF-CRE": _examples(hidden_binding, *_unbound(region, hidden_binding, rng)),
        "CRE-CRE": _examples(hidden_contacts, *_unconnected(region, hidden_contacts, rng)),
    }
    return replace(region, binding=binding, contacts=contacts), examples


def without(genome: Region, cres: np.ndarray, examples: dict[str, Pairs]) -> Region:
    """The genome less the edges that were hidden in its part ``cres``."""

    def remove(edges: sparse.csr_array, pairs: Pairs, sources: np.ndarray) -> sparse.csr_array:
        hidden = pairs.label > 0
        places = cres[pairs.target[hidden]], sources[pairs.source[hidden]]
        return edges - edges * sparse.csr_array((pairs.label[hidden], places), shape=edges.shape)

    return replace(
        genome,
        binding=remove(genome.binding, examples["TF-CRE"], np.arange(genome.binding.shape[1])),
        contacts=remove(genome.contacts, examples["CRE-CRE"], cres),
    )


def _split(edges: sparse.csr_array, rng: np.random.Generator) -> tuple[sparse.csr_array, sparse.coo_array]:
    hidden = np.flatnonzero(rng.random(edges.nnz, np.float32) < HIDDEN_SHARE)
    rows = np.repeat(np.arange(edges.shape[0]), np.diff(edges.indptr))[hidden]
    shown = edges.copy()
    shown.data[hidden] = 0
    shown.eliminate_zeros()
    return shown, sparse.coo_array((edges.data[hidden], (rows, edges.indices[hidden])), shape=edges.shape)


def _unbound(
    region: Region, hidden: sparse.coo_array, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each hidden edge's TF with random CREs, so that nothing is gained by knowing how often a TF binds."""
    tfs = np.repeat(hidden.col, _NEGATIVES_EACH)
    cres = rng.integers(len(region.cres), size=len(tfs))
    free = ~region.binding.astype(bool).toarray()[cres, tfs]
    return cres[free], tfs[free]


def _unconnected(
    region: Region, hidden: sparse.coo_array, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs as many CREs apart as the hidden edges, so that nearness alone gains little; and a few others."""
    n_cres, gaps = len(region.cres), np.repeat(hidden.col - hidden.row, _NEGATIVES_EACH)
    if not len(gaps):
        return gaps, gaps
    left = rng.integers(n_cres - gaps)
    anywhere = np.sort(rng.integers(n_cres, size=(2, round(_GENOME_WIDE_SHARE * len(gaps)))), axis=0)
    first, second = np.hstack([[left, left + gaps], anywhere])
    free = (first != second) & (region.contacts[first, second] == 0)
    return first[free], second[free]


def _examples(hidden: sparse.coo_array, targets: np.ndarray, sources: np.ndarray) -> Pairs:
    weights = [hidden.data / hidden.data.sum(), np.ones(len(targets), np.float32) / len(targets)]
    return Pairs(
        target=np.concatenate([hidden.row, targets], dtype=np.int64),
        source=np.concatenate([hidden.col, sources], dtype=np.int64),
        label=np.repeat(np.array([1, 0], np.float32), [hidden.nnz, len(targets)]),
        weight=np.concatenate(weights),
    )

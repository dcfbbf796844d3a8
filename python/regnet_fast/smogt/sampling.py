"""Parts of the graph to learn from: stretches of the genome, with some of their edges hidden.

CREs touch only TFs and their own neighbours, so a stretch of the genome is nearly a graph of its own.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.smogt.edges import Edges
from regnet_fast.smogt.graph import Graph
from regnet_fast.smogt.pairs import dots

HIDDEN_SHARE = 0.2
MIN_CORRELATION = 0.3
PSEUDO_LABEL_WEIGHT = 2.0
_NEGATIVES_EACH = 2
_GENOME_WIDE_SHARE = 0.2
_STRETCH = 128


@dataclass(frozen=True)
class Pairs(Edges):
    """Hidden edges (``label`` 1) and sampled non-edges (0). ``target`` is a CRE, ``source`` a TF or a CRE.

    ``weight`` sums to 1 over each of the two kinds.
    """

    label: np.ndarray


@dataclass(frozen=True)
class Region:
    """Some CREs and their edges, numbered within the region."""

    cres: np.ndarray
    binding: Edges
    contacts: Edges


@dataclass(frozen=True)
class Genome:
    """All CREs' edges. An edge's value is its weight as an example."""

    chroms: np.ndarray
    binding: sparse.csr_array
    contacts: sparse.csr_array

    def part(self, cres: np.ndarray) -> Region:
        """``cres`` must rise."""
        contacts = Edges.of_rows(self.contacts, cres)
        place = np.searchsorted(cres, contacts.source)
        inside = cres.take(place, mode="clip") == contacts.source
        contacts = replace(contacts, source=place, shape=(len(cres), len(cres))).take(inside)
        return Region(cres, Edges.of_rows(self.binding, cres), contacts)

    def whole(self) -> Region:
        return self.part(np.arange(len(self.chroms)))


@dataclass(frozen=True)
class HeldOut:
    """Edges that training never saw, among ``cres``; the genome as it was ``seen``; and its embeddings."""

    seen: Genome
    cres: np.ndarray
    examples: dict[str, Pairs]
    tf_embeddings: np.ndarray
    cre_embeddings: np.ndarray


def whole_genome(graph: Graph) -> Genome:
    """Every prior edge is an example, and pseudo-labels (those whose ends correlate) count for more."""
    first = graph.span("CRE").start
    chroms = pd.factorize(graph.nodes["chrom"].iloc[graph.span("CRE")])[0]
    binding, contacts = graph.binding.copy(), graph.contacts.copy()
    for edges, offset in ((binding, 0), (contacts, first)):
        places = edges.tocoo()
        r = dots(graph.directions, places.row + first, places.col + offset)
        edges.data = np.where(np.abs(r) > MIN_CORRELATION, PSEUDO_LABEL_WEIGHT, 1).astype(np.float32)
    return Genome(chroms, binding, contacts)


def draw_stretches(n_cres: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """About ``size`` CREs, in order, as random stretches of neighbours."""
    shift = rng.integers(_STRETCH)
    stretches = np.flatnonzero(rng.permutation(-(-n_cres // _STRETCH)) < size // _STRETCH)
    places = (stretches[:, None] * _STRETCH + np.arange(_STRETCH)).ravel()
    return np.sort((places[places < n_cres] - shift) % n_cres)


def hide_edges(region: Region, rng: np.random.Generator) -> tuple[Region, dict[str, Pairs]]:
    """The region without a share of its edges, and those edges beside as much weight of non-edges."""
    binding, hidden_binding = _split(region.binding, rng)
    contacts, hidden_contacts = _split(region.contacts, rng)
    examples = {
        "TF-CRE": _examples(hidden_binding, *_unbound(region, hidden_binding, rng)),
        "CRE-CRE": _examples(hidden_contacts, *_unconnected(region, hidden_contacts, rng)),
    }
    return replace(region, binding=binding, contacts=contacts), examples


def without(genome: Genome, cres: np.ndarray, examples: dict[str, Pairs]) -> Genome:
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


def _split(edges: Edges, rng: np.random.Generator) -> tuple[Edges, Edges]:
    hidden = rng.random(len(edges.target), np.float32) < HIDDEN_SHARE
    return edges.take(np.flatnonzero(~hidden)), edges.take(np.flatnonzero(hidden))


def _unbound(region: Region, hidden: Edges, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each hidden edge's TF with random CREs, so that nothing is gained by knowing how often a TF binds."""
    tfs = np.repeat(hidden.source, _NEGATIVES_EACH)
    cres = rng.integers(len(region.cres), size=len(tfs))
    bound = np.zeros(region.binding.shape, bool)
    bound[region.binding.target, region.binding.source] = True
    free = ~bound[cres, tfs]
    return cres[free], tfs[free]


def _unconnected(region: Region, hidden: Edges, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Pairs as many CREs apart as the hidden edges, so that nearness alone gains little; and a few others."""
    n_cres, gaps = len(region.cres), np.repeat(hidden.source - hidden.target, _NEGATIVES_EACH)
    left = rng.integers(n_cres - gaps)
    anywhere = np.sort(rng.integers(n_cres, size=(2, round(_GENOME_WIDE_SHARE * len(gaps)))), axis=0)
    first, second = np.hstack([[left, left + gaps], anywhere])
    free = (first != second) & ~region.contacts.holds(first, second)
    return first[free], second[free]


def _examples(hidden: Edges, targets: np.ndarray, sources: np.ndarray) -> Pairs:
    weights = [hidden.weight / hidden.weight.sum(), np.ones(len(targets), np.float32) / len(targets)]
    return Pairs(
        target=np.concatenate([hidden.target, targets]),
        source=np.concatenate([hidden.source, sources]),
        weight=np.concatenate(weights),
        shape=hidden.shape,
        label=np.repeat(np.array([1, 0], np.float32), [len(hidden.target), len(targets)]),
    ).sorted()

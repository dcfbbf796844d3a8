"""From a graph's arrays to what the model is shown in one step."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from regnet_fast.smogt.edges import Edges
from regnet_fast.smogt.graph import Graph
from regnet_fast.smogt.sampling import HIDDEN_SHARE, Pairs, Region

_PROFILE_SCALE = 3


@dataclass(frozen=True)
class Subgraph:
    """What the encoder sees: features by node type, and edges by relation. TF-TF has the GCN's weights."""

    features: dict[str, np.ndarray]
    edges: dict[str, Edges]


@dataclass(frozen=True)
class Lesson:
    """One step's input, and the answers: hidden edges, and the profiles of measured genes.

    ``rebuilt`` leads from those TFs and other genes to their rows of ``profiles``.
    """

    subgraph: Subgraph
    examples: dict[str, Pairs]
    rebuilt: dict[str, Edges]
    profiles: np.ndarray


class Lessons:
    """Holds what all steps share, and cuts out each step's part."""

    def __init__(self, graph: Graph) -> None:
        tfs, genes = graph.span("TF"), graph.span("TG")
        self.graph, self.features = graph, _features(graph)
        self._genes_near = graph.links[genes].T.tocsr()
        self._tf_mixing = _normalized(graph.interactions[tfs, tfs])
        self._usual_crowding = np.log1p((1 - HIDDEN_SHARE) * np.diff(graph.binding.indptr)).mean()
        self._measured_tfs = np.flatnonzero(graph.nodes["measured"].iloc[tfs])
        self._profiles = (
            np.vstack([graph.directions[tfs], graph.directions[genes]]) * len(graph.profiles) ** 0.5
        )

    def degrees(self) -> dict[str, float]:
        """Each relation's mean number of edges into a target, and at least 1."""
        n_cres, n_genes = self._genes_near.shape
        means = {
            "TF-CRE": self.graph.binding.nnz / n_cres,
            "CRE-CRE": 2 * self.graph.contacts.nnz / n_cres,
            "CRE-TG": self._genes_near.nnz / max(1, n_genes),
        }
        return {name: max(1.0, mean) for name, mean in means.items()}

    def whole(self, region: Region) -> Subgraph:
        """With every gene, whether or not it is near a CRE."""
        links = Edges.of_rows(self._genes_near, region.cres)
        return self._subgraph(region, links, np.arange(links.shape[1]))

    def lesson(self, region: Region, examples: dict[str, Pairs]) -> Lesson:
        links, tfs, n_tfs = (
            Edges.of_rows(self._genes_near, region.cres),
            self._measured_tfs,
            region.binding.shape[1],
        )
        genes = np.flatnonzero(np.bincount(links.source))
        profiles = self._profiles[np.concatenate([tfs, genes + n_tfs])]

        def placed(nodes: np.ndarray, n_nodes: int, first_row: int) -> Edges:
            rows = first_row + np.arange(len(nodes))
            return Edges(rows, nodes, np.ones(len(nodes), np.float32), (len(profiles), n_nodes))

        rebuilt = {"TF": placed(tfs, n_tfs, 0), "TG": placed(np.arange(len(genes)), len(genes), len(tfs))}
        return Lesson(self._subgraph(region, links, genes), examples, rebuilt, profiles)

    def _subgraph(self, region: Region, links: Edges, genes: np.ndarray) -> Subgraph:
        n_cres, n_tfs = region.binding.shape
        rows = {"TF": np.arange(n_tfs), "CRE": region.cres, "TG": genes}
        features = {
            kind: self.features[chosen + self.graph.span(kind).start] for kind, chosen in rows.items()
        }
        # Softmax weights sum to 1, so attention alone cannot count a CRE's factors.
        n_factors = np.bincount(region.binding.target, minlength=n_cres)
        features["CRE"][:, -1] = np.log1p(n_factors) - self._usual_crowding
        to_genes = Edges(
            np.searchsorted(genes, links.source), links.target, links.weight, (len(genes), n_cres)
        )
        edges = {
            "TF-TF": self._tf_mixing,
            "TF-CRE": region.binding,
            "CRE-CRE": region.contacts.both_ways(),
            "CRE-TG": to_genes.sorted(),
        }
        return Subgraph(features, edges)


def _features(graph: Graph) -> np.ndarray:
    """Each node's denoised profile, a CRE's traits, and a place for its number of factors."""
    extras = np.zeros((len(graph.nodes), graph.traits.shape[1] + 1), np.float32)
    extras[graph.span("CRE"), :-1] = graph.traits
    return np.hstack([_PROFILE_SCALE * graph.trends, extras])


def _normalized(upper: sparse.csr_array) -> Edges:
    """The GCN's D^-1/2 (A + I) D^-1/2."""
    with_loops = upper + upper.T + sparse.eye_array(upper.shape[0], dtype=np.float32)
    scale = sparse.diags_array(with_loops.sum(axis=1) ** -0.5)
    return Edges.of_rows(sparse.csr_array(scale @ with_loops @ scale), np.arange(upper.shape[0]))

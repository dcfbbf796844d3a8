"""From a graph's arrays to the tensors that the model takes."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy import sparse

from regnet_fast.smogt.attention import Edges, SparseEdges
from regnet_fast.smogt.graph import Graph
from regnet_fast.smogt.model import Examples, Lesson, Model, Subgraph
from regnet_fast.smogt.sampling import HIDDEN_SHARE, Pairs, Region

_PROFILE_SCALE = 3


class Lessons:
    """Holds what all steps share, and cuts out each step's part.

    ``edges`` builds a relation's attention. By default that is sparse products on the CPU, and message
    passing on a GPU.
    """

    def __init__(
        self, graph: Graph, device: str = "cpu", edges: Callable[[sparse.csr_array], Edges] | None = None
    ) -> None:
        self.graph, self.device, self.edges = graph, device, edges or _edges_on(device)
        self.features = _features(graph)
        self.links = graph.links[graph.span("TG")]
        tfs = graph.span("TF")
        self.tf_mixing = self._tensor(_normalized(graph.interactions[tfs, tfs].toarray()))
        self.usual_crowding = np.log1p((1 - HIDDEN_SHARE) * np.diff(graph.binding.indptr)).mean()
        self.measured_tfs = np.flatnonzero(graph.nodes["measured"].iloc[tfs])

    def new_model(self, attention: str, rng: np.random.Generator) -> Model:
        graph = self.graph
        relations = {
            "TF-CRE": graph.binding,
            "CRE-CRE": graph.contacts + graph.contacts.T,
            "CRE-TG": self.links,
        }
        degrees = {name: max(1.0, edges.nnz / max(1, edges.shape[0])) for name, edges in relations.items()}
        model = Model(
            self.features.shape[1], len(graph.profiles), graph.binding.shape[1], attention, degrees, rng
        )
        return model.to(self.device)

    def adjacencies(self, region: Region, genes: np.ndarray) -> dict[str, sparse.csr_array]:
        """Targets x sources, for each relation with attention."""
        links = self.links[genes][:, region.cres]
        return {"TF-CRE": region.binding, "CRE-CRE": region.contacts + region.contacts.T, "CRE-TG": links}

    def subgraph(self, region: Region, genes: np.ndarray) -> Subgraph:
        graph, adjacencies = self.graph, self.adjacencies(region, genes)
        rows = {"TF": np.arange(graph.binding.shape[1]), "CRE": region.cres, "TG": genes}
        features = {kind: self.features[chosen + graph.span(kind).start] for kind, chosen in rows.items()}
        # Softmax weights sum to 1, so attention alone cannot count a CRE's factors.
        features["CRE"][:, -1] = np.log1p(np.diff(region.binding.indptr)) - self.usual_crowding
        return Subgraph(
            features={kind: self._tensor(values) for kind, values in features.items()},
            tf_mixing=self.tf_mixing,
            edges={name: self.edges(edges) for name, edges in adjacencies.items()},
        )

    def lesson(self, region: Region, examples: dict[str, Pairs]) -> Lesson:
        graph = self.graph
        genes = np.flatnonzero(np.diff(self.links[:, region.cres].indptr))
        rebuilt = np.concatenate([self.measured_tfs, genes + graph.span("TG").start])
        return Lesson(
            subgraph=self.subgraph(region, genes),
            examples={
                name: Examples(*map(self._tensor, vars(pairs).values())) for name, pairs in examples.items()
            },
            measured_tfs=self._tensor(self.measured_tfs),
            profiles=self._tensor(graph.directions[rebuilt] * len(graph.profiles) ** 0.5),
        )

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(values, device=self.device)


def _edges_on(device: str) -> Callable[[sparse.csr_array], Edges]:
    if device == "cpu":
        return SparseEdges
    from regnet_fast.smogt.messages import MessageEdges

    return partial(MessageEdges, device=device)


def _features(graph: Graph) -> np.ndarray:
    """Each node's denoised profile, a CRE's traits, and a place for its number of factors."""
    extras = np.zeros((len(graph.nodes), graph.traits.shape[1] + 1), np.float32)
    extras[graph.span("CRE"), :-1] = graph.traits
    return np.hstack([_PROFILE_SCALE * graph.trends, extras])


def _normalized(upper: np.ndarray) -> np.ndarray:
    """The GCN's D^-1/2 (A + I) D^-1/2."""
    with_loops = upper + upper.T + np.eye(len(upper), dtype=np.float32)
    scale = with_loops.sum(axis=1) ** -0.5
    return scale[:, None] * with_loops * scale

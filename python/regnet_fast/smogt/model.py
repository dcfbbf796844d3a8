"""The hierarchical graph transformer, its two decoders and its loss."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from regnet_fast.smogt.attention import Edges

WIDTHS = (64, 32, 32, 32)
EMBEDDING = 16
_DECODER_WIDTHS = (32, 64, 96)
_TYPES = ("TF", "CRE", "TG")
# The order in which messages travel within a layer, after TF-TF.
META_PATH = ("TF-CRE", "CRE-CRE", "CRE-TG")
RECONSTRUCTION_SHARE = 0.1  # the paper's lambda
POSITIVE_SHARE = 0.5  # the paper's alpha
_CLOSED_GATE = -1.5
_GAINS = {"query": 0.1, "embed": 0.5}


@dataclass
class Subgraph:
    """What the encoder sees: features by node type, the GCN's matrix, and the edges of ``META_PATH``."""

    features: dict[str, Tensor]
    tf_mixing: Tensor
    edges: dict[str, Edges]


@dataclass
class Examples:
    """Pairs of nodes to classify. ``weight`` sums to 1 over the positives, and over the negatives."""

    target: Tensor
    source: Tensor
    label: Tensor
    weight: Tensor


@dataclass
class Lesson:
    """One step's input, and the answers: hidden edges, and the profiles of measured genes."""

    subgraph: Subgraph
    examples: dict[str, Examples]
    measured_tfs: Tensor
    profiles: Tensor


class Attention(nn.Module):
    """One relation's typed projections, and a gated residual into its targets."""

    def __init__(self, width: int, form: str, degree: float) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(width, width, bias=False) for _ in range(3))
        self.output = nn.Linear(width, width)
        self.gate = nn.Parameter(torch.empty(()))
        self.softmax = form == "softmax"
        self.degree = degree

    def forward(self, sources: Tensor, targets: Tensor, edges: Edges) -> tuple[Tensor, Tensor]:
        queries, keys, values = self.query(targets), self.key(sources), self.value(sources)
        if self.softmax:
            keys = keys / keys.shape[1] ** 0.5
        else:
            # Cosines are summed, so the relation's mean degree keeps the sum near the states' scale.
            queries, keys, values = (
                functional.normalize(queries),
                functional.normalize(keys),
                values / self.degree,
            )
        sums, weights = edges(queries, keys, values, self.softmax)
        return torch.lerp(targets, self.output(sums.relu()), self.gate.sigmoid()), weights


class Layer(nn.Module):
    """The loop encoder on every node, the GCN on TFs, and then attention down the hierarchy."""

    def __init__(self, fan_in: int, width: int, form: str, degrees: dict[str, float]) -> None:
        super().__init__()
        # GraphSAGE over self-loops alone multiplies a state by the sum of its two matrices: one matrix.
        self.loops = nn.ModuleDict({kind: nn.Linear(fan_in, width) for kind in _TYPES})
        self.gcn = nn.Linear(width, width)
        self.attention = nn.ModuleDict({name: Attention(width, form, degrees[name]) for name in META_PATH})

    def forward(
        self, states: dict[str, Tensor], graph: Subgraph, identity: Tensor | None
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        states = {kind: functional.elu(loop(states[kind])) for kind, loop in self.loops.items()}
        own = states["TF"] if identity is None else states["TF"] + identity
        states["TF"] = own + self.gcn(graph.tf_mixing @ own).relu()
        weights = {}
        for name, attention in self.attention.items():
            source, target = name.split("-")
            states[target], weights[name] = attention(states[source], states[target], graph.edges[name])
        return states, weights


class Model(nn.Module):
    """Encoder and decoders. Its weights come from ``rng``: torch's own generator is never touched."""

    def __init__(
        self,
        n_features: int,
        n_metacells: int,
        n_tfs: int,
        form: str,
        degrees: dict[str, float],
        rng: np.random.Generator,
    ) -> None:
        super().__init__()
        with torch.device("meta"):
            # A factor without expression has no profile to tell it from the others.
            self.identity = nn.Parameter(torch.empty(n_tfs, WIDTHS[0]))
            self.layers = nn.ModuleList(
                Layer(*sizes, form, degrees) for sizes in pairwise((n_features, *WIDTHS))
            )
            self.embed = nn.Linear(WIDTHS[-1], EMBEDDING)
            sizes = pairwise((EMBEDDING, *_DECODER_WIDTHS, n_metacells))
            self.decoder = nn.Sequential(
                *[part for size in sizes for part in (nn.Linear(*size), nn.ReLU())][:-1]
            )
        weights = {name: _initial(name, value.shape, rng) for name, value in self.state_dict().items()}
        self.load_state_dict(weights, assign=True)

    def forward(self, graph: Subgraph) -> tuple[dict[str, Tensor], list[dict[str, Tensor]]]:
        """Embeddings by node type, and each layer's attention weights by relation."""
        states, attention = graph.features, []
        for depth, layer in enumerate(self.layers):
            states, weights = layer(states, graph, self.identity if depth == 0 else None)
            attention.append(weights)
        return {kind: self.embed(state) for kind, state in states.items()}, attention

    def losses(self, lesson: Lesson) -> dict[str, Tensor]:
        """The mean squared error of the profiles, each relation's cross-entropy, and their ``total``."""
        z, _ = self(lesson.subgraph)
        predicted = self.decoder(torch.cat([z["TF"][lesson.measured_tfs], z["TG"]]))
        losses = {
            name: _cross_entropy(_logits(z, name, pairs), pairs) for name, pairs in lesson.examples.items()
        }
        edges = sum(losses.values()) / len(losses)
        losses["expression"] = (predicted - lesson.profiles).square().sum() / max(1, predicted.numel())
        losses["total"] = RECONSTRUCTION_SHARE * losses["expression"] + (1 - RECONSTRUCTION_SHARE) * edges
        return losses


def _initial(name: str, shape: torch.Size, rng: np.random.Generator) -> Tensor:
    """A new model passes each node's own state up almost unchanged, and attends to its edges evenly."""
    if name == "identity":
        values = rng.normal(0, 1, shape)
    elif name.endswith("gate"):
        values = np.array(_CLOSED_GATE)
    elif name.endswith("bias"):
        values = np.zeros(shape)
    elif ".loops." in name and not name.startswith("layers.0."):
        values = np.eye(*shape) + rng.normal(0, 0.3 / shape[1] ** 0.5, shape)
    else:
        values = rng.normal(0, _GAINS.get(name.split(".")[-2], 1) / shape[1] ** 0.5, shape)
    return torch.tensor(values, dtype=torch.float32)


def _logits(z: dict[str, Tensor], relation: str, pairs: Examples) -> Tensor:
    if relation == "TF-CRE":  # TFs are few, so one product of all pairs is cheaper than gathering vectors
        return (z["CRE"] @ z["TF"].T).view(-1).gather(0, pairs.target * len(z["TF"]) + pairs.source)
    return (z["CRE"].index_select(0, pairs.target) * z["CRE"].index_select(0, pairs.source)).sum(dim=1)


def _cross_entropy(logits: Tensor, pairs: Examples) -> Tensor:
    weight = pairs.weight * (POSITIVE_SHARE * pairs.label + (1 - POSITIVE_SHARE) * (1 - pairs.label))
    return functional.binary_cross_entropy_with_logits(logits, pairs.label, weight, reduction="sum")

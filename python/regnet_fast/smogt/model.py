"""The hierarchical graph transformer and its two decoders, as operations on a tape.

The tape is ``kernels._tape.Tape`` on the CPU and ``TorchTape`` on a GPU. Only it knows what a tensor is.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from regnet_fast.smogt.lessons import Lesson, Subgraph
from regnet_fast.smogt.losses import Losses, losses_of
from regnet_fast.smogt.weights import DECODER_WIDTHS, META_PATH, NODE_TYPES, WIDTHS

Tensor = Any


class Model:
    """A function of one flat vector of weights, which is ``start`` before training.

    ``degrees`` holds each relation's mean number of edges into a target.
    """

    def __init__(self, tape: Any, start: dict[str, np.ndarray], form: str, degrees: dict[str, float]) -> None:
        self.tape, self.form, self.degrees = tape, form, degrees
        self.start = np.concatenate([values.ravel() for values in start.values()], dtype=np.float32)
        ends = np.cumsum([values.size for values in start.values()]).tolist()
        self._places = {
            name: (slice(end - values.size, end), values.shape)
            for (name, values), end in zip(start.items(), ends, strict=True)
        }

    def embed(
        self, weights: np.ndarray, graph: Subgraph
    ) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """Embeddings by node type, and each relation's attention weights, averaged over the layers."""
        z, attention = self.on_tape(weights, tracked=False).encode(graph)
        return {kind: self.tape.array(values) for kind, values in z.items()}, {
            name: np.mean([self.tape.array(layer)[0] for layer in layers], axis=0)
            for name, layers in attention.items()
        }

    def losses(self, weights: np.ndarray, lesson: Lesson) -> Losses:
        return self._losses(self.on_tape(weights, tracked=False).answer(lesson), lesson)[0]

    def gradient(self, weights: np.ndarray, lesson: Lesson) -> tuple[float, np.ndarray]:
        """The total loss, and its gradient."""
        network = self.on_tape(weights, tracked=True)
        answers = network.answer(lesson)
        losses, slopes = self._losses(answers, lesson)
        parts = self.tape.gradients(
            [(answers[name], slopes[name]) for name in answers], network.weights.values()
        )
        return losses["total"], np.concatenate([part.ravel() for part in parts])

    def on_tape(self, weights: np.ndarray, *, tracked: bool) -> "Network":
        tensors = {
            name: self.tape.tensor(weights[span].reshape(shape), tracked)
            for name, (span, shape) in self._places.items()
        }
        return Network(self.tape, tensors, self.form, self.degrees)

    def _losses(self, answers: dict[str, Tensor], lesson: Lesson) -> tuple[Losses, dict[str, np.ndarray]]:
        return losses_of({name: self.tape.array(values) for name, values in answers.items()}, lesson)


@dataclass(frozen=True)
class Network:
    """The model at some weights."""

    tape: Any
    weights: dict[str, Tensor]
    form: str
    degrees: dict[str, float]

    def encode(self, graph: Subgraph) -> tuple[dict[str, Tensor], dict[str, list[Tensor]]]:
        """In each layer: the loop encoder on every node, the GCN on TFs, and attention down the hierarchy."""
        tape = self.tape
        edges = {name: tape.edges(e.target, e.source, e.shape) for name, e in graph.edges.items()}
        mixing = tape.tensor(graph.edges["TF-TF"].weight[None])
        states = {kind: tape.tensor(values) for kind, values in graph.features.items()}
        attention: dict[str, list[Tensor]] = {relation: [] for relation in META_PATH}
        for depth in range(len(WIDTHS)):
            states = {kind: tape.elu(self._affine(f"{depth}.{kind}", states[kind])) for kind in NODE_TYPES}
            own = states["TF"] if depth else tape.add(states["TF"], self.weights["identity"])
            mixed = self._affine(f"{depth}.gcn", tape.gather(edges["TF-TF"], mixing, own))
            states["TF"] = tape.add(own, tape.relu(mixed))
            for relation in META_PATH:
                name, (source, target) = f"{depth}.{relation}", relation.split("-")
                maps = [self.weights[f"{name}.{part}"] for part in ("query", "key", "value")]
                ends = edges[relation], states[target], states[source]
                if self.form == "softmax":
                    sums, weights = self._softmax_attention(*ends, maps)
                else:
                    sums, weights = self._cosine_attention(*ends, maps, self.degrees[relation])
                message = self._affine(f"{name}.output", tape.relu(sums))
                states[target] = tape.blend(states[target], message, self.weights[f"{name}.gate"])
                attention[relation].append(weights)
        return {kind: self._affine("embed", state) for kind, state in states.items()}, attention

    def answer(self, lesson: Lesson) -> dict[str, Tensor]:
        """Each relation's logits for its examples, as one row, and the genes' rebuilt ``expression``."""
        tape, (z, _) = self.tape, self.encode(lesson.subgraph)
        answers = {
            name: tape.dots(tape.edges(e.target, e.source, e.shape), z["CRE"], z[name.split("-")[0]])
            for name, e in lesson.examples.items()
        }
        rows = [
            tape.gather(tape.edges(e.target, e.source, e.shape), tape.tensor(e.weight[None]), z[kind])
            for kind, e in lesson.rebuilt.items()
        ]
        state = self._affine("decoder.0", tape.add(*rows))
        for depth in range(len(DECODER_WIDTHS)):
            state = self._affine(f"decoder.{depth + 1}", tape.relu(state))
        return answers | {"expression": state}

    def _affine(self, name: str, x: Tensor) -> Tensor:
        return self.tape.linear(x, self.weights[name], self.weights[f"{name}.bias"])

    def _softmax_attention(
        self, edges: Any, targets: Tensor, sources: Tensor, maps: list[Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Scores and sums are linear in each side, so only the side with fewer nodes is projected."""
        tape, (query, key, value) = self.tape, maps
        scale = len(key) ** -0.5
        if len(sources) <= len(targets):
            keys = tape.linear(sources, tape.scale(tape.linear(key, tape.transpose(query)), scale))
            return tape.attend(edges, targets, keys, tape.linear(sources, value), True)
        queries = tape.linear(targets, tape.scale(tape.linear(query, tape.transpose(key)), scale))
        sums, weights = tape.attend(edges, queries, sources, sources, True)
        return tape.linear(sums, value), weights

    def _cosine_attention(
        self, edges: Any, targets: Tensor, sources: Tensor, maps: list[Tensor], degree: float
    ) -> tuple[Tensor, Tensor]:
        """Cosines are summed, so the relation's mean degree keeps the sum near the states' scale."""
        tape, (query, key, value) = self.tape, maps
        queries, keys = tape.normalize(tape.linear(targets, query)), tape.normalize(tape.linear(sources, key))
        return tape.attend(edges, queries, keys, tape.linear(sources, tape.scale(value, 1 / degree)), False)

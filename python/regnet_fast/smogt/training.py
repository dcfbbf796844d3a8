"""Training, stopped by prior edges that the model never sees. No function here can be given truth."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch.optim.adam import adam

from regnet_fast.io import FilePath
from regnet_fast.runtime import track
from regnet_fast.smogt.checkpoint import Checkpoint
from regnet_fast.smogt.graph import Graph
from regnet_fast.smogt.lessons import Lessons
from regnet_fast.smogt.model import Lesson, Model
from regnet_fast.smogt.sampling import HeldOut, Region, draw_stretches, hide_edges, whole_genome, without

BATCH_CRES = 1024
HELD_OUT_CRES = 4096
LEARNING_RATE = 5e-3
CHECK_EVERY = 20
PATIENCE = 3
TOLERANCE = 2e-3
AVERAGING = 0.1


@dataclass(frozen=True)
class Trained:
    """``attention`` holds each relation's weights, averaged over the layers, as targets x sources."""

    embeddings: np.ndarray
    attention: dict[str, sparse.csr_array]
    held_out: HeldOut
    history: pd.DataFrame
    converged: bool


def train(
    graph: Graph, *, attention: str, max_steps: int, checkpoint: FilePath | None, device: str, rng: int
) -> Trained:
    """Each step's random numbers depend only on the seed and the step, so a resumed run repeats exactly."""
    with one_thread(), torch.enable_grad():
        lessons, genome, generator = (
            Lessons(graph, device),
            whole_genome(graph),
            np.random.default_rng([rng, 0]),
        )
        region, examples = hide_edges(
            genome.part(draw_stretches(len(genome.cres), HELD_OUT_CRES, generator)), generator
        )
        exam, seen = lessons.lesson(region, examples), without(genome, region.cres, examples)
        learner = Learner(lessons.new_model(attention, generator))
        saved = Checkpoint(checkpoint, graph, [attention, int(rng)])
        history = saved.restore(learner.state())
        for done in track(range(len(history) * CHECK_EVERY, max_steps, CHECK_EVERY), "training"):
            if _has_settled(history):
                break
            steps = range(done + 1, done + CHECK_EVERY + 1)
            losses = [
                learner.step(_lesson(lessons, seen, np.random.default_rng([rng, step]))) for step in steps
            ]
            history.append({"step": steps[-1], "training": float(np.mean(losses)), **learner.examine(exam)})
            if _best(history) == len(history) - 1:
                learner.keep()
            saved.save(learner.state(), history)
        model = learner.best_model()
        with torch.no_grad():
            z, _ = model(exam.subgraph)
            held_out = HeldOut(seen, region.cres, examples, z["TF"].cpu().numpy(), z["CRE"].cpu().numpy())
            return Trained(
                *_embed(model, lessons, genome), held_out, pd.DataFrame(history), _has_settled(history)
            )


class Learner:
    """A model with Adam's moments, a running average of its weights, and the best such average so far.

    Steps on a small part of the genome are noisy; their average is a better model than any one of them.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.weights: list[torch.Tensor] = list(model.parameters())
        self.averaged, self.best = ([w.detach().clone() for w in self.weights] for _ in range(2))
        self.means, self.squares = ([torch.zeros_like(w) for w in self.weights] for _ in range(2))
        self.counts = [w.new_zeros(()) for w in self.weights]

    def state(self) -> list[torch.Tensor]:
        return [*self.weights, *self.averaged, *self.best, *self.means, *self.squares, *self.counts]

    def step(self, lesson: Lesson) -> float:
        loss = self.model.losses(lesson)["total"]
        gradients = list(torch.autograd.grad(loss, self.weights, materialize_grads=True))
        with torch.no_grad():
            torch._foreach_div_(gradients, torch.stack(torch._foreach_norm(gradients)).norm().clamp(min=1))
            # The function, because the Adam class imports torch's compiler, which is slow to load.
            adam(
                self.weights, gradients, self.means, self.squares, [], self.counts, fused=True, amsgrad=False,
                beta1=0.9, beta2=0.99, lr=LEARNING_RATE, weight_decay=0, eps=1e-8, maximize=False,
            )  # fmt: skip
            torch._foreach_lerp_(self.averaged, self.weights, AVERAGING)
        return loss.item()

    @torch.no_grad()
    def examine(self, exam: Lesson) -> dict[str, float]:
        current = [w.clone() for w in self.weights]
        torch._foreach_copy_(self.weights, self.averaged)
        losses = self.model.losses(exam)
        torch._foreach_copy_(self.weights, current)
        return {name: loss.item() for name, loss in losses.items()}

    def keep(self) -> None:
        torch._foreach_copy_(self.best, self.averaged)

    @torch.no_grad()
    def best_model(self) -> Model:
        torch._foreach_copy_(self.weights, self.best)
        return self.model


@contextmanager
def one_thread() -> Iterator[None]:
    """Torch's sums round differently with each thread count, and a step is too small to gain from more."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _lesson(lessons: Lessons, genome: Region, rng: np.random.Generator) -> Lesson:
    return lessons.lesson(*hide_edges(genome.part(draw_stretches(len(genome.cres), BATCH_CRES, rng)), rng))


def _best(history: list[dict[str, float]]) -> int:
    """The last check at which the loss on held-out edges fell by more than the tolerance."""
    losses = [(row["TF-CRE"] + row["CRE-CRE"]) / 2 for row in history]
    best = 0
    for check, loss in enumerate(losses):
        if loss < losses[best] - TOLERANCE:
            best = check
    return best


def _has_settled(history: list[dict[str, float]]) -> bool:
    return len(history) - 1 - _best(history) >= PATIENCE


def _embed(model: Model, lessons: Lessons, genome: Region) -> tuple[np.ndarray, dict[str, sparse.csr_array]]:
    genes = np.arange(lessons.links.shape[0])
    z, layers = model(lessons.subgraph(genome, genes))
    attention = {}
    for name, edges in lessons.adjacencies(genome, genes).items():
        weights = torch.stack([layer[name] for layer in layers]).mean(dim=0).cpu().numpy()
        attention[name] = sparse.csr_array((weights, edges.indices, edges.indptr), shape=edges.shape)
    return torch.cat(list(z.values())).cpu().numpy(), attention

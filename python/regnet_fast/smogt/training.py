"""Training, stopped by prior edges that the model never sees. No function here can be given truth."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from regnet_fast.io import FilePath
from regnet_fast.runtime import track
from regnet_fast.smogt.checkpoint import Checkpoint, History
from regnet_fast.smogt.graph import Graph
from regnet_fast.smogt.learner import Learner
from regnet_fast.smogt.lessons import Lessons
from regnet_fast.smogt.model import Lesson, Model
from regnet_fast.smogt.sampling import HeldOut, Region, draw_stretches, hide_edges, whole_genome, without

BATCH_CRES = 1024
HELD_OUT_CRES = 4096
CHECK_EVERY = 20
PATIENCE = 3
TOLERANCE = 2e-3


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
    with one_thread(), torch.enable_grad():
        lessons, genome = Lessons(graph, device), whole_genome(graph)
        generator = np.random.default_rng([rng, 0])
        cres = draw_stretches(len(genome.cres), HELD_OUT_CRES, generator)
        region, examples = hide_edges(genome.part(cres), generator)
        exam, seen = lessons.lesson(region, examples), without(genome, cres, examples)
        learner = Learner(lessons.new_model(attention, generator))
        saved = Checkpoint(checkpoint, graph, [attention, int(rng)])
        history = _learn(learner, partial(_lesson, lessons, seen, rng), exam, saved, max_steps)
        model = learner.best_model()
        with torch.no_grad():
            z, _ = model(exam.subgraph)
            embeddings, weights = _embed(model, lessons, genome)
    held_out = HeldOut(seen, cres, examples, z["TF"].cpu().numpy(), z["CRE"].cpu().numpy())
    return Trained(embeddings, weights, held_out, pd.DataFrame(history), _has_settled(history))


def _learn(
    learner: Learner, lesson: Callable[[int], Lesson], exam: Lesson, saved: Checkpoint, max_steps: int
) -> History:
    history = saved.restore(learner.state())
    for done in track(range(len(history) * CHECK_EVERY, max_steps, CHECK_EVERY), "training"):
        if _has_settled(history):
            break
        steps = range(done + 1, done + CHECK_EVERY + 1)
        loss = float(np.mean([learner.step(lesson(step)) for step in steps]))
        history.append({"step": steps[-1], "training": loss, **learner.examine(exam)})
        if _best(history) == len(history) - 1:
            learner.keep()
        saved.save(learner.state(), history)
    return history


@contextmanager
def one_thread() -> Iterator[None]:
    """Torch's sums round differently with each thread count, and a step is too small to gain from more."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _lesson(lessons: Lessons, genome: Region, seed: int, step: int) -> Lesson:
    """It depends only on the seed and the step, so a resumed run repeats exactly."""
    rng = np.random.default_rng([seed, step])
    return lessons.lesson(*hide_edges(genome.part(draw_stretches(len(genome.cres), BATCH_CRES, rng)), rng))


def _best(history: History) -> int:
    """The last check at which the loss on held-out edges fell by more than the tolerance."""
    losses = [(row["TF-CRE"] + row["CRE-CRE"]) / 2 for row in history]
    best = 0
    for check, loss in enumerate(losses):
        if loss < losses[best] - TOLERANCE:
            best = check
    return best


def _has_settled(history: History) -> bool:
    return len(history) - 1 - _best(history) >= PATIENCE


def _embed(model: Model, lessons: Lessons, genome: Region) -> tuple[np.ndarray, dict[str, sparse.csr_array]]:
    genes = np.arange(lessons.links.shape[0])
    z, layers = model(lessons.subgraph(genome, genes))
    attention = {}
    for name, edges in lessons.adjacencies(genome, genes).items():
        weights = torch.stack([layer[name] for layer in layers]).mean(dim=0).cpu().numpy()
        attention[name] = sparse.csr_array((weights, edges.indices, edges.indptr), shape=edges.shape)
    return torch.cat(list(z.values())).cpu().numpy(), attention

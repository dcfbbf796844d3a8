"""Training, stopped by prior edges that the model never sees. No function here can be given truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.io import FilePath
from regnet_fast.kernels._tape import Tape
from regnet_fast.runtime import blas_threads, track
from regnet_fast.smogt.checkpoint import Checkpoint, History
from regnet_fast.smogt.graph import Graph
from regnet_fast.smogt.learner import Learner
from regnet_fast.smogt.lessons import Lesson, Lessons
from regnet_fast.smogt.model import Model
from regnet_fast.smogt.sampling import Genome, HeldOut, draw_stretches, hide_edges, whole_genome, without
from regnet_fast.smogt.weights import initial_weights

BATCH_CRES = 1024
HELD_OUT_CRES = 4096
CHECK_EVERY = 20
PATIENCE = 3
TOLERANCE = 2e-3
_MOST_THREADS = 4  # an operation of a step is about six short tasks


@dataclass(frozen=True)
class Trained:
    """``attention`` holds each relation's weights, averaged over the layers, as targets x sources."""

    embeddings: np.ndarray
    attention: dict[str, sparse.csr_array]
    held_out: HeldOut
    history: pd.DataFrame
    converged: bool


def train(
    graph: Graph,
    *,
    attention: str,
    max_steps: int,
    checkpoint: FilePath | None,
    device: str,
    rng: int,
    n_threads: int,
) -> Trained:
    with blas_threads(1):
        lessons, genome = Lessons(graph), whole_genome(graph)
        generator = np.random.default_rng([rng, 0])
        cres = draw_stretches(len(genome.chroms), HELD_OUT_CRES, generator)
        region, examples = hide_edges(genome.part(cres), generator)
        exam, seen = lessons.lesson(region, examples), without(genome, cres, examples)
        model = new_model(_tape(device, n_threads), lessons, attention, generator)
        saved = Checkpoint(checkpoint, graph, [attention, int(rng)])
        weights, history = _learn(model, partial(_lesson, lessons, seen, rng), exam, saved, max_steps)
        z, _ = model.embed(weights, exam.subgraph)
        whole = lessons.whole(genome.whole())
        embeddings, by_edge = model.embed(weights, whole)
    return Trained(
        embeddings=np.vstack(list(embeddings.values())),
        attention={
            name: replace(whole.edges[name], weight=values).matrix() for name, values in by_edge.items()
        },
        held_out=HeldOut(seen, cres, examples, z["TF"], z["CRE"]),
        history=pd.DataFrame(history),
        converged=_has_settled(history),
    )


def new_model(tape: Any, lessons: Lessons, attention: str, rng: np.random.Generator) -> Model:
    graph = lessons.graph
    start = initial_weights(lessons.features.shape[1], len(graph.profiles), graph.binding.shape[1], rng)
    return Model(tape, start, attention, lessons.degrees())


def _tape(device: str, n_threads: int) -> Any:
    if device == "cpu":
        return Tape(min(n_threads, _MOST_THREADS))
    from regnet_fast.smogt.torch_tape import TorchTape

    return TorchTape(device)


def _learn(
    model: Model, lesson: Callable[[int], Lesson], exam: Lesson, saved: Checkpoint, max_steps: int
) -> tuple[np.ndarray, History]:
    """The best weights, and the losses on the way."""
    learner = Learner(model.start)
    history = saved.restore(learner.state)
    for done in track(range(len(history) * CHECK_EVERY, max_steps, CHECK_EVERY), "training"):
        if _has_settled(history):
            break
        total = 0.0
        for step in range(done + 1, done + CHECK_EVERY + 1):
            loss, gradient = model.gradient(learner.weights, lesson(step))
            learner.step(gradient, step)
            total += loss
        history.append(
            {"step": step, "training": total / CHECK_EVERY, **model.losses(learner.averaged, exam)}
        )
        if _best(history) == len(history) - 1:
            learner.keep()
        saved.save(learner.state, history)
    return learner.best, history


def _lesson(lessons: Lessons, genome: Genome, seed: int, step: int) -> Lesson:
    """It depends only on the seed and the step, so a resumed run repeats exactly."""
    rng = np.random.default_rng([seed, step])
    return lessons.lesson(*hide_edges(genome.part(draw_stretches(len(genome.chroms), BATCH_CRES, rng)), rng))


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

"""A random graph of a given size, and SMOGT's training step on all of it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...kernels._tape import Tape
from ...smogt.features import no_markers
from ...smogt.graph import Graph, adjacency, undirected
from ...smogt.learner import Learner
from ...smogt.lessons import Lessons
from ...smogt.sampling import hide_edges, whole_genome
from ...smogt.training import new_model

_CHROMOSOMES = 20


def random_graph(n_tfs: int, n_cres: int, n_genes: int, n_metacells: int, rng: int = 0) -> Graph:
    """A TF binds a sixth of the CREs and has 20 partners; a CRE has 13 contacts; a gene has 3.5 CREs."""
    generator, n_nodes = np.random.default_rng(rng), n_tfs + n_cres + n_genes
    kind = np.repeat(["TF", "CRE", "TG"], [n_tfs, n_cres, n_genes])
    place = np.concatenate([np.arange(n) * n_cres // n for n in (n_tfs, n_cres, n_genes)])
    nodes = {"type": kind, "measured": True, "chrom": place * _CHROMOSOMES // n_cres, "start": 1000 * place}
    left = generator.integers(n_cres, size=7 * n_cres)
    right = np.minimum(left + generator.integers(1, 80, len(left)), n_cres - 1)
    genes = generator.integers(n_tfs + n_cres, n_nodes, 7 * n_genes // 2)
    partners = generator.integers(n_tfs, size=(2, 10 * n_tfs))
    return Graph(
        nodes=pd.DataFrame(nodes | {"end": 1000 * place + 500, "tss_distance": 0}),
        profiles=generator.random((n_metacells, n_nodes), np.float32),
        metacells=pd.DataFrame(index=range(n_metacells)),
        assignment=pd.Series([], dtype=int),
        markers=no_markers(),
        binding=sparse.csr_array(generator.random((n_cres, n_tfs), np.float32) < 1 / 6).astype(np.float32),
        contacts=undirected(left, right, n_cres),
        links=adjacency(
            genes, (place[genes] + generator.integers(20, size=len(genes))) % n_cres, (n_nodes, n_cres)
        ),
        interactions=undirected(partners[0], partners[1], n_nodes),
        derived=[],
    )


def training_step(
    graph: Graph, *, attention: str = "softmax", n_threads: int = 1, tape: Any = None
) -> Callable[[], np.ndarray]:
    """A function that takes the same first step at each call, with every edge, and returns its gradient."""
    lessons, genome = Lessons(graph), whole_genome(graph).whole()
    lesson = lessons.lesson(genome, hide_edges(genome, np.random.default_rng(0))[1])
    model = new_model(tape or Tape(n_threads), lessons, attention, np.random.default_rng(0))

    def step() -> np.ndarray:
        _, gradient = model.gradient(model.start, lesson)
        Learner(model.start).step(gradient, 1)
        return gradient

    return step


def message_passing_step(graph: Graph, *, attention: str = "softmax") -> Callable[[], np.ndarray]:
    """The same step in torch, through torch-geometric's ``MessagePassing``."""
    from ...smogt.torch_tape import TorchTape

    return training_step(graph, attention=attention, tape=TorchTape("cpu"))


def same_gradients(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return bool(np.linalg.norm(ours - theirs) <= 1e-4 * np.linalg.norm(theirs))

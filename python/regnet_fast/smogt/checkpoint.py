"""The state of training in a file of plain arrays, so that a stopped run can go on."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from regnet_fast import __version__
from regnet_fast.io import FilePath
from regnet_fast.io.archive import read_archive, write_archive
from regnet_fast.runtime import log
from regnet_fast.smogt.graph import Graph

History = list[dict[str, float]]


class Checkpoint:
    """A file that belongs to one graph and one set of options. With no path, nothing is read or written."""

    def __init__(self, path: FilePath | None, graph: Graph, options: list[Any]) -> None:
        self.path = path
        self.owner = None if path is None else _digest(graph, options)

    def restore(self, state: np.ndarray) -> History:
        """Fill ``state`` from the file, if there is one, and return the history that led to it."""
        if self.path is None or not Path(self.path).exists():
            return []
        saved = read_archive(self.path, lambda kind, fields: {})
        if saved.get("owner") != self.owner or saved["state"].shape != state.shape:
            raise ValueError(
                f"{self.path} is not a checkpoint of this data with these options, seed and version: "
                "remove it, or name another file."
            )
        state[:] = saved["state"]
        log.info("Resuming after step %d", saved["history"][-1]["step"])
        return saved["history"]

    def save(self, state: np.ndarray, history: History) -> None:
        if self.path is not None:
            write_archive({"owner": self.owner, "state": state, "history": history}, self.path)


def _digest(graph: Graph, options: list[Any]) -> str:
    digest = hashlib.sha256(repr([__version__, *options]).encode())
    digest.update(graph.nodes.to_csv().encode())
    digest.update(graph.directions.data)
    for edges in (graph.binding, graph.contacts, graph.links, graph.interactions):
        digest.update(edges.indptr.astype("int64"))
        digest.update(edges.indices.astype("int64"))
    return digest.hexdigest()

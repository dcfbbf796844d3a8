"""The three CSV files in which the authors' code keeps a graph."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.io import FilePath, LeftOut, examples, parse_peaks, read_csv_matrix, read_table
from regnet_fast.smogt.assemble import assemble
from regnet_fast.smogt.features import no_markers
from regnet_fast.smogt.graph import Graph, adjacency

_TYPES = {"TF": "TF", "CRE": "CRE", "Target": "TG"}


def read_graph(folder: FilePath) -> Graph:
    """Read a folder's ``graph_0_nodes.csv``, ``graph_0_node_names.csv`` and ``graph_0_edges.csv``.

    Only ``from`` and ``to`` are read of the edges. The column of true edges is not, and pseudo-labels are
    computed anew. The files hold no TSSs and no labels, and the metacells are placed by their profiles.
    """
    folder, left_out = Path(folder), LeftOut()
    nodes = _read_nodes(folder / "graph_0_node_names.csv")
    matrix = read_csv_matrix(folder / "graph_0_nodes.csv")
    rows = _positions(nodes.index, matrix.obs_names, "graph_0_nodes.csv")
    profiles = np.ascontiguousarray(matrix.X[rows].toarray().T, np.float32)
    if not (np.isfinite(profiles).all() and profiles.min() >= 0):
        raise ValueError(
            "graph_0_nodes.csv has negative or missing values: give profiles that are not z-scored."
        )

    edges = read_table(folder / "graph_0_edges.csv", {"from": str, "to": str}, what="edge table")
    source, target = (_positions(edges[end], nodes.index, "graph_0_node_names.csv") for end in ("from", "to"))
    kind = nodes["type"].to_numpy()
    is_cre = kind == "CRE"

    def edges_of(chosen: np.ndarray) -> sparse.csr_array:
        return adjacency(source[chosen], target[chosen], (len(nodes), len(nodes)))

    contacts, interactions = is_cre[source] & is_cre[target], ~is_cre[source] & ~is_cre[target]
    left_out.add(
        "edges", "from a gene that is no TF to a CRE", int(((kind[source] == "TG") & is_cre[target]).sum())
    )
    return assemble(
        nodes,
        profiles,
        binding=edges_of((kind[source] == "TF") & is_cre[target]),
        links=edges_of(is_cre[source] & ~is_cre[target]),
        contacts=edges_of(contacts) if contacts.any() else None,
        interactions=edges_of(interactions) if interactions.any() else None,
        markers=no_markers(),
        left_out=left_out,
        derived=[],
        metacells=_metacell_table(profiles),
        assignment=pd.Series([], dtype=np.int32, name="metacell"),
        params={"binding": "graph files", "n_metacells": len(profiles)},
    )


def _read_nodes(path: Path) -> pd.DataFrame:
    table = read_table(path, {"name": str, "type": str}, what="node table").set_index("name")
    if len(unknown := table["type"][~table["type"].isin(_TYPES)]):
        raise ValueError(
            f"A node's type must be TF, CRE or Target, but {path.name} has {examples(unknown.unique())}."
        )
    if not table.index.is_unique:
        raise ValueError(f"{path.name} repeats {examples(table.index[table.index.duplicated()])}.")
    places = parse_peaks(table.index[table["type"] == "CRE"]).reindex(table.index)
    places = places.fillna({"chrom": "", "start": -1, "end": 0}).astype({"start": "int64", "end": "int64"})
    return pd.DataFrame({"type": table["type"].map(_TYPES), "measured": True, **places, "tss_distance": 0})


def _positions(names: pd.Index | pd.Series, known: pd.Index, file: str) -> np.ndarray:
    if not known.is_unique:
        raise ValueError(f"{file} repeats {examples(known[known.duplicated()])}.")
    found = known.get_indexer(names)
    if (found < 0).any():
        raise ValueError(
            f"{file} lacks the nodes {examples(names[found < 0].unique())}: are the files of one graph?"
        )
    return found


def _metacell_table(profiles: np.ndarray) -> pd.DataFrame:
    from sklearn.decomposition import PCA

    x, y = PCA(2, random_state=0).fit_transform(profiles).T
    return pd.DataFrame({"group": "all", "n_cells": 0, "x": x, "y": y}).rename_axis("metacell")

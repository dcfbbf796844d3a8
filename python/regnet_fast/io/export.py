"""A network table in the forms that other tools read."""

import re
from typing import Any
from xml.sax.saxutils import escape

import pandas as pd

from .files import whole_file
from .names import examples
from .network import read_network, sum_over_elements
from .peaks import respell_peaks
from .text import FilePath

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def to_decoupler(network: Any, *, group: object = None) -> pd.DataFrame:
    """``source, target, weight``, with each pair once: the ``net`` of decoupler's methods.

    Parameters
    ----------
    network
        A result, or a network table.
    group
        The cell type or state to export. By default each pair has its weight of largest magnitude.
    """
    return _strongest(sum_over_elements(_edges(network, group)), ["source", "target"])


def to_greta(network: Any, *, group: object = None) -> pd.DataFrame:
    """``source, target, score``, with ``cre`` as chr1-100-200 if the network has elements."""
    edges = _edges(network, group)
    if "cre" not in edges:
        return _strongest(edges, ["source", "target"]).rename(columns={"weight": "score"})
    edges = _strongest(edges, ["source", "cre", "target"]).rename(columns={"weight": "score"})
    return edges.assign(cre=respell_peaks(edges["cre"], "-"))


def write_gmt(network: Any, path: FilePath, *, group: object = None) -> None:
    """One gene set for each TF: its targets, the strongest first."""
    edges = to_decoupler(network, group=group)
    edges[["source", "target"]] = edges[["source", "target"]].replace(r"[\t\r\n]", " ", regex=True)
    with whole_file(path) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        for source, targets in edges.groupby("source", sort=False)["target"]:
            stream.write("\t".join([str(source), f"targets of {source}", *targets.tolist()]) + "\n")


def write_graphml(network: Any, path: FilePath, *, group: object = None) -> None:
    """A directed graph for Cytoscape. Nodes have a ``name`` and a ``kind``, and edges a ``weight``."""
    edges = to_decoupler(network, group=group)
    codes, names = pd.factorize(pd.concat([edges["source"], edges["target"]]))
    sources, targets = codes[: len(edges)], codes[len(edges) :]
    with whole_file(path) as partial, partial.open("w", encoding="utf-8") as stream:
        stream.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
            '<key id="name" for="node" attr.name="name" attr.type="string"/>\n'
            '<key id="kind" for="node" attr.name="kind" attr.type="string"/>\n'
            '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n'
            '<graph edgedefault="directed">\n'
        )
        n_sources = sources.max() + 1
        stream.writelines(
            f'<node id="n{i}"><data key="name">{escape(_NOT_IN_XML.sub(" ", name))}</data>'
            f'<data key="kind">{"TF" if i < n_sources else "gene"}</data></node>\n'
            for i, name in enumerate(names.tolist())
        )
        stream.writelines(
            f'<edge source="n{source}" target="n{target}"><data key="weight">{weight:.7g}</data></edge>\n'
            for source, target, weight in zip(
                sources.tolist(), targets.tolist(), edges["weight"].tolist(), strict=True
            )
        )
        stream.write("</graph>\n</graphml>\n")


def _edges(network: Any, group: object) -> pd.DataFrame:
    edges = read_network(
        network.regulations() if hasattr(network, "regulations") else network, categorical=True
    )
    if group is None:
        return edges
    groups = edges["group"] if "group" in edges else pd.Series([], dtype=object)
    if not (groups == str(group)).any():
        raise ValueError(
            f"the network has no group '{group}'; it has: {examples(groups.unique(), 12) or 'none'}"
        )
    return edges[groups == str(group)]


def _strongest(edges: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    ranked = edges.sort_values("weight", key=abs, ascending=False, kind="stable")
    best = ranked.drop_duplicates(keys)
    return pd.DataFrame({name: best[name].to_numpy() for name in (*keys, "weight")})

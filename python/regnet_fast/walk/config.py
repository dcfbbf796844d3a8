"""MultiXrank's configuration file."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from regnet_fast.runtime import log

from .edges import Edges
from .multilayer import Multilayer, multilayer
from .seeds import read_seeds

_KEYS = {"multiplex", "bipartite", "seed", "r", "eta", "lamb", "self_loops"}
_MULTIPLEX_KEYS = {"layers", "graph_type", "delta", "tau"}
_BIPARTITE_KEYS = {"source", "target", "graph_type"}


@dataclass(frozen=True)
class Config:
    """A network with the settings of its walk. `jumps` is the file's ``lamb``, and `restart` its ``r``."""

    network: Multilayer
    seed_file: Path | None
    restart: float
    eta: list[float] | None
    jumps: list[list[float]] | None

    @property
    def seeds(self) -> list[str]:
        """The names in the seed file."""
        if self.seed_file is None:
            raise ValueError("The configuration has no 'seed' file. Add one, or give the seeds yourself.")
        return read_seeds(self.seed_file)


def read_config(path: str | Path, *, folder: str | Path | None = None) -> Config:
    """Read a MultiXrank configuration and the edge files that it names.

    Their paths are relative to `folder`, which is by default the configuration's own.
    """
    import yaml

    path = Path(path)
    folder = path.parent if folder is None else Path(folder)
    try:  # BaseLoader keeps every scalar as text, so that the graph type 01 is not the number 1.
        parsed = yaml.load(path.read_text(encoding="utf-8-sig"), Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    top = _section(parsed, str(path), required={"multiplex"}, known=_KEYS)

    sections = {
        name: _section(section, f"multiplex {name!r}", required={"layers"}, known=_MULTIPLEX_KEYS)
        for name, section in _section(top["multiplex"], "'multiplex'").items()
    }
    links = {}
    for file, section in _section(top.get("bipartite") or {}, "'bipartite'").items():
        link = _section(section, f"bipartite {file!r}", required={"source", "target"}, known=_BIPARTITE_KEYS)
        pair = str(link["source"]), str(link["target"])
        if pair in links:
            log.warning("%s replaces the earlier file of links from %s to %s.", file, *pair)
        links[pair] = _edges(folder / file, link.get("graph_type", "00"))
    if top.get("self_loops", "1") not in ("0", "1"):
        raise ValueError(f"self_loops must be 0 or 1, not {top['self_loops']!r}.")

    network = multilayer(
        {name: _layers(name, section, folder) for name, section in sections.items()},
        links,
        delta={name: _number(s["delta"], "delta") for name, s in sections.items() if "delta" in s},
        tau={name: _numbers(s["tau"], "tau") for name, s in sections.items() if "tau" in s},
        self_loops=top.get("self_loops", "1") == "1",
    )
    return Config(
        network=network,
        seed_file=folder / str(top["seed"]) if "seed" in top else None,
        restart=_number(top.get("r", "0.7"), "r"),
        eta=_numbers(top["eta"], "eta") if "eta" in top else None,
        jumps=[_numbers(row, "lamb") for row in _listed(top["lamb"])] if "lamb" in top else None,
    )


def _section(
    value: Any, where: str, *, required: set[str] | None = None, known: set[str] | None = None
) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{where} must hold 'key: value' entries.")
    if missing := (required or set()) - set(value):
        raise ValueError(f"{where} lacks the key {min(missing)!r}.")
    if known and (unknown := set(value) - known):
        log.warning("These keys of %s have no effect: %s.", where, ", ".join(sorted(unknown)))
    return value


def _layers(name: str, section: dict[str, Any], folder: Path) -> list[Edges]:
    files = _listed(section["layers"])
    types = _listed(section.get("graph_type", ["00"] * len(files)))
    if len(types) != len(files):
        raise ValueError(f"Multiplex {name!r} has {len(files)} layers but {len(types)} graph types.")
    return [_edges(folder / str(file), kind) for file, kind in zip(files, types, strict=True)]


def _edges(path: Path, graph_type: Any) -> Edges:
    if graph_type not in ("00", "01", "10", "11"):
        raise ValueError(f"The graph_type of {path.name} must be 00, 01, 10 or 11, not {graph_type!r}.")
    return Edges(path, directed=graph_type[0] == "1", weighted=graph_type[1] == "1")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _numbers(values: Any, key: str) -> list[float]:
    return [_number(value, key) for value in _listed(values)]


def _number(text: Any, key: str) -> float:
    try:
        return float(Fraction(str(text).replace(" ", "")))
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"{key} must hold numbers or fractions such as 1/3, not {text!r}.") from None

"""What every result can do: be saved, loaded, written as tables and added to the user's data."""

import dataclasses
import platform
import sys
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from .archive import read_archive, write_archive
from .files import write_table
from .left_out import LeftOut
from .text import FilePath

_LIBRARIES = ("numpy", "scipy", "pandas", "anndata", "sklearn", "torch")


@cache
def _version(distribution: str) -> str:
    from importlib.metadata import version

    return version(distribution)


def current_versions() -> dict[str, str]:
    loaded = [{"sklearn": "scikit-learn"}.get(name, name) for name in _LIBRARIES if name in sys.modules]
    return {
        "regnet_fast": __version__,
        "python": platform.python_version(),
        **{name: _version(name) for name in loaded},
    }


@dataclass(kw_only=True, repr=False)
class Result:
    """The base of all results.

    Attributes
    ----------
    params
        The options and the seed of the fit.
    left_out
        What the fit did not use: ``what, reason, count, examples``.
    versions
        The versions of this library and of those that it used.
    """

    params: dict[str, Any] = field(default_factory=dict)
    left_out: pd.DataFrame = field(default_factory=lambda: LeftOut().frame())
    versions: dict[str, str] = field(default_factory=current_versions)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that :meth:`write_tables` writes, by name."""
        return {}

    def regulations(self) -> pd.DataFrame:
        """Edges from TFs to genes as the network table, which the exports read."""
        raise ValueError(f"this {type(self).__name__} holds no edges from TFs to genes")

    def cell_scores(self) -> dict[str, pd.DataFrame]:
        """Tables indexed by cell, which :meth:`annotate` puts in ``obsm``."""
        return {}

    def feature_scores(self) -> dict[str, pd.DataFrame]:
        """Tables indexed by gene or peak, which :meth:`annotate` puts in ``varm``."""
        return {}

    def save(self, path: FilePath) -> None:
        """Save the whole result in one file, which ``rf.load`` reads."""
        write_archive(self, path)

    def write_tables(self, folder: FilePath) -> None:
        """Write each table as ``folder/NAME.tsv``."""
        for name, table in {**self.tables(), "left_out": self.left_out}.items():
            write_table(table, Path(folder) / f"{name}.tsv", index=any(table.index.names))

    def annotate(self, data: Any, *, key_added: str | None = None) -> None:
        """Add the result to an AnnData or MuData: scores to ``obsm`` and ``varm``, tables to ``uns``.

        ``key_added`` is the key in ``uns`` and the prefix of the others; by default, the method's name.
        """
        from .annotate import annotate

        annotate(self, data, key_added or type(self).__module__.split(".")[1])

    def __repr__(self) -> str:
        shapes = {f.name: getattr(getattr(self, f.name), "shape", None) for f in dataclasses.fields(self)}
        lines = [f"  {name}: {' x '.join(map(str, shape))}" for name, shape in shapes.items() if shape]
        converged = getattr(self, "converged", True)
        return "\n".join([type(self).__name__ + ("" if np.all(converged) else " (not converged)"), *lines])


def load(path: FilePath) -> Any:
    """Open a result that ``result.save`` wrote."""
    return read_archive(path, _build)


def _build(kind: str, fields: dict[str, Any]) -> Result:
    package, name = kind.split(".")
    cls = getattr(import_module(f"regnet_fast.{package}"), name, None)
    if not (isinstance(cls, type) and issubclass(cls, Result)):
        raise ValueError(f"the file holds a result of an unknown kind, {kind}: upgrade regnet-fast")
    return cls(**fields)

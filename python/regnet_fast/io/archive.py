"""The saved format: a zip of NumPy arrays, and a JSON manifest that says how they fit together."""

import dataclasses
import json
import zipfile
from collections.abc import Callable, Mapping
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .files import whole_file
from .text import FilePath

FORMAT = "regnet-fast result"
FORMAT_VERSION = 1

Builder = Callable[[str, dict[str, Any]], Any]


def write_archive(result: Any, path: FilePath) -> None:
    arrays: list[np.ndarray] = []
    manifest = {"format": FORMAT, "version": FORMAT_VERSION, "result": _encode(result, arrays)}
    with whole_file(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(zipfile.ZipInfo("manifest.json"), json.dumps(manifest))
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, array, allow_pickle=False)


def read_archive(path: FilePath, build: Builder) -> Any:
    """``build(kind, fields)`` makes each result in the file."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format"] != FORMAT:
                raise KeyError("format")
            if manifest["version"] > FORMAT_VERSION:
                raise ValueError(
                    f"{path} has format version {manifest['version']}, and this release reads up to "
                    f"{FORMAT_VERSION}: upgrade regnet-fast"
                )
            return _decode(manifest["result"], archive, build)
    except (zipfile.BadZipFile, KeyError, json.JSONDecodeError) as error:
        raise ValueError(f"{path} is damaged, or is not a result saved by regnet-fast") from error


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """JSON scalars and lists stand for themselves; all else is ``{"type": ..., part: ...}``."""

    def node(kind: str, /, **parts: Any) -> dict[str, Any]:
        return {"type": kind, **{name: _encode(part, arrays) for name, part in parts.items()}}

    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case PathLike():
            return fspath(value)
        case list():
            return [item if type(item) is str else _encode(item, arrays) for item in value]
        case tuple():
            return node("tuple", items=list(value))
        case Mapping():
            return node("dict", keys=list(value), values=list(value.values()))
        case np.ndarray() if value.dtype.kind in "OT":
            codes, distinct = pd.factorize(value.astype(object).ravel())
            return node(
                "objects", codes=codes.astype(np.int32).reshape(value.shape), distinct=distinct.tolist()
            )
        case np.ndarray():
            arrays.append(value)
            return {"type": "array", "number": len(arrays) - 1}
        case pd.Categorical():
            return node("categorical", codes=value.codes, categories=value.categories, ordered=value.ordered)
        case pd.RangeIndex():
            return node("range", start=value.start, stop=value.stop, step=value.step, name=value.name)
        case pd.MultiIndex():
            return node("multiindex", levels=[value.get_level_values(i) for i in range(value.nlevels)])
        case pd.Index():
            return node("index", values=_values(value), name=value.name)
        case pd.Series():
            return node("series", values=_values(value), index=value.index, name=value.name)
        case pd.DataFrame():
            columns = [_values(value.iloc[:, i]) for i in range(value.shape[1])]
            return node("frame", values=columns, index=value.index, columns=value.columns)
        case _ if sparse.issparse(value):
            rows = sparse.csr_array(value)
            return node("csr", data=rows.data, indices=rows.indices, indptr=rows.indptr, shape=rows.shape)
        case _ if dataclasses.is_dataclass(value):
            kind = f"{type(value).__module__.split('.')[1]}.{type(value).__name__}"
            return node(
                "result",
                kind=kind,
                fields={f.name: getattr(value, f.name) for f in dataclasses.fields(value)},
            )
    raise TypeError(f"a result cannot hold a {type(value).__name__}")


def _values(column: pd.Series | pd.Index) -> Any:
    return column.array if isinstance(column.dtype, pd.CategoricalDtype) else column.to_numpy()


def _frame(values: list[Any], index: pd.Index, columns: pd.Index) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(values)), index=pd.RangeIndex(len(index)))
    frame.index, frame.columns = index, columns
    return frame


_DECODERS: dict[str, Callable[..., Any]] = {
    "tuple": lambda items: tuple(items),
    "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
    "objects": lambda codes, distinct: np.fromiter([*distinct, np.nan], dtype=object)[codes],
    "categorical": pd.Categorical.from_codes,
    "range": pd.RangeIndex,
    "multiindex": lambda levels: pd.MultiIndex.from_arrays(levels),
    "index": lambda values, name: pd.Index(values, name=name, tupleize_cols=False),
    "series": lambda values, index, name: pd.Series(values, index=index, name=name),
    "frame": _frame,
    "csr": lambda data, indices, indptr, shape: sparse.csr_array((data, indices, indptr), shape=shape),
}


def _decode(node: Any, archive: zipfile.ZipFile, build: Builder) -> Any:
    if isinstance(node, list):
        return [item if type(item) is str else _decode(item, archive, build) for item in node]
    if not isinstance(node, dict):
        return node
    if node["type"] == "array":
        with archive.open(f"{node['number']}.npy") as stream:
            return np.lib.format.read_array(stream, allow_pickle=False)
    parts = {name: _decode(part, archive, build) for name, part in node.items() if name != "type"}
    return build(**parts) if node["type"] == "result" else _DECODERS[node["type"]](**parts)  # type: ignore[call-arg]

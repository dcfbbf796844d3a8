"""Adding a result to the user's AnnData or MuData, so that the object can still be written."""

import json
from typing import Any

import numpy as np
import pandas as pd

from .barcodes import find_cells
from .containers import feature_names
from .names import examples
from .result import Result


def annotate(result: Result, data: Any, key: str) -> None:
    if not hasattr(data, "obsm"):
        raise TypeError(f"annotate needs an AnnData or a MuData, not {type(data).__name__}")
    parts = list(data.mod.values()) if hasattr(data, "mod") else [data]
    cell_scores, feature_scores = result.cell_scores(), result.feature_scores()
    uns: dict[str, Any] = {
        name: _storable(table)
        for name, table in {**result.tables(), "left_out": result.left_out}.items()
        if name not in cell_scores
    }
    uns["params"], uns["versions"] = json.dumps(result.params, default=str), dict(result.versions)
    updates = []
    for name, scores in cell_scores.items():
        rows = find_cells(pd.Index(data.obs_names), scores.index)
        if not (rows >= 0).any():
            raise ValueError(
                f"the result's cells ({examples(scores.index)}) "
                f"are not the data's ({examples(data.obs_names)})"
            )
        aligned = _aligned(scores, rows, data.obs_names)
        updates.append((data.obsm, name, aligned))
    for part in parts if feature_scores else ():
        features = feature_names(part)[0]
        for name, scores in feature_scores.items():
            rows = scores.index.get_indexer(features)
            if (rows >= 0).any():
                updates.append((part.varm, name, _aligned(scores, rows, part.var_names)))
    for mapping, name, table in updates:
        mapping[name if name.startswith(key) else f"{key}_{name}"] = table
    data.uns[key] = uns


def _aligned(scores: pd.DataFrame, rows: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """Rows that the result lacks are NaN."""
    table = scores.reset_index(drop=True).reindex(rows).set_axis(index)
    return table.set_axis(_as_keys(scores.columns), axis=1)


def _as_keys(columns: pd.Index) -> list[str]:
    """A column becomes a key in the file, where these characters would start a group or steer a path."""
    names = [str(name).replace("/", "\u2215").replace("\\", "\u29f5") for name in columns]
    return [
        f"'{name}'"
        if name in ("", ".", "..", "_index", "zarr.json") or name.startswith((".z", "__"))
        else name
        for name in names
    ]


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    table = table.set_axis(_as_keys(table.columns), axis=1).set_axis(pd.RangeIndex(len(table)))
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            labels = pd.Categorical(column)
            table[name] = labels.rename_categories(
                pd.Index([str(label) for label in labels.categories], dtype=object)
            )
    return table

"""From the user's AnnData and MuData objects to modalities."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..runtime import log
from .barcodes import look_like_barcodes
from .left_out import LeftOut
from .modality import Modality, transposed
from .names import examples, made_unique, report_dates
from .peaks import try_parse_peaks
from .rows import rows_of

_KEYS = {"RNA": ("rna", "gex", "gene expression"), "ATAC": ("atac", "peaks")}
_SYMBOL_COLUMNS = (
    "gene_symbols",
    "gene_symbol",
    "gene_name",
    "gene_names",
    "feature_name",
    "symbol",
    "gene_short_name",
    "gene",
    "name",
)
_ID_COLUMNS = ("gene_ids", "gene_id", "ensembl_id", "feature_id", "accession")
_GENE_ID = re.compile(r"ENS[A-Z]*G\d+|FBgn\d+|WBGene\d+")


def split_modalities(data: Any, layer: str | None, left_out: LeftOut) -> dict[str, Modality]:
    """The RNA and ATAC matrices of an AnnData, a MuData or a mapping of AnnData objects."""
    parts = getattr(data, "mod", data)
    if not isinstance(parts, Mapping):
        if not hasattr(data, "obs_names"):
            raise TypeError(f"the data must be an AnnData, a MuData or a path, not {type(data).__name__}")
        return _by_feature_type(data, layer, left_out)
    found = {
        name: part for name, keys in _KEYS.items() for key, part in parts.items() if key.casefold() in keys
    }
    if not found:
        raise ValueError(
            f"the modalities are {examples(parts, 6)}, not 'rna' and 'atac': "
            "rename them, or pass {'rna': data[...], 'atac': data[...]}"
        )
    modalities = {}
    for name, part in found.items():
        own_layer = layer if name == "RNA" or layer in part.layers else None
        typed = _by_feature_type(part, own_layer, left_out, name)
        modalities[name] = _with_shared_obs(
            typed.get(name) or replace(next(iter(typed.values())), name=name), data
        )
    return modalities


def feature_names(adata: Any) -> tuple[pd.Index, pd.DataFrame]:
    """The names that results use, and the features' other names.

    Symbols are preferred to ids.
    """
    var = _in_memory(adata.var)
    names = pd.Index(adata.var_names).astype(str).rename(None)
    columns = {str(column).casefold(): column for column in var.columns}
    symbols = [columns[key] for key in _SYMBOL_COLUMNS if key in columns]
    other = (
        var[symbols + [columns[key] for key in _ID_COLUMNS if key in columns]]
        .astype(object)
        .reset_index(drop=True)
    )
    if symbols and _look_like_gene_ids(names):
        symbol = other.pop(symbols[0])
        other["var_names"] = names
        names = pd.Index(np.where(symbol.isna() | (symbol == ""), names, symbol)).astype(str)
    return made_unique(names), other


def _look_like_peaks(names: pd.Index) -> bool:
    """Some genes' names also end in two numbers, but in small ones."""
    return bool((try_parse_peaks(_sample(names))["end"] >= 100).mean() > 0.5)


def _look_like_gene_ids(names: pd.Index) -> bool:
    sample = _sample(names)
    return sum(bool(_GENE_ID.match(name)) for name in sample) > len(sample) / 2


def _sample(names: pd.Index) -> pd.Index:
    return names[:: max(1, len(names) // 50)].astype(str)


def _in_memory(frame: Any) -> pd.DataFrame:
    return frame if isinstance(frame, pd.DataFrame) else frame.to_memory()


def _by_feature_type(
    adata: Any, layer: str | None, left_out: LeftOut, name: str | None = None
) -> dict[str, Modality]:
    name = name or ("ATAC" if _look_like_peaks(adata.var_names) else "RNA")
    whole = _modality(adata, name, layer)
    types = _in_memory(adata.var).get("feature_types")
    if types is None:
        return {name: whole}
    types = types.astype(str).str.casefold()
    masks = {kind: types.isin(keys).to_numpy() for kind, keys in _KEYS.items()}
    if not any(mask.any() for mask in masks.values()):
        return {name: whole}
    left_out.add("features", "neither genes nor peaks", whole.features[~(masks["RNA"] | masks["ATAC"])])
    return {
        kind: replace(whole.select(features=mask), name=kind) for kind, mask in masks.items() if mask.any()
    }


def _modality(adata: Any, name: str, layer: str | None) -> Modality:
    cells = pd.Index(adata.obs_names).astype(str).rename(None)
    features, other_names = feature_names(adata)
    if 0 in adata.shape:
        raise ValueError(
            f"the {name} matrix is empty: it has {adata.shape[0]} cells and {adata.shape[1]} features"
        )
    if (
        look_like_barcodes(features)
        or (name == "ATAC" and not _look_like_peaks(features) and _look_like_peaks(cells))
        or _look_like_gene_ids(cells)
    ):
        raise ValueError(
            transposed(name, f"its rows are {examples(cells)} and its columns {examples(features)}")
        )
    if layer is not None and layer not in adata.layers:
        raise ValueError(
            f"the {name} data has no layer '{layer}'; it has: {examples(_layers(adata), 12) or 'none'}"
        )
    if cells.has_duplicates:
        log.warning(
            "%d %s cells repeat an earlier name, and gain -1, -2, ...", cells.duplicated().sum(), name
        )
        cells = made_unique(cells)
    if name == "RNA":
        report_dates(features, "RNA matrix")
    obs = _in_memory(adata.obs).set_axis(cells)
    modality = Modality(
        name, *_locate_values(adata, name, layer), cells, features, obs, other_names, tuple(adata.var.columns)
    )
    return replace(modality, remedy="" if modality.holds_counts else _remedy(adata, modality, layer))


def _layers(adata: Any) -> list[str]:
    return [key for key in adata.layers if key is not None]


def _locate_values(adata: Any, name: str, layer: str | None) -> tuple[Any, np.ndarray, np.ndarray | None]:
    """A view is read from its parent, because its own ``X`` would be copied into memory."""
    parent = adata._adata_ref if adata.is_view else adata
    rows, columns = np.arange(parent.n_obs), np.arange(parent.n_vars)
    if adata.is_view:
        rows, columns = rows[adata._oidx].ravel(), columns[adata._vidx].ravel()
    source = rows_of(parent.X if layer is None else parent.layers[layer], f"the {name} matrix")
    return source, rows, None if np.array_equal(columns, np.arange(parent.n_vars)) else columns


def _remedy(adata: Any, modality: Modality, layer: str | None) -> str:
    for other in _layers(adata):
        if replace(modality, source=_locate_values(adata, modality.name, other)[0]).holds_counts:
            return f"the layer '{other}' looks like counts: pass layer='{other}' (--layer {other})"
    if layer is not None and adata.X is not None:
        return "try X, by leaving out the layer"
    if adata.raw is not None:
        return "if the counts are in .raw, pass data.raw.to_adata()"
    return "no layer looks like counts (estimated counts can be rounded first)"


def _with_shared_obs(modality: Modality, data: Any) -> Modality:
    """A MuData's own columns are the latest word on its cells."""
    shared = getattr(data, "obs", None)
    if shared is None or not shared.columns.size or shared.index.has_duplicates:
        return modality
    shared = shared.reindex(modality.cells)
    return replace(
        modality, obs=pd.concat([shared, modality.obs.drop(columns=shared.columns, errors="ignore")], axis=1)
    )

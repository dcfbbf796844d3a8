"""The input files of SimiCPipeline."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..io import Dataset, FilePath, Modality, examples, find_cells, gather, open_text
from ..io.labels import label_column, read_cell_table
from ..io.text import column_key


def read_pipeline(expression: Any, states: FilePath | None = None) -> Dataset:
    """Read SimiCPipeline's inputs, for ``fit(data, groupby="state", ...)``.

    Parameters
    ----------
    expression
        Cells x genes: a CSV file, a DataFrame, or anything else that :func:`fit` reads. Pickles
        are never opened.
    states
        A file with one whole number for each cell, in the order of the cells; or a table of cell
        names, ``label`` and perhaps ``category``, matched by name. The states are ordered by
        ``label`` and named by ``category``. By default, the matrix's own column ``label``.
    """
    if isinstance(expression, pd.DataFrame):
        from anndata import AnnData

        expression = AnnData(expression.rename(index=str, columns=str))
    data = gather(expression)
    rna, is_label = data.rna, np.asarray(data.rna.features == "label")
    if states is not None:
        labels = _read_states(states, rna)
    elif is_label.any():
        labels = _chain(rna.select(features=is_label).to_csr().toarray().ravel(), "The column 'label'")
    else:
        raise ValueError(
            "The matrix has no column 'label': give a file of states (--states), or a column (--groupby)"
        )
    rna = rna.select(features=~is_label)
    return replace(data, rna=replace(rna, obs=rna.obs.assign(state=labels)))


def _read_states(path: FilePath, rna: Modality) -> pd.Categorical:
    with open_text(path) as stream:
        lines = [line.strip('" \t\n') for line in stream if line.strip()]
    numbers = pd.to_numeric(np.array(lines, object), errors="coerce").astype(float)
    if len(lines) > 1 and np.isfinite(numbers[1:]).all():
        return _chain(_by_position(numbers[np.isfinite(numbers)], path, rna), str(path))
    table = read_cell_table(path).rename(columns=column_key)
    labels = _chain(label_column(table, "label", f"The states file {path}"), f"The labels in {path}")
    if "category" in table and "label" in table:
        labels = _named(labels, table["category"].to_numpy(), path)
    rows = find_cells(rna.cells, table.index)
    if (rows >= 0).any():
        return labels.take(rows, allow_fill=True)
    if table.index.str.isdigit().all():
        return _by_position(labels, path, rna)
    raise ValueError(f"No cell of {path} ({examples(table.index)}) is in the matrix ({examples(rna.cells)})")


def _by_position(labels: Any, path: FilePath, rna: Modality) -> Any:
    if len(labels) != rna.shape[0]:
        raise ValueError(
            f"{path} has {len(labels):,} states and no cell names, and the matrix has {rna.shape[0]:,} "
            "cells: give one line for each cell, or add the names"
        )
    return labels


def _chain(values: Any, what: str) -> pd.Categorical:
    numbers = pd.to_numeric(np.asarray(values, object), errors="coerce").astype(float)
    if (pd.notna(np.asarray(values)) & (numbers != np.rint(numbers))).any():
        raise ValueError(f"{what} must be whole numbers: use --labels and --groupby for other labels")
    labels = pd.Categorical(numbers, ordered=True)
    return labels.rename_categories(labels.categories.astype(int))


def _named(labels: pd.Categorical, categories: np.ndarray, path: FilePath) -> pd.Categorical:
    pairs = pd.DataFrame({"code": labels.codes, "name": categories}).query("code >= 0").drop_duplicates()
    if not (pairs["code"].is_unique and pairs["name"].is_unique):
        raise ValueError(f"In {path}, each label must have one category, and each category one label")
    return labels.rename_categories(pairs.sort_values("code")["name"].tolist())

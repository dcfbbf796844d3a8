"""The expression that goes with other tools' networks."""

from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..io import Dataset, LeftOut, Modality, examples, find_names, match_names, open_dataset, read_csv_matrix
from ..runtime import Workers
from .authors import is_pseudobulk_folder, read_pseudobulk_folder
from .expression import group_cpm, per_million, specificity, tf_specificity
from .networks import Networks

# Labelled cells; one row for each group, in a matrix or a table; or nothing.
Expression: TypeAlias = Dataset | Modality | pd.DataFrame | None
_TFS = "networks' TFs"


def open_expression(source: Any, groupby: str | None, layer: str | None) -> Expression:
    if source is None or isinstance(source, pd.DataFrame):
        return source
    if is_pseudobulk_folder(source):
        return read_pseudobulk_folder(source)
    if groupby is None and _is_text_file(source):
        return read_csv_matrix(source).to_df()
    dataset = open_dataset(source, groupby=groupby, layer=layer, counts=False, min_cells=1)
    return dataset.rna if dataset.rna.labels is None else dataset


def given_specificity(
    expression: Expression,
    networks: Networks,
    workers: Workers,
    left_out: LeftOut,
    draws: np.ndarray | None = None,
) -> pd.DataFrame:
    """The group x TF ESI. Groups without a network still count among the other groups."""
    if expression is None:
        return pd.DataFrame(1.0, networks.groups, networks.tfs)
    if isinstance(expression, Dataset):
        rna = expression.rna
        rows, found = _group_rows(networks.groups, rna.labels.categories), rna.locate(networks.tfs, _TFS)
        esi = tf_specificity(group_cpm(rna, draws, workers), found, rna).to_numpy()
    elif isinstance(expression, Modality):
        rows, found = _group_rows(networks.groups, expression.cells), expression.locate(networks.tfs, _TFS)
        esi = _of_equal_groups(expression.to_csr().toarray(), expression.cells, found)
    else:
        if (
            networks.groups.isin(expression.columns).all()
            and not networks.groups.isin(expression.index).all()
        ):
            raise ValueError("The expression table looks transposed: groups must be rows, and genes columns.")
        rows = _group_rows(networks.groups, expression.index)
        found = match_names(networks.tfs, expression.columns, _TFS)
        esi = _of_equal_groups(expression.to_numpy(np.float64), expression.index, found)
    left_out.add("TFs", "not in the expression data, so in no module", networks.tfs[found < 0])
    return pd.DataFrame(esi[rows] * (found >= 0), networks.groups, networks.tfs)


def _of_equal_groups(sums: np.ndarray, groups: pd.Index, tfs: np.ndarray) -> np.ndarray:
    return specificity(per_million(sums, groups, "expression")[:, tfs], np.ones(len(groups)))


def _is_text_file(source: object) -> bool:
    name = str(source).lower() if isinstance(source, str | PathLike) else ""
    return name.removesuffix(".gz").endswith((".csv", ".tsv", ".txt"))


def _group_rows(groups: pd.Index, rows: pd.Index) -> np.ndarray:
    if not rows.is_unique:
        raise ValueError(f"The expression repeats some groups: {examples(rows[rows.duplicated()])}.")
    found = find_names(groups.astype(str), rows.astype(str))
    if (found < 0).any():
        raise ValueError(
            f"The expression lacks some groups ({examples(groups[found < 0])}); it has {examples(rows)}. "
            "If these are cells, name their labels in groupby."
        )
    return found

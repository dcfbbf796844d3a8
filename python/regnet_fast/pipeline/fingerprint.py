"""Digests of inputs, by which a run knows whether saved stages are its own."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..genome import Binding
from ..io import Block, Modality
from ..io.files import file_digest
from ..runtime import Workers


def of_modality(modality: Modality, workers: Workers) -> str:
    """Names, labels and values, however they are stored. This pass also checks every value."""
    # Whole weights keep the sums of counts exact, so that the order of the entries does not matter.
    weights = np.random.RandomState(0).randint(1, 2**20, modality.shape[1]).astype(np.float64)
    sums = workers.map(_weighted_sums, modality.blocks(), weights, label=f"Checking {modality.name}")
    return _digest(*sums, _hashed(modality.features)) + of_labels(modality)


def of_labels(modality: Modality) -> str:
    labels = modality.labels
    return _digest(
        labels.codes, np.array(labels.ordered), _hashed(labels.categories), _hashed(modality.cells)
    )


def of_option(value: Any) -> Any:
    """A JSON value that changes with the option: for a file or a table, with its content."""
    if isinstance(value, Binding):
        scores = value.scores
        return _digest(_hashed(value.tfs), _hashed(value.peaks), scores.indptr, scores.indices, scores.data)
    if isinstance(value, pd.DataFrame):
        return _digest(_hashed(value), _hashed(value.columns))
    if isinstance(value, Path):
        return file_digest(value)
    if isinstance(value, Mapping):  # a BED file or a table for each TF
        return [[str(tf), of_option(Path(t) if isinstance(t, str) else t)] for tf, t in value.items()]
    if isinstance(value, list | tuple | np.ndarray | pd.Index | pd.Series):
        return [of_option(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _weighted_sums(block: Block, weights: np.ndarray) -> np.ndarray:
    return block.raw() @ weights


def _hashed(values: pd.Index | pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(values).to_numpy()


def _digest(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()

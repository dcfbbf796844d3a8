"""Several inputs, one for each sample, as one modality."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .left_out import LeftOut
from .modality import Modality
from .names import examples, made_unique
from .rows import JoinedRows


def join(parts: Sequence[Modality], inputs: Sequence[Any], left_out: LeftOut) -> Modality:
    """On the features that all parts have. ``inputs`` are what they were read from, which name them."""
    first, samples = parts[0], _sample_names(inputs)
    shared = first.features[np.logical_and.reduce([first.features.isin(part.features) for part in parts])]
    kind = "genes" if first.name == "RNA" else "peaks"
    if len(shared) < 0.05 * min(part.shape[1] for part in parts) or shared.empty:
        spellings = "; ".join(
            f"{sample} has {examples(p.features, 2)}" for sample, p in zip(samples, parts, strict=True)
        )
        raise ValueError(
            f"the inputs share only {len(shared)} {kind} ({spellings}): "
            f"count one set of {kind} in all of them"
        )
    everything = first.features.append([part.features for part in parts[1:]]).unique()
    left_out.add(kind, "not in every input", everything.difference(shared, sort=False))
    parts = [part.select(features=part.features.get_indexer(shared)) for part in parts]
    obs = pd.concat([part.obs for part in parts], ignore_index=True)
    sample = np.repeat(np.array(samples, dtype=object), [part.shape[0] for part in parts])
    cells = first.cells.append([part.cells for part in parts[1:]])
    if cells.has_duplicates:
        cells = pd.Index(sample + "_" + cells.to_numpy(dtype=object))
    if "file" not in obs:
        obs["file"] = pd.Categorical(sample)
    source = JoinedRows([(part.source, part.rows, part.columns) for part in parts])
    return replace(
        parts[0],
        source=source,
        rows=np.arange(len(cells)),
        columns=None,
        cells=cells,
        obs=obs.set_axis(cells),
    )


def _sample_names(items: Any) -> list[str]:
    """Each file's stem or, where stems repeat as in Cell Ranger's, the nearest folder that differs."""
    if not all(isinstance(item, str | PathLike) for item in items):
        return [str(number + 1) for number in range(len(items))]
    paths = [Path(item).resolve() for item in items]
    if len(set(paths)) < len(paths):
        raise ValueError("the same input is given twice")
    levels = zip(*([path.stem, *(parent.name for parent in path.parents)] for path in paths), strict=False)
    distinct = next(
        (level for level in levels if len(set(level)) == len(level)), [path.stem for path in paths]
    )
    return made_unique(pd.Index(distinct)).tolist()

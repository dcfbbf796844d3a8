"""From the user's data to the TFs' and targets' imputed values in every cell of every state."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ..io import Dataset, LeftOut, Modality
from ..pp.components import sample_cells, sampled_rows
from ..pp.diffusion import Diffusion, diffusion
from ..pp.magic import Transform, dense_values, graph_coordinates, open_expression, require_dense, root_counts
from ..runtime import Workers, stage
from .selection import candidate_pools, select_genes
from .states import States, resolve_states, rows_by_state

if TYPE_CHECKING:
    from anndata import AnnData

_LEAST = {"n_tfs": 1, "n_targets": 1, "min_cells": 10, "sample_size": 1}
_GRAPH_COLUMNS = 200
_SAMPLED_FROM_ANY_STATE = 100


@dataclass(frozen=True)
class Sample:
    """The cells on which permutations and resamples run, with their values before imputation.

    ``coordinates`` are those of MAGIC's graph, or None where nothing was imputed.
    """

    rows: np.ndarray
    codes: np.ndarray
    x: np.ndarray
    y: np.ndarray
    coordinates: np.ndarray | None


@dataclass(frozen=True, repr=False)
class Prepared:
    """The input of the regression: ``x`` (cells x ``tfs``) and ``y`` (cells x ``targets``), in float32."""

    x: np.ndarray
    y: np.ndarray
    tfs: pd.Index
    targets: pd.Index
    cells: pd.Index
    obs: pd.DataFrame
    states: States
    sample: Sample
    params: dict[str, Any]
    left_out: LeftOut

    @property
    def own_tf(self) -> np.ndarray:
        """Each target's place among the TFs, or -1."""
        return self.tfs.get_indexer(self.targets)

    @property
    def rows(self) -> list[np.ndarray]:
        """The positions of each state's cells."""
        return rows_by_state(self.states.codes, len(self.states.names))

    def to_anndata(self) -> AnnData:
        """The values, with ``var["is_tf"]`` and ``var["is_target"]``."""
        from anndata import AnnData

        only_targets = ~self.targets.isin(self.tfs)
        genes = self.tfs.append(self.targets[only_targets]).rename(None)
        roles = pd.DataFrame({"is_tf": genes.isin(self.tfs), "is_target": genes.isin(self.targets)}, genes)
        return AnnData(np.hstack([self.x, self.y[:, only_targets]]), obs=self.obs.copy(), var=roles)

    def __repr__(self) -> str:
        return (
            f"Prepared({len(self.cells):,} cells, {len(self.states.names)} states, "
            f"{len(self.tfs):,} TFs, {len(self.targets):,} targets)"
        )


def prepare(
    data: Any,
    *,
    groupby: str | None = None,
    order: Any = None,
    tfs: Any = None,
    targets: Any = None,
    n_tfs: int | None = 100,
    n_targets: int | None = 1000,
    layer: str | None = None,
    normalize: bool = True,
    impute: bool = True,
    min_cells: int = 20,
    max_cells_per_group: int | None = None,
    sample_size: int = 10_000,
    rng: int = 0,
    n_threads: int | None = None,
    client: Any = None,
) -> Prepared:
    """Normalise, impute with MAGIC, and select the most variable TFs and targets.

    :func:`fit` calls this, and takes the same options. Call it yourself to fit the same data
    more than once.

    Parameters
    ----------
    data
        AnnData, MuData, a path or a list of them; in memory or on disk.
    groupby
        The column of ``obs`` that holds each cell's state.
    order
        A list of states (a chain), a list of ``(parent, child)`` pairs (a tree), or "unordered".
        By default an ordered categorical or numeric labels form a chain, and other labels are
        all tied to each other alike. Cells of states that ``order`` omits are left out.
    tfs
        Names, or a file of names. By default, the TFs that JASPAR lists.
    targets
        Names, or a file of names, all of which are fitted. They may include TFs: no TF then
        explains itself. By default, the most variable genes that ``tfs`` does not list.
    n_tfs, n_targets
        How many to select. None keeps all that vary.
    layer
        The layer to read in place of ``X``.
    normalize
        Scale each cell's counts to 10,000 and take the square root. Pass False for values
        that are normalised already.
    impute
        Pass False for values that are imputed already, or to fit without imputation.
    min_cells
        Smaller states are left out; naming one in ``order`` is an error.
    max_cells_per_group
        Use at most this many cells of each state, drawn at random.
    sample_size
        About how many cells the permutations and resamples use.
    rng, n_threads, client
        The seed, the number of threads, and a Dask client.
    """
    sizes = {"n_tfs": n_tfs, "n_targets": n_targets, "min_cells": min_cells, "sample_size": sample_size}
    for name, size in sizes.items():
        if size is not None and not (isinstance(size, int | np.integer) and size >= _LEAST[name]):
            raise ValueError(f"{name} must be a whole number of at least {_LEAST[name]}, not {size!r}")
    workers, rng = Workers(n_threads, client), as_seed(rng)
    dataset = open_expression(
        data, layer, normalize, groupby=groupby, min_cells=1, max_cells_per_group=max_cells_per_group, rng=rng
    )
    left_out = dataset.left_out
    rna, states = _cells_in_states(dataset, order, min_cells, left_out)
    pools = candidate_pools(rna, tfs, targets, n_tfs, n_targets, left_out)
    # Each TF has a column of values and one of activity.
    n_columns = 2 * pools[0].n_wanted + pools[1].n_wanted + _GRAPH_COLUMNS
    require_dense(rna.shape[0], n_columns, "lower n_targets, or set max_cells_per_group")

    transform = root_counts if normalize else None
    rows = _draw_evenly(states, sample_size, np.random.default_rng(rng))
    with stage("SimiC: graph of cells" if impute else "SimiC: sample of cells"):
        judged = sample_cells(rna, transform, rng, workers)
        graphs = _graphs(rna, transform, judged, rows, rng, workers) if impute else _Graphs()
    with stage("SimiC: selection of genes"):
        tf_columns, target_columns = select_genes(
            rna.features, judged, pools, graphs.judged, workers, left_out
        )
        del judged
    with stage("SimiC: imputation" if impute else "SimiC: reading"):
        values = dense_values(rna, np.r_[tf_columns, target_columns], transform, workers)
        x, y = np.hsplit(values, [len(tf_columns)])
        sample = Sample(rows, states.codes[rows], x[rows], y[rows], graphs.coordinates)
        if graphs.whole is not None:
            graphs.whole.smooth(values, n_threads=workers.n_threads)
    options: dict[str, Any] = {"groupby": groupby, "layout": states.layout, "layer": layer}
    options |= {
        "normalize": normalize,
        "impute": impute,
        "max_cells_per_group": max_cells_per_group,
        "rng": rng,
    }
    return Prepared(
        x=x,
        y=y,
        tfs=rna.features[tf_columns].rename("tf"),
        targets=rna.features[target_columns].rename("target"),
        cells=rna.cells,
        obs=rna.obs,
        states=states,
        sample=sample,
        params=options | sizes,
        left_out=left_out,
    )


def as_seed(rng: Any) -> int:
    """A whole number, which the result can record. A generator, or None, is drawn from."""
    return int(rng if isinstance(rng, int | np.integer) else np.random.default_rng(rng).integers(2**31))


def _cells_in_states(
    dataset: Dataset, order: Any, min_cells: int, left_out: LeftOut
) -> tuple[Modality, States]:
    if dataset.rna.labels is None:
        raise ValueError("SimiC compares states: name the column that holds them with groupby= (--groupby)")
    states = resolve_states(dataset.rna.labels, order, min_cells, left_out)
    kept = states.codes >= 0
    return dataset.rna.select(None if kept.all() else kept), replace(states, codes=states.codes[kept])


class _Graphs(NamedTuple):
    """MAGIC's graph of all cells, and of those on which genes are judged; the tested cells' coordinates."""

    whole: Diffusion | None = None
    judged: Diffusion | None = None
    coordinates: np.ndarray | None = None


def _graphs(
    rna: Modality,
    transform: Transform,
    judged: sparse.csr_array,
    tested: np.ndarray,
    rng: int,
    workers: Workers,
) -> _Graphs:
    points = graph_coordinates(rna, transform, rng=rng, workers=workers, sample=judged)
    whole = part = diffusion(points, rng=rng, workers=workers)
    if judged.shape[0] < len(points):
        part = diffusion(points[sampled_rows(len(points), rng)], rng=rng, workers=workers)
    return _Graphs(whole, part, points[tested])


def _draw_evenly(states: States, size: int, rng: np.random.Generator) -> np.ndarray:
    """About ``size`` cells: all of the small states, and equally many of each large one."""
    groups = rows_by_state(states.codes, len(states.names))
    sizes = np.sort([len(rows) for rows in groups])
    shares = (size - (np.cumsum(sizes) - sizes)) // np.arange(len(sizes), 0, -1)
    cap = max(shares.max(), _SAMPLED_FROM_ANY_STATE)
    return np.sort(np.concatenate([rng.permutation(rows)[:cap] for rows in groups]))

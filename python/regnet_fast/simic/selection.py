"""The most variable genes, by the median absolute deviation (MAD) of their imputed values."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ..io import LeftOut, Modality, read_names
from ..pp.diffusion import Diffusion
from ..runtime import Workers

_MIN_DETECTED = 11
_PANEL_GENES = 64
_ROUNDING = 1e-5


class Pool(NamedTuple):
    """The columns that may fill a role, and how many are wanted."""

    role: str
    columns: np.ndarray
    n_wanted: int


def candidate_pools(
    rna: Modality, tfs: Any, targets: Any, n_tfs: int | None, n_targets: int | None, left_out: LeftOut
) -> tuple[Pool, Pool]:
    """The listed TFs; and the named targets, or else all other genes."""
    if tfs is None:
        from ..genome import default_tfs

        tf_columns = np.setdiff1d(rna.locate(default_tfs(), "TFs of JASPAR"), [-1])
    else:
        tf_columns = _columns(rna, read_names(tfs, "TF list"), "TFs", left_out)
    if targets is not None:
        target_columns, n_targets = (
            _columns(rna, read_names(targets, "target list"), "targets", left_out),
            None,
        )
    elif len(target_columns := np.setdiff1d(np.arange(rna.shape[1]), tf_columns)) == 0:
        raise ValueError(
            "Every gene is a TF, so none is a target: name the targets with targets= (--targets)"
        )
    return (
        Pool("TFs", tf_columns, min(n_tfs or len(tf_columns), len(tf_columns))),
        Pool("targets", target_columns, min(n_targets or len(target_columns), len(target_columns))),
    )


def _columns(rna: Modality, names: list[str], what: str, left_out: LeftOut) -> np.ndarray:
    columns = rna.locate(names, what)
    left_out.add(what, "not among the genes", [names[place] for place in np.flatnonzero(columns < 0)])
    return np.unique(columns[columns >= 0])


def select_genes(
    genes: pd.Index,
    sample: sparse.csr_array,
    pools: tuple[Pool, ...],
    smoother: Diffusion | None,
    workers: Workers,
    left_out: LeftOut,
) -> list[np.ndarray]:
    """Each pool's chosen columns, in order, judged on a sample of the cells and its own graph."""
    values = sample.tocsc()
    detected = np.diff(values.indptr) >= _MIN_DETECTED
    chosen = []
    for role, columns, n_wanted in pools:
        usable = columns[detected[columns]]
        best = most_variable(values, usable, n_wanted, smoother, workers)
        if len(best) == 0:
            raise ValueError(
                f"None of the {len(columns):,} {role} is detected in {_MIN_DETECTED} cells and varies: "
                "check the list, and the matrix or layer"
            )
        rare = genes[columns[~detected[columns]]]
        left_out.add(role, f"detected in fewer than {_MIN_DETECTED} of {sample.shape[0]:,} cells", rare)
        reason = f"not among the {n_wanted:,} most variable" if len(best) == n_wanted else "no variation"
        left_out.add(role, reason, genes[np.setdiff1d(usable, best)])
        chosen.append(np.sort(best))
    return chosen


def most_variable(
    values: sparse.csc_array,
    candidates: np.ndarray,
    n_wanted: int,
    smoother: Diffusion | None,
    workers: Workers,
) -> np.ndarray:
    """Up to ``n_wanted`` candidates with a MAD above zero, the largest first.

    The MAD of non-negative values is at most their mean, and an imputed mean is cheap. So genes
    are imputed in order of their means, until no later one can be among the wanted.
    """
    bound = _mad_bound(values, smoother)
    queue = candidates[np.argsort(-bound[candidates], kind="stable")]
    panels = (values[:, queue[start : start + _PANEL_GENES]] for start in range(0, len(queue), _PANEL_GENES))
    mads = np.empty(0)
    for panel_mads in workers.map(_mad, panels, smoother, label="selecting genes"):
        mads = np.r_[mads, panel_mads]
        if n_wanted <= len(mads) < len(queue) and np.sort(mads)[-n_wanted] > bound[queue[len(mads)]]:
            break
    best = np.lexsort((queue[: len(mads)], -mads))[:n_wanted]
    return queue[best[mads[best] > 0]]


def _mad_bound(values: sparse.csc_array, smoother: Diffusion | None) -> np.ndarray:
    n_cells, n_genes = values.shape
    if values.data.min(initial=0) < 0:
        return np.full(n_genes, np.inf)
    shares = np.full(n_cells, 1 / n_cells, np.float32) if smoother is None else smoother.shares()
    return 1.01 * (shares @ values)


def _mad(panel: sparse.csc_array, smoother: Diffusion | None) -> np.ndarray:
    values = panel.toarray("C")
    if smoother is not None:
        smoother.smooth(values)
    genes = np.ascontiguousarray(values.T)
    mean = genes.mean(axis=1, keepdims=True)
    deviations = np.abs(genes - mean)
    deviations.sort()  # faster than np.median's selection
    mad = (deviations[:, (genes.shape[1] - 1) // 2] + deviations[:, genes.shape[1] // 2]) / 2
    return np.where(mad > _ROUNDING * np.abs(mean[:, 0]), mad, 0)

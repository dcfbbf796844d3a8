"""SimiC from data to result."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from .. import kernels
from ..io import LeftOut
from ..runtime import Workers, log, stage
from .crossval import cross_validate, make_folds
from .dissimilarity import minmax_distance
from .evidence import rewiring_evidence, score_evidence
from .permutation import MIN_PERMUTATIONS
from .preparation import Prepared, as_seed, prepare
from .regression import Lasso, Regression, hold_out, regress
from .regulons import Scoring, score_cells
from .result import SimicResult
from .stability import edge_frequencies
from .tables import edge_table, selected_weights, state_labels, target_table, tie_table

_TEST_COLUMNS = ["null", "score_p_value", "score_fdr", "rewiring", "p_value", "fdr"]


def fit(
    data: Any,
    *,
    groupby: str | None = None,
    order: Any = None,
    tfs: Any = None,
    lambda1: float | Sequence[float] = 1e-2,
    lambda2: float | Sequence[float] = 1e-2,
    ridge: float = 0.0,
    center: bool = False,
    weight_share: float = 0.9,
    min_r2: float = 0.7,
    top_share: float = 1.0,
    top_targets: int | None = None,
    rank_by: str = "expression",
    n_permutations: int = 20,
    n_resamples: int = 0,
    rng: int = 0,
    n_threads: int | None = None,
    device: str = "cpu",
    client: Any = None,
    **options: Any,
) -> SimicResult:
    """Fit a network for each state, and find the TFs whose regulons differ (Peng et al. 2022).

    Parameters
    ----------
    data
        Counts, as an AnnData, a MuData or a path; or what :func:`prepare` returned.
    groupby, order, tfs, **options
        As for :func:`prepare`: ``targets``, ``n_tfs``, ``n_targets``, ``layer``, ``normalize``,
        ``impute``, ``min_cells``, ``max_cells_per_group`` and ``sample_size``.
    lambda1, lambda2
        The penalties on the weights' size, and on their differences between tied states. Give a
        list for either, such as ``GRID``, to choose by five-fold cross-validation.
    ridge
        A penalty on squared weights.
    center
        Leave each state's intercept unpenalised, so that no TF with a high mean stands in for it.
    weight_share
        Keep each target's fewest TFs that hold this share of its squared weights.
    min_r2
        Keep a target in the states where its held-out adjusted R2 is at least this.
    top_share, top_targets, rank_by
        Options of the activity score: count only this share of each cell's highest targets; count
        only each TF's strongest targets; rank targets by "expression", "weight" or "r2".
    n_permutations
        Refits to shuffled labels. 0 skips both tests; otherwise at least 19.
    n_resamples
        Refits to half of the cells, which give each edge a ``frequency``.
    rng, n_threads, device, client
        The seed, the number of threads, "cpu" or "cuda", and a Dask client.
    """
    scoring = Scoring(weight_share, min_r2, top_share, top_targets, rank_by)
    grid = np.ravel(lambda1).astype(float).tolist(), np.ravel(lambda2).astype(float).tolist()
    _check_options(grid, ridge, n_permutations, n_resamples)
    kernels.check_device(device)
    workers, rng = Workers(n_threads, client), as_seed(rng)
    # The values are on this machine, and sending them would cost more than the products on them.
    threads = Workers(n_threads)
    prepared = _prepared(data, {"groupby": groupby, "order": order, "tfs": tfs, **options}, rng, workers)
    x, y, states, left_out = prepared.x, prepared.y, prepared.rows, prepared.left_out.copy()
    split_seed, fold_seed, null_seed, rewiring_seed, resample_seed = np.random.SeedSequence(rng).spawn(5)
    lasso = Lasso(prepared.states.coupling, prepared.own_tf, grid[0][0], grid[1][0], ridge, center, device)
    split = hold_out(states, np.random.default_rng(split_seed))

    searched, converged = None, []
    if len(grid[0]) * len(grid[1]) > 1:
        with stage("SimiC: cross-validation"):
            folds = make_folds(split.training, np.random.default_rng(fold_seed))
            searched = cross_validate(x, y, folds, lasso, grid, workers)
        best = searched[searched["chosen"]].iloc[0]
        lasso = replace(lasso, lambda1=float(best["lambda1"]), lambda2=float(best["lambda2"]))
        converged.append(searched["converged"].all())
    with stage("SimiC: regression"):
        fitted = regress(x, y, split, lasso, threads)
        selected = selected_weights(fitted, scoring)
        kept = selected & (fitted.r2 >= min_r2)[:, None]
        _check_regulons(prepared, fitted, kept, min_r2, left_out)
        edges = edge_table(prepared, fitted, np.nonzero(kept))
    with stage("SimiC: activity"):
        regulons = scoring.regulons(fitted)
        if top_share * max(len(found.targets) for found in regulons) < 1:
            raise ValueError(f"top_share={top_share} is less than one target in every state: raise it")
        activity = score_cells(y, states, regulons, scoring, threads)
        scores = minmax_distance(activity, states)
    table = pd.DataFrame({"n_targets": kept.any(axis=0).sum(axis=1), "score": scores}, prepared.tfs)
    if n_permutations:
        with stage("SimiC: null of the scores"):
            null, exact = score_evidence(prepared, scores, lasso, scoring, n_permutations, null_seed, workers)
        with stage("SimiC: test of rewiring"):
            table = table.join([null, rewiring_evidence(prepared, n_permutations, rewiring_seed, workers)])
        converged.append(exact)
    if n_resamples:
        with stage("SimiC: resampling"):
            signs = np.sign(fitted.weights[:, :-1]).astype(np.int8) * kept
            seeds = resample_seed.spawn(n_resamples)
            edges["frequency"], exact = edge_frequencies(
                prepared.sample, signs, lasso, scoring, seeds, workers
            )
        converged.append(exact)
    if not all([fitted.converged, *converged]):
        log.warning("SimiC: some regressions did not reach their optimum; a larger lambda1 or ridge helps")

    settings: dict[str, Any] = {"lambda1": lasso.lambda1, "lambda2": lasso.lambda2, "ridge": ridge}
    settings |= {
        "center": center,
        "n_permutations": n_permutations,
        "n_resamples": n_resamples,
        "rng": rng,
        "device": device,
    }
    table = table.reindex(columns=["n_targets", "score", *_TEST_COLUMNS])
    return SimicResult(
        edges=edges,
        activity=pd.DataFrame(activity, prepared.cells.rename("cell"), prepared.tfs.rename(None), copy=False),
        dissimilarity=table.sort_values(["rewiring", "score"], ascending=False, kind="stable"),
        weights=edge_table(prepared, fitted, np.nonzero(fitted.weights[:, :-1])),
        targets=target_table(prepared, fitted, selected, min_r2),
        states=pd.Series(state_labels(prepared, prepared.states.codes), prepared.cells, name="state"),
        ties=tie_table(prepared),
        cross_validation=searched,
        converged=all([fitted.converged, *converged]),
        params={"prepare": prepared.params, **settings, **asdict(scoring)},
        left_out=left_out.frame(),
    )


def _prepared(data: Any, options: dict[str, Any], rng: int, workers: Workers) -> Prepared:
    if not isinstance(data, Prepared):
        return prepare(data, **options, rng=rng, n_threads=workers.n_threads, client=workers.client)
    if given := [name for name, value in options.items() if value is not None]:
        raise ValueError(f"The data are prepared already: pass {', '.join(given)} to prepare(), not to fit()")
    return data


def _check_options(
    grid: tuple[list[float], list[float]], ridge: float, n_permutations: int, n_resamples: int
) -> None:
    if not (grid[0] and all(0 < value < np.inf for value in grid[0])):
        raise ValueError(f"lambda1 must be a positive number or a list of them, not {grid[0]}")
    if not (grid[1] and all(0 <= value < np.inf for value in (*grid[1], ridge))):
        raise ValueError(f"lambda2 and ridge must be 0 or more, not {grid[1]} and {ridge}")
    if n_permutations != 0 and n_permutations < MIN_PERMUTATIONS:
        raise ValueError(
            f"With n_permutations={n_permutations} no TF alone could reach an FDR of 0.05: "
            f"use at least {MIN_PERMUTATIONS}, or 0 to skip the tests"
        )
    if n_resamples < 0:
        raise ValueError(f"n_resamples must be 0 or more, not {n_resamples}")


def _check_regulons(
    prepared: Prepared, fitted: Regression, kept: np.ndarray, min_r2: float, left_out: LeftOut
) -> None:
    passed, names = fitted.r2 >= min_r2, prepared.states.names
    has_edges = kept.any(axis=(1, 2))
    if not fitted.weights[:, :-1].any():
        raise ValueError("lambda1 sets every TF's weight to zero: lower it")
    if has_edges.sum() < 2:
        where = f"any state but {names[has_edges][0]!r}" if has_edges.any() else "any state"
        others = fitted.r2[~has_edges]
        if np.isnan(others).all():
            cause = "R2 is undefined, as the held-out fifth of the cells is no larger than the number of TFs"
            remedy = "Use larger states, or raise lambda1"
        else:
            cause = f"the best held-out adjusted R2 there is {np.nanmax(others):.2f}"
            remedy = "Lower min_r2 (--min-r2) or lambda1, or list more TFs"
            remedy += "" if prepared.params["impute"] else ", or let the values be imputed"
        raise ValueError(f"No target passes the R2 filter (min_r2={min_r2}) in {where}: {cause}. {remedy}")
    reason = f"no target reaches min_r2={min_r2}, so their cells have no activity"
    left_out.add("states", reason, names[~has_edges])
    left_out.add("targets", f"R2 below {min_r2} in every state", prepared.targets[~passed.any(axis=0)])

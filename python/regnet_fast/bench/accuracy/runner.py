"""Running every method on every problem."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ... import metrics
from ...runtime import blas_threads, log, thread_count
from . import baselines, methods, problems
from .inputs import Answers, Inputs
from .problems import Problem

Method = Callable[[Inputs, int, int], Answers]

METHODS: dict[str, Method] = {
    "cRegulon": methods.by_cregulon,
    "SimiC": methods.by_simic,
    "SMOGT": methods.by_smogt,
    "random": baselines.by_chance,
    "correlation": baselines.by_correlation,
    "boosted trees": baselines.by_trees,
    "priors": baselines.by_priors,
    "priors + correlation": baselines.by_priors_and_correlation,
}
_SEEDS = (2000, 2001, 2002)
_QUICK = {
    "n_cells": 900,
    "n_groups": 4,
    "n_tfs": 20,
    "n_genes": 60,
    "n_peaks": 400,
    "n_modules": 3,
    "depth": 3,
}
_SHARE_OF_CELLS = 0.8


def run(*, quick: bool = False, data: str | Path | None = None, n_threads: int | None = 1) -> pd.DataFrame:
    """Score each method and baseline on simulations, and on the real data sets if they are at hand.

    Parameters
    ----------
    quick
        One small simulation only.
    data
        The folder of real data; by default, the one that ``REGNET_FAST_DATA`` names.

    Returns
    -------
    A row for each ``data, task, method`` and simulation: ``metric, value, chance``; the ``seconds`` of the
    whole fit; and, where tested, its agreement with a refit from another seed (``seed_stability``) and with
    one on 80% of the cells from a third seed (``cell_stability``).
    """
    n_threads = thread_count(n_threads)
    rows: list[dict[str, Any]] = []
    for problem in _problems(quick, data or os.environ.get("REGNET_FAST_DATA")):
        log.info("Accuracy: %s", problem.name)
        for name, method in METHODS.items():
            if method is baselines.by_trees and "edges" not in problem.judges:
                continue
            with _quiet(), blas_threads(n_threads):
                rows += [
                    {"data": problem.name, "method": name, **row}
                    for row in _trial(problem, method, n_threads)
                ]
    return pd.DataFrame(rows)


def summary(rows: pd.DataFrame) -> pd.DataFrame:
    """The means of :func:`run`'s rows over simulations, with the ``spread`` (largest less smallest value)."""
    keys = ["data", "task", "metric"]
    rows = rows.iloc[np.argsort(rows.groupby(keys, sort=False).ngroup().to_numpy(), kind="stable")]
    grouped = rows.groupby([*keys, "method"], sort=False)
    means = grouped.mean()
    means.insert(1, "spread", grouped["value"].agg(np.ptp).where(grouped.size() > 1))
    return means


def _problems(quick: bool, folder: str | Path | None) -> Iterator[Problem]:
    if quick:
        yield problems.simulated(_SEEDS[0], test_stability=True, **_QUICK)
        return
    if folder and not (Path(folder) / "truth").is_dir():
        raise FileNotFoundError(f"{folder} is not the folder of real data: it has no truth/ in it.")
    first = problems.simulated(_SEEDS[0], test_stability=True)
    yield first
    yield from (problems.simulated(seed, test_stability=False) for seed in _SEEDS[1:])
    yield problems.without_priors(first)
    if folder:
        yield from problems.real(Path(folder))
    else:
        log.warning("The real data sets are left out: REGNET_FAST_DATA does not name their folder.")


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide each fit's notes on what it left out, which would run to hundreds of lines."""

    def speaks(record: logging.LogRecord) -> bool:
        return record.levelno > logging.INFO and not record.getMessage().startswith("Left out")

    log.addFilter(speaks)
    try:
        yield
    finally:
        log.removeFilter(speaks)


def _trial(problem: Problem, method: Method, n_threads: int) -> Iterator[dict[str, Any]]:
    # The trees fit each target alone, so they fit only the scored ones, and their time is scaled up.
    targets = problem.scored_targets if method is baselines.by_trees else problem.inputs.targets
    inputs = replace(problem.inputs, targets=targets)
    start = time.perf_counter()
    answers = method(inputs, 0, n_threads)
    seconds = (time.perf_counter() - start) * len(problem.inputs.targets) / len(targets)
    refits: dict[str, Answers] = {"seed_stability": {}, "cell_stability": {}}
    if answers and problem.test_stability:
        refits["seed_stability"] = method(inputs, 1, n_threads)
        refits["cell_stability"] = method(inputs.subsample(_SHARE_OF_CELLS, 0), 2, n_threads)
    for task, judge in problem.judges.items():
        if task in answers:
            metric, value, chance = judge(answers[task])
            stability = {
                name: agreement(task, answers[task], refit[task], problem.scored_targets) if refit else np.nan
                for name, refit in refits.items()
            }
            yield {
                "task": task,
                "metric": metric,
                "value": value,
                "chance": chance,
                "seconds": seconds,
                **stability,
            }


def agreement(task: str, first: Any, second: Any, targets: pd.Index) -> float:
    """The mean cosine of matched modules; otherwise the share of the best 5% (or 10) that stay the best."""
    if task == "modules":
        return float(metrics.match_modules(first, second)["cosine"].mean())
    if task == "edges":
        first = first[targets]
    ours, theirs = (
        np.nan_to_num(np.ravel(answer), nan=-np.inf) for answer in (first, second.reindex_like(first))
    )
    best = (ours >= np.sort(ours)[-min(max(10, len(ours) // 20), len(ours))]) & (ours > ours.min())
    return metrics.top_precision(theirs, best, int(best.sum())) if best.any() else np.nan

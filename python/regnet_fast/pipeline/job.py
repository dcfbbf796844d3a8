"""``rf.run``."""

import time
from collections.abc import Iterable
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from .. import __version__, io, kernels
from ..genome.sources import Sources
from ..runtime import Workers, log, stage
from . import fingerprint
from .folder import REPORT, Folder, locked
from .result import RunResult
from .stages import NEEDS_GENOME, STAGES, Job

_FILE_OPTIONS = ("tss", "binding", "genome", "motifs", "motif_tfs", "contacts", "interactions")
_SHARED = ("version", "rna", "groupby", "tfs", "max_cells_per_group", "rng", "device")


def run(
    data: Any,
    *,
    groupby: str,
    out: io.FilePath,
    tfs: Any = None,
    tss: io.Table | None = None,
    binding: Any = None,
    genome: io.FilePath | None = None,
    motifs: io.FilePath | None = None,
    motif_tfs: io.Table | None = None,
    check_build: bool = True,
    contacts: io.Table | None = None,
    interactions: io.Table | None = None,
    states: str | None = None,
    order: Any = None,
    min_r2: float = 0.7,
    n_modules: int | None = None,
    layer: str | None = None,
    normalize: bool = True,
    max_cells_per_group: int | None = None,
    skip: Iterable[str] = (),
    overwrite: bool = False,
    n_threads: int | None = None,
    device: str = "cpu",
    rng: int = 0,
    client: Any = None,
) -> RunResult:
    """Infer all that the input allows, and write tables, saved results and ``report.html`` to ``out``.

    Called again with the same input and options, it resumes after the last finished stage. If a stage
    fails, the others still run, and the error is raised once the report is written.

    Parameters
    ----------
    data, layer
        Anything that :func:`regnet_fast.io.gather` takes.
    groupby
        The column with each cell's type.
    tfs, tss, binding, contacts, interactions, min_r2, n_modules
        As in the three methods' ``fit``.
    genome, motifs
        A FASTA or 2bit genome to scan for motifs, by default JASPAR's, in place of ``binding``.
    motif_tfs, check_build
        As in ``genome.scan_motifs`` and ``genome.read_tss``.
    states, order
        The column whose states SimiC compares, by default ``groupby``, and their order.
    normalize
        False for RNA values that are already normalised. Only SimiC and the drivers can then run.
    skip
        Stages not to run, of "simic", "cregulon", "drivers" and "smogt".
    overwrite
        Start afresh, and replace the results in ``out``.
    """
    kernels.check_device(device)
    skip = {skip} if isinstance(skip, str) else set(skip)
    if not skip < set(STAGES):
        raise ValueError(f"skip must name some of {', '.join(STAGES)}, but not all")
    options = {
        "groupby": groupby,
        "tfs": None if tfs is None else io.read_names(tfs, "TF list"),
        "tss": tss,
        "binding": binding,
        "genome": genome,
        "motifs": motifs,
        "motif_tfs": motif_tfs,
        "check_build": check_build,
        "contacts": contacts,
        "interactions": interactions,
        "states": None if states == groupby else states,
        "order": order,
        "min_r2": min_r2,
        "n_modules": n_modules,
        "normalize": normalize,
        "max_cells_per_group": max_cells_per_group,
    }
    for name in _FILE_OPTIONS:
        if isinstance(options[name], str | PathLike) and (name, options[name]) != ("binding", "correlation"):
            options[name] = Path(options[name])
    compute = {"n_threads": n_threads, "device": device, "rng": rng, "client": client}
    out = Path(out)
    with stage("Checking the input"):
        job = _open(io.gather(data, layer=layer), options, compute)
        inputs = _fingerprints(job)
    with locked(out):
        return _run_stages(job, Folder(out, inputs, overwrite), skip)


def _open(data: io.Dataset, options: dict[str, Any], compute: dict[str, Any]) -> Job:
    """Check all that can be checked before the first stage."""
    cells = {
        "groupby": options["groupby"],
        "max_cells_per_group": options["max_cells_per_group"],
        "rng": compute["rng"],
    }
    rna = io.open_dataset(data, counts=options["normalize"], **cells)
    if options["tfs"]:
        rna.rna.locate(options["tfs"], "TFs")
    multiome = sources = None
    given = {name for name in _FILE_OPTIONS if options[name] is not None}
    if given and data.atac is None:
        log.warning("There is no ATAC data, so these are not used: %s", ", ".join(sorted(given)))
    elif given:
        if "tss" not in given or not given & {"binding", "genome"}:
            raise ValueError(NEEDS_GENOME)
        sources = Sources(**{field.name: options[field.name] for field in fields(Sources)})
        # cRegulon and SMOGT pool the same cells.
        multiome = replace(io.open_dataset(data, atac=True, **cells), memo={})
    elif data.atac is not None:
        log.warning("Only RNA is used: %s", NEEDS_GENOME)
    return Job(data, rna, multiome, sources, options, compute)


def _fingerprints(job: Job) -> dict[str, dict[str, Any]]:
    workers = Workers(job.compute["n_threads"], job.compute["client"])
    known = {
        name: fingerprint.of_option(value)
        for name, value in {**job.options, "rng": job.compute["rng"]}.items()
    }
    known |= {"version": __version__, "device": job.compute["device"]}
    known["rna"] = fingerprint.of_modality(job.rna.rna, workers)
    known["states"] = fingerprint.of_labels(job.by_state.rna)
    known["atac"] = job.multiome and job.multiome.atac and fingerprint.of_modality(job.multiome.atac, workers)
    return {name: {key: known[key] for key in (*_SHARED, *job.depends_on(name))} for name in STAGES}


def _run_stages(job: Job, folder: Folder, skip: set[str]) -> RunResult:
    from ..report import write_report

    result = RunResult(params=_described(job), left_out=(job.multiome or job.rna).left_out.frame())
    failures: dict[str, Exception] = {}
    for name in STAGES:
        if obstacle := "it was skipped on request" if name in skip else job.obstacle(name):
            log.warning("Not running %s: %s", name, obstacle)
            result.not_done[name] = obstacle
            continue
        try:
            job.results[name], result.seconds[name] = folder.finished(name) or _compute(job, folder, name)
        except (ValueError, MemoryError) as error:
            log.warning("%s failed: %s", name, error)
            result.not_done[name] = f"it failed: {error}"
            failures[name] = error
        setattr(result, name, job.results.get(name))
    if result.seconds:
        with stage("Writing the report"):
            write_report(result, folder.path / REPORT)
    if failures:
        name, cause = next(iter(failures.items()))
        raise (MemoryError if isinstance(cause, MemoryError) else ValueError)(
            f"{name} failed: {cause}"
        ) from cause
    return result


def _compute(job: Job, folder: Folder, name: str) -> tuple[io.Result, float]:
    start = time.perf_counter()
    with stage(name):
        result = job.runner(name)()
    seconds = time.perf_counter() - start
    with stage(f"Saving {name}"):
        folder.keep(name, result, seconds)
    return result, seconds


def _described(job: Job) -> dict[str, Any]:
    """The input and the options, briefly, for the report."""
    rna, atac = job.rna.rna, job.multiome and job.multiome.atac
    sizes = {
        "cells": rna.shape[0],
        "genes": rna.shape[1],
        "peaks": atac.shape[1] if atac else 0,
        "groups": len(rna.labels.categories),
    }
    return (
        sizes
        | {name: _brief(value) for name, value in job.options.items()}
        | {key: job.compute[key] for key in ("rng", "device")}
    )


def _brief(value: Any) -> Any:
    if isinstance(value, Path):
        return value.name  # a report is passed on, and should not show the user's folders
    if isinstance(value, list | tuple):
        return io.examples(value, 12)
    return value if value is None or isinstance(value, str | int | float) else type(value).__name__

"""The output folder survives kills, full disks and other runs."""

import resource
import shutil
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

import regnet_fast as rf
from regnet_fast.cli import main

DIE_AT_CALL = """
import os, pkgutil, signal, sys
from regnet_fast.cli import main
owner, name, left = pkgutil.resolve_name(sys.argv[1]), sys.argv[2], int(sys.argv[3])
original = getattr(owner, name)
def fatal(*args, **kwargs):
    global left
    left -= 1
    if not left:
        os.kill(os.getpid(), signal.SIGKILL)
    return original(*args, **kwargs)
setattr(owner, name, fatal)
main(sys.argv[4:])
"""
KILLS = [
    ("regnet_fast.simic", "fit", 1),  # before any result
    ("os", "fsync", 3),  # while tables are written
    ("regnet_fast.pipeline.folder:Folder", "_remove", 2),  # with the second stage written but not in place
    ("pathlib:Path", "replace", 17),  # while its files are moved into place
    ("regnet_fast.report.content", "tables", 1),  # in the report
]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_killed_five_times_it_gives_the_uninterrupted_result(files, finished, tables, tmp_path):
    command = [*files.command, "--out", str(tmp_path)]
    n_finished = []
    for kill in KILLS:
        process = subprocess.run(
            [sys.executable, "-c", DIE_AT_CALL, *map(str, kill), *command], capture_output=True
        )
        assert process.returncode == -signal.SIGKILL, process.stderr
        n_finished.append(len(list(tmp_path.glob("[a-z]*/result.regnet"))))
    assert n_finished == [0, 0, 1, 1, 4]
    assert main(command) == 0
    assert tables(tmp_path) == tables(finished)
    assert (tmp_path / "report.html").exists()


def test_finished_stages_are_not_computed_again(files, finished, monkeypatch):
    for method in (rf.simic, rf.cregulon, rf.smogt):
        monkeypatch.setattr(method, "fit", None)
    in_memory = rf.run(files.data, out=finished, **files.options)
    assert list(in_memory.finished()) == ["simic", "cregulon", "drivers", "smogt"]


def test_another_runs_results_are_kept(files, finished, tmp_path):
    before = snapshot(finished)
    changed = files.data.copy()
    changed["atac"].X.data[100] += 1
    (tmp_path / "tss.csv").write_text(files.options["tss"].read_text().replace(",+", ",-", 1))
    for data, options, name in [
        (changed, {}, "atac"),
        (files.path, {"n_modules": 2}, "n_modules"),
        (files.path, {"rng": 1}, "rng"),
        (files.path, {"tss": tmp_path / "tss.csv"}, "tss"),
    ]:
        with pytest.raises(ValueError, match=rf"another run \(changed: {name}\)"):
            rf.run(data, out=finished, **files.options | options)
    assert snapshot(finished) == before


def test_overwriting_removes_old_results_and_nothing_else(files, finished, tmp_path):
    out = shutil.copytree(finished, tmp_path / "out")
    (out / "cregulon" / "mine.tsv").write_text("notes")
    run = rf.run(
        files.data["rna"],
        groupby="state",
        tfs=files.options["tfs"],
        out=out,
        skip=["cregulon"],
        overwrite=True,
    )
    assert run.not_done == {"cregulon": "it was skipped on request", "smogt": "it needs ATAC data"}
    assert not (out / "smogt").exists()
    assert [path.name for path in (out / "cregulon").iterdir()] == ["mine.tsv"]


def test_a_full_disk_leaves_earlier_results_whole(files, finished, tmp_path):
    out = shutil.copytree(finished, tmp_path / "out")
    before = snapshot(out)
    process = subprocess.run(
        [sys.executable, "-m", "regnet_fast", *files.command, "--out", str(out), "--overwrite"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        capture_output=True,
        text=True,
    )
    assert process.returncode == 1
    assert process.stderr.splitlines()[-1].endswith(".tsv: File too large")
    assert "Traceback" not in process.stderr
    assert snapshot(out) == before


def test_folders_of_others_are_refused(files, tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(ValueError, match="another run is writing"):
        rf.run(files.path, out=tmp_path, **files.options)
    (tmp_path / "simic").mkdir()
    (tmp_path / "simic" / "edges.tsv").write_text("mine")
    with pytest.raises(ValueError, match="no run wrote"):
        rf.run(files.path, out=tmp_path, **files.options)


def test_a_failed_stage_spares_the_others_and_can_be_put_right(files, tmp_path):
    options = files.options | {"out": tmp_path, "skip": ["smogt"]}
    with pytest.raises(ValueError, match=r"simic failed.*absent"):
        rf.run(files.path, order=["absent", "NK/T"], **options)
    assert "No result from simic" in (tmp_path / "report.html").read_text("utf-8")
    assert list(rf.run(files.path, **options).finished()) == ["simic", "cregulon", "drivers"]


def test_a_stage_that_does_not_fit_in_memory_spares_the_others(files, tmp_path, monkeypatch):
    monkeypatch.setattr(rf.simic, "fit", lambda *_, **__: rf.runtime.require_memory(1e18, "it", "use less"))
    with pytest.raises(MemoryError, match=r"simic failed.*use less"):
        rf.run(files.path, out=tmp_path, skip=["smogt", "drivers"], **files.options)
    assert (tmp_path / "cregulon" / "result.regnet").exists() and (tmp_path / "report.html").exists()


def test_a_changed_bed_file_of_one_tf_is_noticed(files, tmp_path):
    sites = pd.read_csv(files.options["binding"])
    beds = {tf: str(tmp_path / f"{tf}.bed") for tf in sites["tf"].unique()}
    for tf, peaks in sites.groupby("tf")["peak"]:
        rf.genome.parse_peaks(peaks).to_csv(beds[tf], sep="\t", header=False, index=False)
    options = files.options | {
        "binding": beds,
        "out": tmp_path / "out",
        "skip": ["simic", "smogt", "drivers"],
    }
    assert (
        rf.run(files.path, order=np.array(files.labels), **options).cregulon.params["binding"] == "intervals"
    )
    shutil.copy(beds["TF01"], beds["TF02"])
    with pytest.raises(ValueError, match="changed: binding"):
        rf.run(files.path, **options)

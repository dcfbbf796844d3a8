"""A single-method command leaves one run in its folder, and removes nothing but its own files."""

import json
import shutil

import pytest

import regnet_fast as rf
from regnet_fast.cli import main
from regnet_fast.cli.output import replacing


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write(folder, text, *names, inputs=()):
    with replacing(folder, {folder / name for name in inputs}) as staging:
        staging.mkdir()
        for name in names:
            (staging / name).write_text(text)


@pytest.fixture
def fit(files):
    return lambda out, *more: main(["cregulon", "fit", *files.command[1:], "--out", str(out), *more])


def test_an_overwritten_folder_is_as_a_fresh_one(fit, tmp_path, capsys):
    used, fresh = tmp_path / "used", tmp_path / "fresh"
    assert fit(used, "--n-modules", "4", "--authors-layout", "--resamples", "2") == 0
    assert {"stability.tsv", "Results/cRegulon4_TFModule.txt"} <= contents(used).keys()
    assert fit(used) == 1
    (used / "mine.tsv").write_text("notes")
    assert fit(used, "--n-modules", "2", "--authors-layout", "--overwrite") == 0
    output = capsys.readouterr()
    assert "not from this run: mine.tsv\n" in output.err and output.out.endswith(f"TFs are in {used}\n")
    assert fit(fresh, "--n-modules", "2", "--authors-layout") == 0
    assert contents(used) == contents(fresh) | {"mine.tsv": b"notes"}
    assert fit(used, "--n-modules", "2", "--overwrite") == 0
    assert not (used / "Results").exists()


def test_a_command_spares_the_fit_that_it_builds_on(files, finished, tmp_path):
    out = shutil.copytree(finished / "cregulon", tmp_path / "out")
    before = contents(out)
    annot = ["cregulon", "annot", str(files.path), "--atlas", str(out / "membership.tsv")]
    assert main([*annot, "--out", str(out), "--overwrite"]) == 0
    assert contents(out).keys() > before.keys()


def test_run_does_not_resume_from_another_commands_result(files, finished, fit, tmp_path):
    out = shutil.copytree(finished, tmp_path / "out")
    assert fit(out / "cregulon", "--n-modules", "2", "--overwrite") == 0
    with pytest.raises(ValueError, match="'cregulon' that no run wrote"):
        rf.run(files.path, out=out, **files.options)


def test_edited_files_and_inputs_stay(tmp_path):
    write(tmp_path, "old", "result.regnet", "edited.tsv", "imputed.h5ad", "stale.tsv")
    (tmp_path / "edited.tsv").write_text("mine")
    write(tmp_path, "new", "result.regnet", inputs=["imputed.h5ad"])
    assert contents(tmp_path) == {"result.regnet": b"new", "edited.tsv": b"mine", "imputed.h5ad": b"old"}


def test_what_was_built_on_a_fit_goes_with_it(tmp_path):
    write(tmp_path, "fit", "result.regnet", "network.tsv")
    write(tmp_path, "first", "biostream.regnet", "field.tsv", inputs=["result.regnet"])
    write(tmp_path, "second", "biostream.regnet", inputs=["result.regnet"])
    assert contents(tmp_path) == {
        "result.regnet": b"fit",
        "network.tsv": b"fit",
        "biostream.regnet": b"second",
    }
    write(tmp_path, "refit", "result.regnet")
    assert contents(tmp_path) == {"result.regnet": b"refit"}


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        ("imputed.h5ad", {"result.regnet": b"old", "a.tsv": b"old"}),
        ("result.regnet", {"result.regnet": b"new"}),
    ],
)
def test_a_failure_leaves_the_latest_saved_result(tmp_path, saved, expected):
    write(tmp_path, "old", "result.regnet", "a.tsv")
    with pytest.raises(FileNotFoundError):
        write(tmp_path, "new", saved, "absent/folder")
    assert contents(tmp_path) == expected
    assert not list(tmp_path.glob(".unfinished*"))


def test_a_record_cannot_reach_beyond_its_folder(tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    write(out, "same", "a.tsv")
    (tmp_path / "a.tsv").write_text("same")
    (run,) = json.loads((out / ".regnet-fast.json").read_text())
    (out / ".regnet-fast.json").write_text(json.dumps([{"../a.tsv": run["a.tsv"]}]))
    write(out, "new", "b.tsv")
    assert (tmp_path / "a.tsv").exists()

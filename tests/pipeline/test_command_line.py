import json
import subprocess
import sys

import pytest

import regnet_fast as rf
from regnet_fast.cli import command, main


def loaded_after(code):
    script = f"{code}; import sys; print(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_imports_stay_light():
    assert not {"pandas", "anndata", "torch"} & loaded_after("import regnet_fast.kernels")
    assert not {"numpy", "pandas"} & loaded_after("from regnet_fast.cli import main; main(['--help'])")
    assert "anndata" not in loaded_after(
        "import regnet_fast as rf; rf.cregulon.fit, rf.simic.fit, rf.smogt.fit"
    )
    assert not {"torch", "dask.distributed", "distributed"} & loaded_after("import regnet_fast.pipeline")


@pytest.mark.parametrize("name", command.list_commands(None))
def test_help(name, capsys):
    assert main([name, "--help"]) == 0
    assert f"Usage: regnet-fast {name}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        (["--groupby", "absent"], 1, "no column 'absent'"),
        (["--binding", "absent.tsv"], 1, "absent.tsv: No such file"),
        (["--layer", "absent"], 1, "no layer 'absent'"),
        (["--threads", "0"], 2, "--threads"),
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # as Python does outside pytest
def test_errors_take_one_line(files, tmp_path, capsys, change, code, message):
    assert main([*files.command, *change, "--out", str(tmp_path / "out")]) == code
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Error: ")
    assert message in line
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(rf.kernels.info()["cuda"] == "available", reason="there is a GPU")
def test_cuda_is_refused_with_the_cause_that_info_gives(files, tmp_path, capsys):
    cause = rf.kernels.info()["cuda"]
    assert main(["info"]) == 0
    assert main([*files.command, "--device", "cuda", "--out", str(tmp_path)]) == 1
    output = capsys.readouterr()
    assert cause in output.out
    assert cause in output.err


def test_atac_without_a_source_of_binding(files, tmp_path, capsys):
    start = [
        "run",
        str(files.path),
        "--groupby",
        "cell_type",
        "--tfs",
        str(files.options["tfs"]),
        "--out",
        str(tmp_path),
    ]
    assert main([*start, "--tss", str(files.options["tss"])]) == 1
    assert "--binding correlation" in capsys.readouterr().err
    assert main(start) == 0
    assert "Only RNA is used" in capsys.readouterr().err
    assert sorted(path.parent.name for path in tmp_path.glob("*/result.regnet")) == [
        "cregulon",
        "drivers",
        "simic",
    ]


def test_separate_files_and_a_label_table(files, finished, tables, tmp_path):
    for name, part in files.data.mod.items():
        part = part[::-1].copy() if name == "atac" else part.copy()
        part.obs = part.obs[[]]
        part.write_h5ad(tmp_path / f"{name}.h5ad")
    files.data.obs[["cell_type"]].to_csv(tmp_path / "labels.csv", sep=";", encoding="utf-8-sig")
    inputs = [
        str(tmp_path / "rna.h5ad"),
        "--atac",
        str(tmp_path / "atac.h5ad"),
        "--labels",
        str(tmp_path / "labels.csv"),
    ]
    skip = ["--skip", "simic", "--skip", "smogt", "--out", str(tmp_path / "out")]
    assert main(["run", *inputs, *files.command[2:], *skip]) == 0
    ours, expected = (
        rf.load(folder / "cregulon" / "result.regnet") for folder in (tmp_path / "out", finished)
    )
    assert rf.metrics.match_modules(expected.membership, ours.membership)["cosine"].min() > 0.999


def test_demo_recovers_the_truth(tmp_path):
    from regnet_fast.pipeline.demo import demo

    recovery = demo(tmp_path)
    assert len(recovery) >= 5
    assert (recovery["value"] > recovery["chance"] + 0.15).all(), recovery


def test_quick_bench(capsys, tmp_path):
    assert main(["bench", "--quick", "--json", "--plot", str(tmp_path / "plot.png")]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert {row["kernel"] for row in rows} >= {"csi", "factorize", "fused_lasso", "random_walk"}
    assert all(row["agrees"] and row["seconds"] > 0 and row["baseline_seconds"] > 0 for row in rows)
    assert all(row.keys() >= {"size", "baseline", "peak_mb"} for row in rows)
    assert (tmp_path / "plot.png").stat().st_size > 0

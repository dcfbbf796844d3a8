"""What cRegulon and SMOGT both need is made once, and the options that say where it comes from."""

from dataclasses import replace
from importlib import import_module

import pandas as pd
import pytest

import regnet_fast as rf
from regnet_fast.cli import main


def spy(monkeypatch, module, name):
    owner, calls = import_module(f"regnet_fast.{module}"), []
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or original(*args))
    return calls


@pytest.mark.parametrize(("cap", "n_poolings"), [(None, 2), (40, 1)])
def test_a_run_shares_its_work_and_gives_each_methods_own_result(
    files, tmp_path, monkeypatch, cap, n_poolings
):
    if cap:  # both methods then ask for the same number of metacells, as they do from 24,000 cells on
        monkeypatch.setattr("regnet_fast.cregulon.profiles._FEWEST_METACELLS", 24)
    options, poolings = (
        files.options | {"max_cells_per_group": cap},
        spy(monkeypatch, "pp.metacells", "_pool"),
    )
    reads, embeddings = (
        spy(monkeypatch, "genome.resolve", "read_sites"),
        spy(monkeypatch, "pp.metacells", "_embed"),
    )
    run = rf.run(files.data, out=tmp_path, skip=["simic", "drivers"], **options)
    assert len(poolings) == n_poolings
    assert len(reads) == 1 and [call[0].name for call in embeddings] == ["RNA", "ATAC"]
    for method in ("cregulon", "smogt"):
        alone = getattr(rf, method).fit(files.data, **options).tables()
        for name, table in getattr(run, method).tables().items():
            pd.testing.assert_frame_equal(table, alone[name], check_exact=True)


def test_other_cells_or_labels_share_nothing(files):
    dataset = rf.io.open_dataset(files.data, groupby="cell_type", atac=True)
    dataset = replace(dataset, memo={})
    assert rf.io.open_dataset(dataset, groupby="cell_type", atac=True).memo is dataset.memo
    for change in ({"groupby": "state"}, {"max_cells_per_group": 20}, {"atac": False}):
        assert rf.io.open_dataset(dataset, **{"atac": True} | change).memo is None


@pytest.mark.parametrize("command", [["run"], ["cregulon", "fit"], ["smogt", "fit"]])
@pytest.mark.parametrize(("option", "message"), [("--genome", "not both"), ("--motif-tfs", "need --genome")])
def test_sources_that_do_not_go_together(files, tmp_path, capsys, command, option, message):
    assert main([*command, *files.command[1:], option, str(files.path), "--out", str(tmp_path)]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("command", [["run", "--skip", "simic", "--skip", "smogt"], ["cregulon", "fit"]])
def test_motif_tfs_and_no_check_build(tmp_path, monkeypatch, command):
    simulation = rf.datasets.simulate(n_cells=400, n_tfs=16, n_genes=100, n_peaks=400, n_modules=2)
    genome, motifs = simulation.write_genome(tmp_path)
    kept = rf.genome.read_motifs(motifs)[:9]
    table = pd.DataFrame({"motif": [m.name for m in kept], "tf": [m.tfs[0] for m in kept]})
    table.to_csv(tmp_path / "motif_tfs.csv", index=False)
    simulation.tss.to_csv(tmp_path / "tss.csv", index=False)
    simulation.data.write_h5mu(tmp_path / "data.h5mu")
    checks = spy(monkeypatch, "genome.links", "_check_build")
    flags = {"tss": "tss.csv", "genome": genome, "motifs": motifs, "motif-tfs": "motif_tfs.csv", "out": "out"}
    given = [text for name, path in flags.items() for text in (f"--{name}", str(tmp_path / path))]
    assert (
        main([*command, str(tmp_path / "data.h5mu"), "--groupby", "cell_type", *given, "--no-check-build"])
        == 0
    )
    result = rf.load(next((tmp_path / "out").rglob("membership.tsv")).with_name("result.regnet"))
    assert set(result.membership.index) <= set(table["tf"]) and not checks


def test_without_a_list_simic_takes_the_bindings_tfs(files, finished, tmp_path):
    run = rf.run(
        files.path, out=tmp_path, skip=["cregulon", "drivers", "smogt"], **files.options | {"tfs": None}
    )
    pd.testing.assert_frame_equal(run.simic.edges, rf.load(finished / "simic" / "result.regnet").edges)

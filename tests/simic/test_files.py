"""SimiCPipeline's inputs, and the command."""

import numpy as np
import pandas as pd
import pytest

import regnet_fast as rf
from regnet_fast.cli import main
from regnet_fast.cli.options import parse_order


@pytest.fixture(scope="module")
def files(prepared, tfs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipeline")
    frame, labels = prepared.to_anndata().to_df(), 1 - prepared.states.codes
    frame.to_csv(folder / "expression.csv")
    frame.assign(label=labels).to_csv(folder / "labelled.csv")
    (folder / "tfs.csv").write_text("\n".join(tfs))
    np.savetxt(folder / "plain.txt", labels, "%d")
    table = pd.DataFrame({"category": np.where(labels, "early", "late"), "label": labels}, frame.index)
    table.sample(frac=1, random_state=0).to_csv(folder / "named.csv")
    table.reset_index(drop=True).to_csv(folder / "numbered.csv")
    table.rename(index=lambda name: "x" + name).to_csv(folder / "others.csv")
    np.savetxt(folder / "short.txt", labels[1:], "%d")
    return folder


@pytest.mark.parametrize(
    ("matrix", "states", "order"),
    [
        ("expression.csv", "plain.txt", [0, 1]),
        ("expression.csv", "named.csv", ["late", "early"]),
        ("expression.csv", "numbered.csv", ["late", "early"]),
        ("labelled.csv", None, [0, 1]),
    ],
)
def test_each_layout_gives_the_same_cells(files, prepared, matrix, states, order):
    data = rf.simic.read_pipeline(files / matrix, states and files / states)
    read = rf.simic.prepare(data, groupby="state", tfs=files / "tfs.csv", normalize=False, impute=False)
    assert read.states.names.tolist() == order
    np.testing.assert_array_equal(read.states.codes, 1 - prepared.states.codes)
    np.testing.assert_array_equal(read.y, prepared.y)


def test_a_data_frame_stands_in_for_a_pickle(files):
    (files / "expression.pickle").write_bytes(b"\x80\x04N.")
    with pytest.raises(ValueError, match="read_pickle"):
        rf.simic.read_pipeline(files / "expression.pickle")
    data = rf.simic.read_pipeline(pd.read_csv(files / "labelled.csv", index_col=0))
    assert data.rna.obs["state"].tolist()[:2] == [1, 0]
    assert "label" not in data.rna.features


@pytest.mark.parametrize(
    ("states", "message"), [("short.txt", "899 states.*900"), ("others.csv", "No cell"), (None, "--states")]
)
def test_states_that_do_not_fit(files, states, message):
    with pytest.raises(ValueError, match=message):
        rf.simic.read_pipeline(files / "expression.csv", states and files / states)


def test_order_on_the_command_line():
    assert parse_order('a, "b,c",>5') == ["a", "b,c", ">5"]
    assert parse_order("a>b, a > c") == [("a", "b"), ("a", "c")]


def test_command_equals_the_library(counts, files, result, tmp_path):
    counts.write_h5ad(tmp_path / "counts.h5ad")
    genes = counts.var_names
    pd.DataFrame({"gene": genes, "chrom": "chr1", "tss": 9000 * np.arange(1, 127), "strand": "+"}).to_csv(
        tmp_path / "tss.csv", index=False
    )
    (tmp_path / "chip.bed").write_text(
        "".join(f"chr1\t{9000 * i - 90}\t{9000 * i}\tTF1\n" for i in range(1, 60))
    )
    arguments = [tmp_path / "counts.h5ad", "--groupby", "state", "--tfs", files / "tfs.csv", "--n-tfs", "all"]
    arguments += ["--clusters", "batch", "--chip", tmp_path / "chip.bed", "--tss", tmp_path / "tss.csv"]
    assert main(["simic", *map(str, arguments), "--save-imputed", "--out", str(tmp_path / "out")]) == 0
    pd.testing.assert_frame_equal(rf.load(tmp_path / "out/result.regnet").dissimilarity, result.dissimilarity)
    for name in ("dissimilarity", "cluster_dissimilarity", "chip_enrichment", "activity_summary"):
        assert "TF1" in pd.read_table(tmp_path / f"out/{name}.tsv")["tf"].tolist()
    assert rf.read(tmp_path / "out/imputed.h5ad").shape == counts.shape


def test_command_on_the_pipelines_files(files, tmp_path, capsys):
    arguments = [files / "expression.csv", "--states", files / "named.csv", "--tfs", files / "tfs.csv"]
    arguments = ["simic", *map(str, arguments), "--out", str(tmp_path), "--n-targets", "10", "--no-impute"]
    assert main(arguments) == 1
    assert "--no-normalize" in capsys.readouterr().err
    assert (
        main([*arguments, "--no-normalize", "--cross-validate", "--lambda2", "0.1", "--permutations", "0"])
        == 0
    )
    assert pd.read_table(tmp_path / "cross_validation.tsv")["lambda1"].tolist() == list(rf.simic.GRID)

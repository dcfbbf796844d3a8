"""The command line, and the files of the authors' program."""

import numpy as np
import pandas as pd
import pytest

import regnet_fast as rf
from regnet_fast.cli import main


def cregulon(*arguments):
    return main(["cregulon", *map(str, arguments)])


def read(path, **options):
    return pd.read_csv(path, sep="\t", **options)


def test_the_authors_matrices_and_labels_to_their_results(simulation, result, tmp_path):
    rna, atac = simulation.data["rna"].to_df(), simulation.data["atac"].to_df()
    rna.astype(int).T.to_csv(tmp_path / "rna.txt", sep="\t")
    atac.astype(int).rename(columns=lambda peak: peak.replace(":", "_").replace("-", "_")).T.to_csv(
        tmp_path / "atac.txt", sep="\t"
    )
    simulation.data.obs["cell_type"].to_csv(tmp_path / "labels.txt", sep="\t", header=False)
    simulation.tss.to_csv(tmp_path / "tss.csv", index=False)
    simulation.binding.to_csv(tmp_path / "binding.csv", index=False)
    options = {
        "atac": "atac.txt",
        "labels": "labels.txt",
        "tss": "tss.csv",
        "binding": "binding.csv",
        "out": "out",
    }
    files = [f"--{name}={tmp_path / file}" for name, file in options.items()]
    assert (
        cregulon("fit", tmp_path / "rna.txt", "--transpose", "--groupby=cluster", "--authors-layout", *files)
        == 0
    )

    folder = tmp_path / "out" / "Results"
    x = read(folder / "X.txt", index_col="TF")
    np.testing.assert_allclose(x, result.membership, atol=1e-6)
    np.testing.assert_allclose(read(folder / "A.txt", index_col="CellType"), result.association, atol=1e-6)
    members = read(folder / "XN.txt", index_col="TF")[x > 0.05]
    np.testing.assert_allclose([members.mean(), members.std(ddof=0) - 1], 0, atol=1e-4)
    assert read(folder / "cRegulon1_TFModule.txt", header=None).shape == (
        (result.pairs["module"] == "M1").sum(),
        4,
    )
    edges = result.subnetworks.query("group == 'Type1' and module == 'M1'")
    written = read(folder / "Annotation" / "Type1_M1_subnetwork.txt", names=["tf", "gene", "score", "res"])
    assert written["score"].sum() == pytest.approx(edges["weight"].sum(), rel=1e-5)
    assert written["res"].str.split(";").explode().str.fullmatch(r"chr\d+_\d+_\d+").sum() == len(edges)


def test_a_genome_is_scanned_and_the_modules_annotate_rna(simulation, tmp_path):
    simulation.data.write(tmp_path / "data.h5mu")
    simulation.tss.to_csv(tmp_path / "tss.csv", index=False)
    fasta, motifs = simulation.write_genome(tmp_path)
    (tmp_path / "sets.gmt").write_text("\t".join(["some", "", *simulation.tfs[:9]]))
    genome = "--genome", fasta, "--motifs", motifs, "--tss", tmp_path / "tss.csv"
    extras = "--n-modules=4", "--resamples=1", "--gene-sets", tmp_path / "sets.gmt"
    assert (
        cregulon(
            "fit", tmp_path / "data.h5mu", "--groupby=cell_type", *genome, *extras, "--out", tmp_path / "a"
        )
        == 0
    )
    assert rf.load(tmp_path / "a" / "result.regnet").params["binding"] == "motifs"
    assert len(read(tmp_path / "a" / "stability.tsv")) == 4
    assert set(read(tmp_path / "a" / "enrichment.tsv")["set"]) == {"some"}
    atlas = tmp_path / "a" / "membership.tsv"
    assert cregulon("annot", tmp_path / "data.h5mu", "--atlas", atlas, "--out", tmp_path / "b") == 0
    assert read(tmp_path / "b" / "cell_scores.tsv", index_col="cell").shape == (1200, 4)


def test_the_authors_networks_and_pseudobulks(planted, planted_result, tmp_path, capsys):
    (tmp_path / "PseudoBulk").mkdir()
    for group, network in planted.networks.items():
        folder = tmp_path / "Networks" / f"RA_{group}"
        folder.mkdir(parents=True)
        np.savetxt(folder / "TFTG_regulationScore.txt", network, fmt="%.9g", delimiter="\t")
        (folder / "TFName.txt").write_text("\n".join(network.index))
        (folder / "TGName.txt").write_text("\n".join(network.columns))
        top = network.stack().nlargest(160).rename_axis(["TF", "TG"]).reset_index(name="Score")
        top.assign(FDR=0.01, REs=["", "chr1_1_2;chr1_5_6"] * 80).to_csv(
            folder / f"RA_{group}_network.txt", sep="\t", index=False
        )
        planted.expression.loc[group].to_csv(
            tmp_path / "PseudoBulk" / f"RA_{group}_PS_RNA.txt", sep="\t", header=False
        )
    expression = "--expression", tmp_path / "PseudoBulk"
    assert cregulon("networks", tmp_path / "Networks", *expression, "--out", tmp_path / "out") == 0
    result = rf.load(tmp_path / "out" / "result.regnet")
    np.testing.assert_allclose(result.membership, planted_result.membership, atol=1e-3)
    assert result.network["cre"].value_counts().to_dict() == {"chr1_1_2": 400, "chr1_5_6": 400}

    (folder / "TFName.txt").write_text("one")
    assert cregulon("networks", tmp_path / "Networks", *expression, "--out", tmp_path / "broken") == 1
    assert "has shape (40, 400)" in capsys.readouterr().err

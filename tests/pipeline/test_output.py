"""Saved results, annotations and exports, as other programs see them."""

import dataclasses
import json
import zipfile

import anndata
import igraph
import mudata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regnet_fast as rf
from regnet_fast.cli import main

METHODS = ["simic", "cregulon", "smogt"]


def assert_same(ours, theirs):
    if dataclasses.is_dataclass(ours):
        assert type(ours) is type(theirs)
        for field in dataclasses.fields(ours):
            assert_same(getattr(ours, field.name), getattr(theirs, field.name))
    elif isinstance(ours, pd.DataFrame):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    elif isinstance(ours, pd.Series):
        pd.testing.assert_series_equal(ours, theirs, check_exact=True)
    elif sparse.issparse(ours):
        assert (ours != theirs).nnz == 0
    elif isinstance(ours, pd.Index):
        pd.testing.assert_index_equal(ours, theirs)
    else:
        np.testing.assert_equal(ours, theirs)


def test_fresh_results_are_saved_whole(files, tmp_path):
    fits = [
        rf.cregulon.fit(files.data, **files.options),
        rf.simic.fit(files.data, groupby="cell_type", tfs=files.options["tfs"]),
    ]
    run = rf.pipeline.RunResult(cregulon=fits[0], simic=fits[1], params={"order": [("a", "b")], "path": None})
    run.save(tmp_path / "run.regnet")
    loaded = rf.load(tmp_path / "run.regnet")
    assert_same(loaded, run)
    assert sorted(loaded.cregulon.association.index) == sorted(files.labels)


def test_newer_and_damaged_files_are_refused(finished, tmp_path):
    with zipfile.ZipFile(tmp_path / "new", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format": "regnet-fast result", "version": 99}))
    with pytest.raises(ValueError, match="format version 99"):
        rf.load(tmp_path / "new")
    (tmp_path / "cut").write_bytes((finished / "simic" / "result.regnet").read_bytes()[:5000])
    with pytest.raises(ValueError, match="damaged"):
        rf.load(tmp_path / "cut")


def test_annotated_objects_still_write(files, result, tmp_path):
    both, rna = files.data.copy(), files.data["rna"][::-1].copy()
    for data in (both, rna):
        result.annotate(data)
    both.write_h5mu(tmp_path / "a.h5mu")
    both.write_zarr(tmp_path / "both.zarr")
    rna.write_h5ad(tmp_path / "a.h5ad")
    rna.write_zarr(tmp_path / "rna.zarr")
    assert len(list(tmp_path.iterdir())) == 4
    for back in [
        mudata.read_h5mu(tmp_path / "a.h5mu"),
        mudata.read_zarr(tmp_path / "both.zarr"),
        anndata.read_h5ad(tmp_path / "a.h5ad"),
        anndata.read_zarr(tmp_path / "rna.zarr"),
    ]:
        assert sorted(back.uns["cregulon"]["association"]["group"]) == sorted(files.labels)
        np.testing.assert_array_equal(back.obsm["simic_activity"], result.simic.activity.loc[back.obs_names])
    membership = result.cregulon.membership
    np.testing.assert_array_equal(rna.varm["cregulon_membership"].loc[membership.index], membership)


def test_labels_stay_text_in_tables_and_steer_no_path(files, finished):
    groups = pd.read_csv(finished / "cregulon" / "association.tsv", sep="\t")["group"]
    assert sorted(groups) == sorted(label.replace("=", "'=") for label in files.labels)
    assert [path.name for path in finished.parent.iterdir()] == ["out"]
    assert not any(
        "\t=" in text or "\n=" in text for text in (p.read_text("utf-8") for p in finished.rglob("*.tsv"))
    )


@pytest.mark.parametrize("method", METHODS)
def test_decoupler_runs_on_an_export(files, finished, tmp_path, method):
    import decoupler

    assert (
        main(
            ["export", str(finished / method / "result.regnet"), str(tmp_path / "n.tsv"), "--to", "decoupler"]
        )
        == 0
    )
    adata = files.data["rna"].copy()
    adata.X = adata.X.log1p()
    decoupler.mt.ulm(adata, pd.read_csv(tmp_path / "n.tsv", sep="\t"), tmin=3)
    assert adata.obsm["score_ulm"].shape[1] >= 5
    assert np.isfinite(adata.obsm["score_ulm"].to_numpy()).all()


def test_exports_of_a_known_network(tmp_path):
    network = pd.DataFrame(
        [
            ("A", "x<&", 1.0, "chr1:1-2", "g1"),
            ("A", "x<&", 2.0, "chrUn_1_5_9", "g1"),
            ("A", "x<&", 2.5, "chr1:1-2", "g2"),
            ("A", "B", -4.0, "chr1:1-2", "g2"),
        ],
        columns=["source", "target", "weight", "cre", "group"],
    )
    assert rf.io.to_decoupler(network).to_numpy().tolist() == [["A", "B", -4.0], ["A", "x<&", 3.0]]
    assert rf.io.to_greta(network, group="g1").to_dict("list") == {
        "source": ["A", "A"],
        "cre": ["chrUn_1-5-9", "chr1-1-2"],
        "target": ["x<&", "x<&"],
        "score": [2.0, 1.0],
    }
    rf.io.write_gmt(network, tmp_path / "n.gmt")
    assert (tmp_path / "n.gmt").read_text() == "A\ttargets of A\tB\tx<&\n"
    rf.io.write_graphml(network, tmp_path / "n.graphml")
    graph = igraph.Graph.Read_GraphML(str(tmp_path / "n.graphml"))
    assert [(e.source_vertex["name"], e["weight"]) for e in graph.es] == [("A", -4.0), ("A", 3.0)]
    assert graph.vs["kind"] == ["TF", "gene", "gene"]
    with pytest.raises(ValueError, match="no group 'g3'; it has: g1, g2"):
        rf.io.to_decoupler(network, group="g3")


@pytest.mark.parametrize("method", ["cregulon", "smogt"])
def test_bedpe_export(files, finished, tmp_path, method):
    saved = str(finished / method / "result.regnet")
    assert (
        main(
            ["export", saved, str(tmp_path / "n.bedpe"), "--to", "bedpe", "--tss", str(files.options["tss"])]
        )
        == 0
    )
    links = pd.read_csv(tmp_path / "n.bedpe", sep="\t", header=None, comment="#")
    assert (links[0] == links[3]).all()
    assert (links[1] < links[2]).all()

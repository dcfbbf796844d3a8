import anndata
import pytest

import regnet_fast as rf


def test_kang_interferon_response(real_data):
    data = anndata.read_h5ad(real_data / "rna/kang_pbmc_ifnb.h5ad")
    result = rf.simic.fit(data, groupby="condition", tfs=data.var_names[data.var["is_tf"]], n_permutations=0)
    edges = set(zip(result.edges["source"], result.edges["target"], strict=True))
    assert {(tf, gene) for tf in ("IRF7", "STAT1") for gene in ("ISG15", "MX1", "IFIT1", "IFIT3")} <= edges
    assert result.targets["r2"].median() >= 0.8
    assert 3 <= result.targets["n_tfs"].median() <= 7
    assert result.converged


def test_chu_time_course_of_tfs(real_data):
    data = anndata.read_h5ad(real_data / "rna/chu_hesc_endoderm_100tf.h5ad")
    options = {"groupby": "time", "tfs": data.var_names, "targets": data.var_names, "n_permutations": 0}
    with pytest.raises(ValueError, match="normalize=False"):
        rf.simic.fit(data, **options)
    result = rf.simic.fit(data, normalize=False, **options)
    assert [int(time) for time in result.ties["other"]] == [12, 24, 36, 72, 96]
    assert not (result.weights["source"] == result.weights["target"]).any()
    assert result.edges["state"].nunique() == 6


def test_paul_lineage_tree(real_data):
    data = anndata.read_h5ad(real_data / "rna/paul15_240genes.h5ad")
    tree = [("Multipotent progenitors", child) for child in ("Erythrocyte", "Megakaryocytes", "GMP")]
    tree += [("GMP", child) for child in ("Basophils", "Monocytes", "Neutrophils")]
    tfs = data.var_names[data.var["is_tf"]]
    result = rf.simic.fit(data, groupby="cell_type", order=tree, tfs=tfs, n_permutations=0)
    assert list(zip(result.ties["state"], result.ties["other"], strict=True)) == tree
    assert result.edges["state"].nunique() == 7
    assert result.converged

"""Readers, against scanpy's and against files made here."""

import tarfile

import h5py
import numpy as np
import pytest
from scipy import io, sparse

import regnet_fast as rf


def flat(data):
    parts = list(data.mod.values()) if hasattr(data, "mod") else [data]
    return sparse.hstack([part.X for part in parts]), [name for part in parts for name in part.var_names]


@pytest.mark.parametrize(
    "name",
    [
        "10x_v2/filtered_gene_bc_matrices_h5.h5",
        "10x_v2/hg19_chr21",
        "10x_v3/filtered_feature_bc_matrix.h5",
        "10x_v3/filtered_feature_bc_matrix",
        "10x_arc/10k_pbmc_ATACv2_f_bc_ex.h5",
        "10x_arc/pbmc_granulocyte_ff_bc_ex.h5",
        "10x_arc/pbmc3k_50cells_mtx",
        "10x_arc/pbmc_granulocyte_sorted_3k_ff_bc_ex_matrix.tar.gz",
    ],
)
def test_cell_ranger_agrees_with_scanpy(real_data, name, tmp_path):
    import scanpy

    path = unpacked = real_data / "formats" / name
    if name.endswith(".tar.gz"):
        with tarfile.open(path) as archive:
            archive.extractall(tmp_path, filter="data")
        unpacked = next(tmp_path.rglob("matrix.mtx.gz")).parent
    theirs = (scanpy.read_10x_mtx if unpacked.is_dir() else scanpy.read_10x_h5)(unpacked, gex_only=False)
    theirs.var_names_make_unique()
    ours = rf.read(path)
    matrix, features = flat(ours)
    assert (matrix != theirs.X).nnz == 0
    assert features == list(theirs.var_names)
    assert list(ours.obs_names) == list(theirs.obs_names)


def test_loom(real_data):
    path = real_data / "formats" / "mouseBrain_toy.loom"
    adata = rf.read(path)
    with h5py.File(path) as file:
        np.testing.assert_array_equal(adata.X.toarray(), file["matrix"][...].T)
    assert (adata.obs_names[0], adata.var_names[0]) == ("1772066100_D04", "Arhgap18")
    np.testing.assert_array_equal(adata.obs["nUMI"], adata.X.sum(axis=1).A1)


def test_atac_folder_with_a_prefix(atac, tmp_path):
    io.mmwrite(tmp_path / "GSM1_matrix.mtx", atac.X.T)
    (tmp_path / "GSM1_barcodes.tsv").write_text("\n".join(atac.obs_names))
    with pytest.raises(ValueError, match=r"GSM1_peaks\.bed"):
        rf.read(tmp_path)
    (tmp_path / "GSM1_peaks.bed").write_text("\n".join(atac.var_names.str.replace("[:-]", "\t", regex=True)))
    assert rf.read(tmp_path).to_df().equals(atac.to_df().astype(np.float32))


def test_files_that_are_not_read(tmp_path, rna):
    (tmp_path / "a.pickle").write_bytes(b"\x80\x04N.")
    with pytest.raises(ValueError, match="never loaded"):
        rf.read(tmp_path / "a.pickle")
    rna.write_h5ad(tmp_path / "a.h5ad")
    (tmp_path / "a.h5ad").write_bytes((tmp_path / "a.h5ad").read_bytes()[:3000])
    with pytest.raises(ValueError, match="cut short"):
        rf.read(tmp_path / "a.h5ad")
    with pytest.raises(FileNotFoundError):
        rf.read(tmp_path / "absent.h5ad")

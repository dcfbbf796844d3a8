"""Every way to hold a matrix gives the same values."""

import pickle

import anndata
import dask.array
import h5py
import numpy as np
import pytest
from anndata import AnnData
from mudata import MuData
from scipy import sparse

import regnet_fast as rf
from regnet_fast.io import open_dataset

pytestmark = pytest.mark.usefixtures("tiny_blocks")


def like(adata, matrix):
    return AnnData(matrix, obs=adata.obs, var=adata.var)


def saved(adata, path):
    adata.write_zarr(path) if path.suffix == ".zarr" else adata.write_h5ad(path, compression="gzip")
    return path


def with_split_entries(matrix):
    halves = matrix.copy()
    halves.data = halves.data // 2
    rest = matrix.copy()
    rest.data = rest.data - halves.data
    both = sparse.hstack([halves, rest], format="csr")
    return sparse.csr_matrix((both.data, both.indices % matrix.shape[1], both.indptr), shape=matrix.shape)


FORMS = {
    "csc": lambda a, tmp: like(a, a.X.tocsc()),
    "dense": lambda a, tmp: like(a, a.X.toarray()),
    "float64": lambda a, tmp: like(a, a.X.astype(np.float64)),
    "int64": lambda a, tmp: like(a, a.X.astype(np.int64)),
    "uint8": lambda a, tmp: like(a, a.X.toarray().astype(np.uint8)),
    "split entries": lambda a, tmp: like(a, with_split_entries(a.X)),
    "view": lambda a, tmp: a[::-1, ::-1].copy()[np.arange(90)[::-1], ::-1],
    "h5ad": lambda a, tmp: saved(a, tmp / "a.h5ad"),
    "dense h5ad": lambda a, tmp: saved(like(a, a.X.toarray()), tmp / "a.h5ad"),
    "csc h5ad": lambda a, tmp: saved(like(a, a.X.tocsc()), tmp / "a.h5ad"),
    "zarr": lambda a, tmp: saved(a, tmp / "a.zarr"),
    "dense zarr": lambda a, tmp: saved(like(a, a.X.toarray()), tmp / "a.zarr"),
    "lazy": lambda a, tmp: rf.read(saved(a, tmp / "a.h5ad"), lazy=True),
    "lazy view": lambda a, tmp: rf.read(saved(a[::-1].copy(), tmp / "a.h5ad"), lazy=True)[::-1],
    "backed": lambda a, tmp: anndata.read_h5ad(saved(a, tmp / "a.h5ad"), backed="r"),
    "backed view": lambda a, tmp: anndata.read_h5ad(saved(a, tmp / "a.h5ad"), backed="r")[:90],
    "dask": lambda a, tmp: like(a, dask.array.from_array(a.X.toarray(), chunks=(20, 10))),
    "sparse dask": lambda a, tmp: like(a, dask.array.from_array(a.X, chunks=(20, -1), asarray=False)),
    "two files": lambda a, tmp: [
        saved(a[:40].copy(), tmp / "a.h5ad"),
        saved(a[40:, ::-1].copy(), tmp / "b.zarr"),
    ],
}


@pytest.mark.parametrize("form", FORMS)
def test_same_values_from_every_form(form, rna, tmp_path):
    data, expected = FORMS[form](rna, tmp_path), rna.X.toarray()
    modality = open_dataset(data, groupby="kind").rna
    assert len(modality.blocks()) > 2
    whole = modality.to_csr()
    assert whole.dtype == np.float32
    assert whole.nnz == np.count_nonzero(expected)
    np.testing.assert_array_equal(whole.toarray(), expected)
    assert list(modality.labels) == list(rna.obs["kind"])

    rng = np.random.default_rng(2)
    cells, genes = rng.integers(90, size=50), rng.permutation(37)[:9]
    for block in modality.select(cells, genes).blocks():
        sent = pickle.loads(pickle.dumps(block))
        np.testing.assert_array_equal(sent.load().toarray(), expected[cells[block.rows]][:, genes])

    sums = rf.pp.pseudobulk(data, groupby="kind")
    by_pandas = rna.to_df().groupby(rna.obs["kind"].astype(str)).sum()
    np.testing.assert_array_equal(sums.X, by_pandas.loc[sums.obs_names])


def test_booleans_are_counts(atac, rna):
    atac.obs = rna.obs
    expected = rf.pp.pseudobulk(like(atac, (atac.X > 0).astype(np.int32)), groupby="kind").X
    np.testing.assert_array_equal(rf.pp.pseudobulk(like(atac, atac.X > 0), groupby="kind").X, expected)


def test_sums_are_exact_beyond_float32(rna):
    rna.X = sparse.csr_matrix(np.full(rna.shape, 2**24 + 1, dtype=np.int32))
    sums = rf.pp.pseudobulk(rna, groupby="kind")
    np.testing.assert_array_equal(sums.X[:, 0], sums.obs["n_cells"] * (2**24 + 1))


def test_loading_leaves_the_users_matrix_alone(rna):
    before = rna.X.copy()
    for block in open_dataset(rna).rna.blocks():
        block.load().data[:] = 7
    assert (before != rna.X).nnz == 0


@pytest.mark.parametrize("suffix", [".h5mu", ".zarr"])
@pytest.mark.parametrize("lazy", [False, True])
def test_mudata_files(rna, atac, tmp_path, suffix, lazy):
    data = MuData({"rna": rna, "atac": atac})
    data.obs["batch"] = ["a", "b"] * 45
    (data.write_zarr if suffix == ".zarr" else data.write_h5mu)(tmp_path / f"a{suffix}")
    opened = open_dataset(rf.read(tmp_path / f"a{suffix}", lazy=lazy), groupby="batch", atac=True)
    assert opened.paired
    assert list(opened.atac.labels) == ["a", "b"] * 45
    np.testing.assert_array_equal(opened.atac.to_csr().toarray(), atac.X.toarray())


@pytest.mark.parametrize(
    ("name", "value"), [("indices", 37), ("indices", -1), ("indptr", 10**6), ("indptr", 0)]
)
def test_broken_structure_is_refused(rna, tmp_path, name, value):
    rna.write_h5ad(tmp_path / "a.h5ad")
    with h5py.File(tmp_path / "a.h5ad", "r+") as file:
        file["X"][name][80] = value
    getattr(rna.X, name)[80] = value
    for data in (rna, tmp_path / "a.h5ad"):
        with pytest.raises(ValueError, match="broken"):
            rf.pp.pseudobulk(data, groupby="kind")


@pytest.mark.parametrize("value", [np.nan, np.inf, -1, 0.5])
def test_a_bad_value_is_named_with_its_place(rna, value):
    rna.X = rna.X.toarray()
    rna.X[77, 5] = value
    with pytest.raises(ValueError, match=f"cell {rna.obs_names[77]}, feature Gene5"):
        rf.pp.pseudobulk(rna, groupby="kind")


def test_log_values_point_to_the_layer_with_counts(rna):
    rna.layers["scaled"], rna.layers["umi"] = rna.X * 0.3, rna.X.copy()
    rna.X = rna.X.log1p()
    with pytest.raises(rf.io.NotCountsError, match="layer='umi'"):
        open_dataset(rna)
    assert open_dataset(rna, layer="umi").rna.holds_counts
    assert not open_dataset(rna, counts=False).rna.holds_counts

"""Cell Ranger's RNA, ATAC and ARC output."""

import tarfile
import tempfile
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse
from scipy.io import mmread

from .names import examples, made_unique

_MODALITIES = {"Gene Expression": "rna", "Peaks": "atac"}


def read_h5(file: h5py.File) -> Any:
    """Version 3 and later have one group, ``matrix``; version 2 has one for each genome."""
    groups = [
        node
        for node in file.values()
        if isinstance(node, h5py.Group) and "barcodes" in node and "indptr" in node
    ]
    if len(groups) != 1:
        found = (
            f"several genomes ({examples(file)}): save one as h5ad"
            if groups
            else "no h5ad, h5mu, loom or Cell Ranger matrix"
        )
        raise ValueError(f"{file.filename} holds {found}")
    group = groups[0]
    if "features" in group:
        keys = {"gene_ids": "features/id", "name": "features/name", "feature_types": "features/feature_type"}
    else:
        keys = {"gene_ids": "genes", "name": "gene_names"}
    features = pd.DataFrame({column: group[key].asstr()[...] for column, key in keys.items()})
    n_features, n_cells = group["shape"][...].tolist()
    matrix = sparse.csr_matrix(
        tuple(group[key][...] for key in ("data", "indices", "indptr")), shape=(n_cells, n_features)
    )
    matrix.check_format(full_check=True)
    return _assemble(matrix, group["barcodes"].asstr()[...], features)


def read_folder(folder: Path) -> Any:
    """A folder with one matrix, or Cell Ranger's ``outs``, whose filtered matrix is read."""
    for pattern in ("*matrix.mtx*", "filtered*.h5", "filtered*/**/matrix.mtx*"):
        found = sorted(
            path for path in folder.glob(pattern) if "_tf_" not in path.name and not path.name.startswith(".")
        )
        if len(found) > 1:
            raise ValueError(f"{folder} holds several matrices ({examples(found)}): name one")
        if found and found[0].suffix == ".h5":
            with h5py.File(found[0], "r") as file:
                return read_h5(file)
        if found:
            return read_mtx(found[0])
    raise ValueError(f"{folder} is neither a Zarr store nor a Cell Ranger folder: it has no matrix.mtx")


def read_tar(path: Path) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        try:
            with tarfile.open(path) as archive:
                archive.extractall(folder, filter="data")
        except (tarfile.TarError, EOFError) as error:
            raise ValueError(f"{path} cannot be unpacked: {error}") from error
        matrices = list(Path(folder).rglob("*matrix.mtx*"))
        if len(matrices) != 1:
            raise ValueError(f"{path} holds {len(matrices)} matrix.mtx files, not one")
        return read_mtx(matrices[0])


def read_mtx(path: Path) -> Any:
    """A features x cells matrix, with the lists of names that lie beside it and share its prefix."""
    barcodes = _beside(path, "barcodes.tsv")[0].to_numpy()
    table = _beside(path, "features.tsv", "genes.tsv", "peaks.bed")
    if table.shape[1] >= 3 and table[1].str.isdigit().all() and table[2].str.isdigit().all():
        features = pd.DataFrame(
            {"name": table[0] + ":" + table[1] + "-" + table[2], "feature_types": "Peaks"}
        )
    else:
        features = table.iloc[:, :3].set_axis(["gene_ids", "name", "feature_types"][: table.shape[1]], axis=1)
        features = features if "name" in features else features.rename(columns={"gene_ids": "name"})
    matrix = mmread(path, spmatrix=True).T
    if matrix.shape != (len(barcodes), len(features)):
        hint = (
            ": it is transposed, and features must be its rows"
            if matrix.shape == (len(features), len(barcodes))
            else ""
        )
        raise ValueError(
            f"{path} is {matrix.shape[1]} x {matrix.shape[0]}, but {len(features)} features and "
            f"{len(barcodes)} barcodes are listed beside it{hint}"
        )
    return _assemble(sparse.csr_matrix(matrix), barcodes, features)


def _beside(matrix: Path, *names: str) -> pd.DataFrame:
    prefix = matrix.name.rpartition("matrix.mtx")[0]
    for name in names:
        for path in (matrix.with_name(prefix + name + ".gz"), matrix.with_name(prefix + name)):
            if path.exists():
                return pd.read_csv(
                    path, sep="\t", header=None, dtype=str, na_filter=False, encoding="utf-8-sig"
                )
    raise ValueError(f"{matrix} needs {' or '.join(prefix + name for name in names)} beside it")


def _assemble(matrix: sparse.csr_matrix, barcodes: np.ndarray, features: pd.DataFrame) -> Any:
    var = features.drop(columns="name").set_axis(made_unique(pd.Index(features["name"].to_numpy())))
    matrix.sort_indices()
    whole = AnnData(matrix.astype(np.float32), obs=pd.DataFrame(index=pd.Index(barcodes)), var=var)
    types = var["feature_types"] if "feature_types" in var else pd.Series([], dtype=str)
    if not set(_MODALITIES) <= set(types):
        return whole
    import mudata

    return mudata.MuData(
        {_MODALITIES.get(kind, kind): whole[:, (types == kind).to_numpy()].copy() for kind in types.unique()}
    )

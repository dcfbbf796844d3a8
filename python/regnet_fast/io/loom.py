"""Loom files: a dense genes x cells matrix in HDF5, with attributes for each axis."""

import h5py
import pandas as pd
from anndata import AnnData
from scipy import sparse

from ..runtime import settings

_CELL_NAMES = ("CellID", "obs_names", "cell_id", "barcode")
_GENE_NAMES = ("Gene", "var_names", "gene_name", "Accession")


def read_loom(file: h5py.File) -> AnnData:
    layers = {name: _cells_by_genes(matrix) for name, matrix in file.get("layers", {}).items()}
    obs, var = _attributes(file["col_attrs"], _CELL_NAMES), _attributes(file["row_attrs"], _GENE_NAMES)
    return AnnData(_cells_by_genes(file["matrix"]), obs=obs, var=var, layers=layers)


def _cells_by_genes(matrix: h5py.Dataset) -> sparse.csr_matrix:
    n_genes, n_cells = matrix.shape
    step = max(1, settings.block_bytes // (n_genes * matrix.dtype.itemsize))
    pieces = [sparse.csr_matrix(matrix[:, start : start + step].T) for start in range(0, n_cells, step)]
    return sparse.vstack(pieces, format="csr")


def _attributes(group: h5py.Group, name_keys: tuple[str, ...]) -> pd.DataFrame:
    columns = {
        key: values.asstr("utf-8")[...] if h5py.check_string_dtype(values.dtype) else values[...]
        for key, values in group.items()
        if values.ndim == 1 and values.dtype.names is None
    }
    key = next((key for key in name_keys if key in columns), None)
    if key is None:
        raise ValueError(
            f"{group.file.filename} has none of the attributes {', '.join(name_keys)} in {group.name}"
        )
    return pd.DataFrame(columns, index=pd.Index(columns.pop(key)).astype(str))

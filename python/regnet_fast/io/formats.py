"""Reading a single-cell file or folder of any supported kind."""

import errno
import os
import warnings
from pathlib import Path
from typing import Any

import anndata
import h5py
from anndata.io import read_elem, sparse_dataset

from ..runtime import require_memory
from . import cell_ranger
from .csv_matrix import read_csv_matrix
from .loom import read_loom
from .text import FilePath

_TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".tab"}
_PICKLE = (
    "pickles can run code, so they are never loaded: "
    "if you trust it, pass AnnData(pandas.read_pickle(path)), or save that DataFrame as CSV"
)
_REFUSED = {
    ".pickle": _PICKLE,
    ".pkl": _PICKLE,
    ".rds": "save the Seurat object as h5ad or in Cell Ranger's layout, and its labels as a table",
    ".xlsx": "save the sheet as 'CSV UTF-8'",
}
_SMALL_ELEMENTS = ("obs", "var", "uns", "obsm", "varm")


def read(path: FilePath, lazy: bool = False, *, transpose: bool = False) -> Any:
    """Read h5ad, h5mu, Zarr, loom, Cell Ranger output (h5, mtx folder or tar) or a CSV or TSV matrix.

    Parameters
    ----------
    lazy
        Leave the matrices of h5ad, h5mu and Zarr on disk, for the methods to stream. Neighbour
        graphs and ``raw`` are then not read.
    transpose
        Whether the file has features as rows and cells as columns.

    Returns
    -------
    An AnnData, or a MuData with "rna" and "atac".
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    with warnings.catch_warnings():
        # The gate has its own rule for repeated names, and mudata's notice concerns only its own callers.
        warnings.filterwarnings("ignore", message=".*(names are not unique|will not pull obs/var columns)")
        data = _read(path, lazy and not transpose)
        if transpose and hasattr(data, "mod"):
            raise ValueError(f"{path} has several modalities, which are never stored transposed")
        return data.T if transpose else data


def _read(path: Path, lazy: bool) -> Any:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir():
        if (path / "zarr.json").exists() or (path / ".zgroup").exists():
            import zarr

            return _read_scverse(zarr.open_group(path, mode="r"), path, lazy)
        return cell_ranger.read_folder(path)
    if suffix == ".mtx":
        return cell_ranger.read_mtx(path)
    if suffix in (".tar", ".tgz"):
        return cell_ranger.read_tar(path)
    if suffix in _TEXT_SUFFIXES:
        return read_csv_matrix(path)
    if not h5py.is_hdf5(path):
        kinds = "it is not h5ad, h5mu, Zarr, loom, Cell Ranger output, CSV or TSV, or it is damaged"
        raise ValueError(f"{path} cannot be read: {_REFUSED.get(suffix, kinds)}")
    try:
        file = h5py.File(path, "r")
    except OSError as error:
        raise ValueError(f"{path} cannot be opened; it may be cut short or in use: {error}") from error
    if lazy and "obs" in file:
        return _read_scverse(file, path, lazy)  # the matrices keep the file open
    with file:
        if "obs" in file:
            return _read_scverse(file, path, lazy)
        return read_loom(file) if "row_attrs" in file else cell_ranger.read_h5(file)


def _read_scverse(root: Any, path: Path, lazy: bool) -> Any:
    if "obs" not in root:
        raise ValueError(f"{path} holds neither an AnnData nor a MuData")
    in_hdf5 = isinstance(root, h5py.File)
    # Before anndata 0.7, obs was one array, which only anndata's own reader understands.
    lazy = lazy and hasattr(root["obs"], "keys")
    if not lazy:
        require_memory(_stored_bytes(root), f"loading {path}", "read it with lazy=True")
    if "mod" not in root:
        if lazy:
            return _lazy_anndata(root)
        return anndata.read_h5ad(path) if in_hdf5 else anndata.read_zarr(path)
    import mudata

    if not lazy:
        return mudata.read_h5mu(path) if in_hdf5 else mudata.read_zarr(path)
    order = root["mod"].attrs.get("mod-order", list(root["mod"]))
    data = mudata.MuData({str(name): _lazy_anndata(root["mod"][name]) for name in order})
    shared = read_elem(root["obs"])
    aligned = shared if shared.index.equals(data.obs_names) else shared.reindex(data.obs_names)
    data.obs = aligned
    return data


def _lazy_anndata(group: Any) -> anndata.AnnData:
    def on_disk(node: Any) -> Any:
        return node if hasattr(node, "shape") else sparse_dataset(node)

    return anndata.AnnData(
        X=on_disk(group["X"]) if "X" in group else None,
        layers={name: on_disk(group["layers"][name]) for name in group.get("layers", ())},
        **{name: read_elem(group[name]) for name in _SMALL_ELEMENTS if name in group},
    )


def _stored_bytes(node: Any) -> int:
    if hasattr(node, "shape"):
        return int((node.size or 0) * node.dtype.itemsize)
    return sum(_stored_bytes(node[name]) for name in node if name != "uns")

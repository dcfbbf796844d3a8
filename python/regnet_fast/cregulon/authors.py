"""The folders of the authors' program: its Networks and PseudoBulk are read, and its Results written."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ..io import FilePath, LeftOut, open_text, read_table, respell_peaks, safe_name, write_table
from ..runtime import require_memory
from .given import from_matrices
from .networks import Networks, require_groups
from .result import CRegulonResult

_SCORES = "TFTG_regulationScore.txt"
_PSEUDOBULK = "_PS_RNA.txt"
_MEMBER = 0.05


def read_networks_folder(folder: FilePath, left_out: LeftOut) -> Networks:
    """Each subfolder with a score matrix is a group. CREs are read if every group has its triplets."""
    places = sorted(path.parent for path in Path(folder).glob(f"*/{_SCORES}"))
    if not places:
        raise ValueError(f"{folder} is not a Networks folder: none of its subfolders holds {_SCORES}.")
    require_groups([place.name for place in places])
    names = {place: (_lines(place / "TFName.txt"), _lines(place / "TGName.txt")) for place in places}
    need = sum(8 * len(tfs) * len(genes) for tfs, genes in names.values())
    require_memory(need, f"Reading {len(places)} networks", "use fewer groups")
    matrices = {place.name: _matrix(place / _SCORES, *names[place]) for place in places}
    files = {place.name: place / f"{place.name}_network.txt" for place in places}
    complete = all(file.exists() for file in files.values())
    triplets = {group: _triplets(file) for group, file in files.items()} if complete else None
    return from_matrices(matrices, triplets, left_out)


def is_pseudobulk_folder(source: object) -> bool:
    return isinstance(source, str | PathLike) and any(Path(source).glob(f"*{_PSEUDOBULK}"))


def read_pseudobulk_folder(folder: FilePath) -> pd.DataFrame:
    """Group x gene expression."""
    groups = {}
    for file in sorted(Path(folder).glob(f"*{_PSEUDOBULK}")):
        table = read_table(file, {"gene": str, "cpm": float}, headerless=["gene", "cpm"], what="pseudobulk")
        groups[file.name.removesuffix(_PSEUDOBULK)] = table.groupby("gene", sort=False)["cpm"].sum()
    return pd.DataFrame(groups).fillna(0).T


def _lines(path: Path) -> list[str]:
    with open_text(path) as stream:
        return [line.strip() for line in stream if line.strip()]


def _matrix(path: Path, tfs: list[str], genes: list[str]) -> pd.DataFrame:
    scores = np.loadtxt(path, np.float32, ndmin=2)
    if scores.shape != (len(tfs), len(genes)):
        raise ValueError(f"{path} has shape {scores.shape}, not {(len(tfs), len(genes))}.")
    return pd.DataFrame(np.where(np.isnan(scores), 0, scores), tfs, genes, copy=False)


def _triplets(path: Path) -> pd.DataFrame:
    aliases = {"source": ["TF"], "target": ["TG"], "cre": ["REs"]}
    table = read_table(
        path, {"source": str, "target": str}, optional={"cre": str}, aliases=aliases, what="network"
    )
    if "cre" not in table:
        raise ValueError(f"{path} has no column REs.")
    table = table.assign(cre=table["cre"].str.split(";")).explode("cre")
    return table[table["cre"] != ""]


def write_results_folder(result: CRegulonResult, folder: FilePath) -> None:
    """Write ``X.txt``, ``XN.txt``, ``A.txt``, each module's pairs and ``Annotation/``, as the authors do."""

    def write(table: pd.DataFrame, name: str, header: bool = True) -> None:
        write_table(table, Path(folder) / name, index=header, header=header, for_spreadsheet=False)

    membership = result.membership.rename_axis("TF")
    members = membership.where(membership > _MEMBER)
    spread = members.std(ddof=0)
    write(membership, "X.txt")
    write((membership - members.mean().fillna(0)) / spread.where(spread > 0, 1), "XN.txt")
    write(result.association.rename_axis("CellType"), "A.txt")
    for number, module in enumerate(membership.columns, 1):
        pairs = result.pairs[result.pairs["module"] == module].drop(columns="module")
        write(pairs, f"cRegulon{number}_TFModule.txt", header=False)
    for (group, module), edges in _by_pair(result.subnetworks).groupby(level=[0, 1], observed=True):
        name = f"Annotation/{safe_name(group)}_{module}_subnetwork.txt"
        write(edges.droplevel([0, 1]).reset_index(), name, header=False)


def _by_pair(edges: pd.DataFrame) -> pd.DataFrame:
    """Each pair's score, and its REs spelled ``chr_start_end`` and joined by semicolons."""
    cres = respell_peaks(edges["cre"], "_") + ";" if "cre" in edges else ""
    pairs = edges.assign(cre=cres).groupby(["group", "module", "source", "target"], observed=True, sort=False)
    table = pairs[["weight", "cre"]].sum()
    return table.assign(cre=[names[:-1] for names in table["cre"].tolist()])

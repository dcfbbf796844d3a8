"""Transcription start sites, from a GTF or GFF3 file or a table."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ..io import LeftOut, Modality, Table, examples, find_names, open_text, read_table
from .bed import INTERVAL_ALIASES

_ALIASES = {
    "gene": ["gene_name", "symbol", "gene_symbol", "name"],
    "chrom": [*INTERVAL_ALIASES["chrom"], "chromosome/scaffold name", "chromosome_name"],
    "tss": ["transcription_start_site", "transcription start site (tss)", "position", "pos"],
    "gene_id": ["ensembl_id", "ensembl_gene_id", "gene stable id"],
}
_STRANDS = {"+": "+", "1": "+", "+1": "+", "-": "-", "-1": "-", ".": ".", "*": ".", "0": ".", "": "."}
_GENE_FEATURES = ("gene", "ncRNA_gene", "pseudogene")
_FEATURE = re.compile(r"[^\t]*\t[^\t]*\t(gene|ncRNA_gene|pseudogene|transcript)\t")
_ATTRIBUTE = re.compile(r'(?:^|;)\s*(gene_name|gene_symbol|gene_id|gene|Name|ID)[ =]"?([^";\n]+)')


def read_tss(source: Table, *, check_build: bool = True) -> pd.DataFrame:
    """Read a GTF or GFF3 file, or a table with ``gene, chrom, tss, strand`` and an optional ``gene_id``.

    A gene may have several rows. A GTF gives one for each gene, or for each transcript if it lists no genes.

    Parameters
    ----------
    check_build
        With False, the fits that get the returned table do not test whether its genome build is the peaks'.

    Returns
    -------
    ``gene, chrom, tss`` (0-based), ``strand``, and ``gene_id`` where it is known.
    """
    if not isinstance(source, pd.DataFrame) and {".gtf", ".gff", ".gff3"} & set(
        Path(str(source).lower()).suffixes
    ):
        tss = _read_gtf(Path(source))
    else:
        columns = {"gene": str, "chrom": str, "tss": int}
        optional = {"strand": str, "gene_id": str}
        tss = read_table(source, columns=columns, optional=optional, aliases=_ALIASES, what="TSS table")
    if (tss["tss"] < 0).any():
        raise ValueError(
            f"The TSS table has negative positions, as for {examples(tss['gene'][tss['tss'] < 0])}."
        )
    tss = tss.assign(strand=_strands(tss)).drop_duplicates(ignore_index=True)
    tss.attrs["check_build"] = check_build and getattr(source, "attrs", {}).get("check_build", True)
    return tss


def _strands(tss: pd.DataFrame) -> pd.Series | str:
    if "strand" not in tss:
        return "."
    strand = tss["strand"].map(_STRANDS)
    if strand.isna().any():
        raise ValueError(
            f"A strand must be +, - or '.', but the TSS table has {examples(tss['strand'][strand.isna()])}."
        )
    return strand


def _read_gtf(path: Path) -> pd.DataFrame:
    genes, transcripts = [], []
    with open_text(path) as file:
        for number, line in enumerate(file, start=1):
            if (feature := _FEATURE.match(line)) and line[0] != "#":
                if feature[1] in _GENE_FEATURES:
                    genes.append(_start_of(line, f"{path}, line {number}"))
                elif not genes:
                    transcripts.append((line, f"{path}, line {number}"))
    rows = genes or [_start_of(*transcript) for transcript in transcripts]
    if not rows:
        raise ValueError(f"{path} has no tab-separated gene or transcript line: is it a GTF or GFF3 file?")
    return pd.DataFrame(rows, columns=["gene", "chrom", "tss", "strand", "gene_id"])


def _start_of(line: str, place: str) -> tuple[str, str, int, str, str]:
    try:
        chrom, _, _, start, end, _, strand, _, text = line.split("\t", 8)
        found = dict(_ATTRIBUTE.findall(text))
        gene_id = found.get("gene_id") or found["ID"]
        name = next(
            (found[key] for key in ("gene_name", "gene_symbol", "gene", "Name") if key in found), gene_id
        )
        return name, chrom, int(end if strand == "-" else start) - 1, strand, gene_id
    except (ValueError, KeyError):
        raise ValueError(
            f"{place}: expected nine fields, with whole coordinates and a gene_id or ID."
        ) from None


def starts_of_genes(tss: pd.DataFrame, genes: pd.Index | Modality, left_out: LeftOut) -> pd.DataFrame:
    """The rows of ``tss`` for these symbols or ids, with ``gene`` as an ascending position among them."""
    other_names = genes.other_names if isinstance(genes, Modality) else pd.DataFrame()
    wanted = genes.features if isinstance(genes, Modality) else pd.Index(genes)
    names = pd.concat([tss[column] for column in ("gene", "gene_id") if column in tss])
    codes, known = pd.factorize(names[names != ""])
    found = find_names(wanted, known)
    for _, spellings in other_names.items():
        found = np.where(found >= 0, found, find_names(spellings, known))
    if (found < 0).all():
        raise ValueError(
            f"None of the genes ({examples(wanted)}) is in the TSS table ({examples(known)}): "
            "use one species, and symbols or Ensembl ids in both."
        )
    left_out.add("genes", "not in the TSS table", wanted[found < 0])
    rows = pd.DataFrame({"code": codes, "row": names.index[names != ""]}).drop_duplicates()
    pairs = pd.DataFrame({"code": found, "gene": np.arange(len(wanted))}).merge(rows, on="code")
    return tss.loc[pairs["row"]].reset_index(drop=True).assign(gene=pairs["gene"])


def around(tss: pd.DataFrame, before: int | np.ndarray, after: int | np.ndarray) -> pd.DataFrame:
    """Intervals that hold each TSS and this many bases on its left and right."""
    return pd.DataFrame({"chrom": tss["chrom"], "start": tss["tss"] - before, "end": tss["tss"] + after + 1})

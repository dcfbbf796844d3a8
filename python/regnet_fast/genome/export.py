"""Links of regulatory elements as BEDPE, which genome browsers draw as arcs."""

from typing import Any

import pandas as pd

from ..io import FilePath, LeftOut, Table, examples, read_table, try_parse_peaks, write_table
from .intervals import match_contigs
from .tss import around, read_tss, starts_of_genes

_ALIASES = {"cre": ["peak", "peak1", "source"], "target": ["gene", "peak2"], "weight": ["score"]}


def write_bedpe(links: Any, path: FilePath, *, tss: Table | None = None, group: object = None) -> None:
    """Write each link of an element to another element or to a gene's nearest TSS.

    Parameters
    ----------
    links
        A result with a ``network``, or a table with ``cre`` (or ``source``), ``target`` and ``weight``.
        Rows that start at no element, such as TF-TF edges, are not links. A link's score sums its rows.
    tss
        What :func:`read_tss` reads. Without it, only links between elements are written.
    group
        The group to export. By default a link has its largest score in any group.
    """
    table, left_out = _scored_links(getattr(links, "network", links), group), LeftOut()
    first, second = (try_parse_peaks(table[end]).reset_index(drop=True) for end in ("cre", "target"))
    to_gene = (first["end"] > 0) & (second["end"] == 0)
    second["strand"] = "."
    if tss is None:
        left_out.add("links to genes", "tss was not given", int(to_gene.sum()))
    elif to_gene.any():
        starts = _nearest_starts(first[to_gene], table["target"][to_gene], read_tss(tss), left_out)
        second.loc[starts.index] = starts
    name = (table["cre"] + "|" + table["target"]).str.replace(r"\s", "_", regex=True)
    columns = [
        first,
        second[list(first)],
        name,
        table["weight"],
        pd.Series(".", table.index),
        second["strand"],
    ]
    rows = pd.concat(columns, axis=1)[(first["end"] > 0) & (second["end"] > 0)]
    if rows.empty:
        raise ValueError("There is no link to write: links start at a peak, and those to genes need tss.")
    write_table(rows, path, header=False, for_spreadsheet=False)


def _scored_links(source: Table, group: object) -> pd.DataFrame:
    columns, optional = {"cre": str, "target": str}, {"weight": float, "group": str}
    table = read_table(source, columns, optional=optional, aliases=_ALIASES, what="link table")
    table = table.assign(weight=table.get("weight", 1.0), group=table.get("group", ""))
    if group is not None:
        if str(group) not in (groups := table["group"].unique()):
            raise ValueError(
                f"The links have no group '{group}'; they have: {examples(groups, 12) or 'none'}"
            )
        table = table[table["group"] == str(group)]
    sums = table.groupby(["cre", "target", "group"], sort=False)["weight"].sum()
    return sums.groupby(["cre", "target"], sort=False).max().reset_index()


def _nearest_starts(
    elements: pd.DataFrame, targets: pd.Series, tss: pd.DataFrame, left_out: LeftOut
) -> pd.DataFrame:
    """For each link, its gene's nearest TSS on the element's contig, spelled as the element's is."""
    gene, genes = pd.factorize(targets)
    contig, contigs = pd.factorize(elements["chrom"])
    starts = starts_of_genes(tss, genes, left_out)
    starts["contig"] = match_contigs(starts.pop("chrom"), contigs)
    pairs = elements.assign(gene=gene, contig=contig).reset_index().merge(starts, on=["gene", "contig"])
    distance = (2 * pairs["tss"] - pairs["start"] - pairs["end"]).abs()
    nearest = pairs.loc[distance.groupby(pairs["index"]).idxmin()].set_index("index")
    left_out.add("links to genes", "no TSS on the element's contig", len(elements) - len(nearest))
    return around(nearest, 0, 0).assign(strand=nearest["strand"])

"""``regnet-fast cregulon``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options

if TYPE_CHECKING:
    from ..cregulon import CRegulonResult

_PRIORS = ("openness", "expression", "coexpression", "links", "controls")

_module_options = options.combine(
    click.option("--n-modules", "n_modules", type=click.IntRange(1), metavar="N", help="Default: chosen."),
    click.option("--max-modules", type=click.IntRange(2), default=40, metavar="N", help="The most to try."),
    click.option("--max-iter", type=click.IntRange(1), default=2000, metavar="N", help="The most steps."),
    click.option("--target-p", default=0.05, metavar="P", help="Up to which a gene joins a sub-network."),
    click.option(
        "--resamples",
        "n_resamples",
        type=click.IntRange(0),
        default=0,
        metavar="N",
        help="Refits on resampled cells, for stability scores.",
    ),
    click.option("--gene-sets", type=options.FILE, help="A GMT file, in which to test the modules."),
    click.option("--authors-layout", is_flag=True, help="Also write Results/, as the authors' program does."),
)


@click.group("cregulon")
def command() -> None:
    """TF modules, and the cell types that use them."""


@command.command("fit")
@options.data_options
@options.groupby
@options.out
@options.tfs
@options.genome_options
@click.option(
    "--prior",
    "priors",
    type=(click.Choice(_PRIORS), options.FILE),
    multiple=True,
    metavar="NAME FILE",
    help=f"A table for one of PECA2's priors: {', '.join(_PRIORS)}. Repeat for several.",
)
@options.max_cells
@_module_options
@options.compute_options
def fit(
    data: Any,
    out: Path,
    priors: tuple[tuple[str, Path], ...],
    gene_sets: Path | None,
    authors_layout: bool,
    **settings: Any,
) -> str:
    """From RNA and ATAC counts, paired or not, to modules."""
    from .. import cregulon

    result = cregulon.fit(data, priors=dict(priors), **options.read_sources(data, settings))
    return _write(result, out, gene_sets, authors_layout)


@command.command("networks")
@click.argument("networks", type=options.FILE_OR_FOLDER)
@click.option(
    "--expression",
    type=options.FILE_OR_FOLDER,
    required=True,
    help="A group x gene table, a PseudoBulk folder, or cells (with --groupby).",
)
@click.option("--groupby", metavar="COLUMN", help="The labels, if --expression holds cells.")
@click.option("--layer", metavar="NAME", help="The layer with the counts. Default: X.")
@options.out
@_module_options
@options.compute_options
def networks(
    networks: Path, expression: Path, out: Path, gene_sets: Path | None, authors_layout: bool, **settings: Any
) -> str:
    """From one network for each group to modules.

    NETWORKS is a table of source, target, weight and group, or a Networks folder of the authors' program.
    """
    from .. import cregulon

    return _write(
        cregulon.fit_networks(networks, expression=expression, **settings), out, gene_sets, authors_layout
    )


@command.command("annot")
@options.data_options
@click.option("--atlas", type=options.FILE, required=True, help="A membership.tsv, or the authors' X.txt.")
@click.option(
    "--programmes", "n_programmes", type=click.IntRange(1), metavar="N", help="Default: one a module."
)
@options.out
@options.compute_options
def annot(data: Any, atlas: Path, out: Path, device: str, **settings: Any) -> None:
    """Describe RNA-only cells by the modules of an atlas."""
    from .. import cregulon

    if device != "cpu":
        raise click.UsageError("annot runs only on the CPU.")
    cregulon.annot(data, atlas, **settings).write_tables(out)


def _write(result: "CRegulonResult", out: Path, gene_sets: Path | None, authors_layout: bool) -> str:
    from .. import cregulon
    from ..io import write_table

    result.save(out / "result.regnet")
    result.write_tables(out)
    write_table(cregulon.transition_scores(result), out / "transitions.tsv")
    if authors_layout:
        cregulon.write_results_folder(result, out / "Results")
    if gene_sets:
        write_table(cregulon.gene_set_enrichment(result, gene_sets), out / "enrichment.tsv")
    return f"{result.n_modules} modules of {len(result.membership)} TFs"

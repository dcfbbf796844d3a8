"""``regnet-fast run``."""

from pathlib import Path
from typing import Any

import click

from . import options


@click.command("run")
@options.data_options
@options.groupby
@options.out_options
@options.tfs
@options.genome_options
@click.option("--contacts", type=options.FILE, help="Hi-C contacts for SMOGT, as BEDPE.")
@click.option("--interactions", type=options.FILE, help="Protein interactions for SMOGT: a table of pairs.")
@click.option(
    "--states", metavar="COLUMN", help="The column whose states SimiC compares. Default: --groupby."
)
@click.option(
    "--order", metavar="STATES", help="Their order: a chain 'A,B,C', a tree 'A>B,A>C', or 'unordered'."
)
@click.option("--min-r2", default=0.7, help="SimiC keeps the targets with this held-out adjusted R2.")
@click.option("--n-modules", type=click.IntRange(1), metavar="N", help="Default: chosen from the data.")
@click.option("--normalize/--no-normalize", default=True, help="Turn off for RNA that is already normalised.")
@options.max_cells
@click.option(
    "--skip",
    multiple=True,
    type=click.Choice(["simic", "cregulon", "drivers", "smogt"]),
    help="Leave out a stage.",
)
@options.compute_options
def command(data: Any, out: Path, order: str | None, **settings: Any) -> None:
    """From counts to networks, TF modules, drivers and a report.

    INPUT is h5ad, h5mu, Zarr, loom, Cell Ranger output or a CSV matrix; several are samples of one data
    set. All that the input allows is done. After an interruption, the same command resumes.
    """
    from ..pipeline import run

    run(data, out=out, order=options.parse_order(order), **settings)
    click.echo(out / "report.html")

"""``regnet-fast export``."""

from pathlib import Path

import click

from . import options


@click.command("export")
@click.argument("result", type=options.FILE)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--to", "form", required=True, type=click.Choice(["decoupler", "greta", "gmt", "graphml", "bedpe"])
)
@click.option("--group", metavar="LABEL", help="One cell type or state. Default: each edge at its strongest.")
@click.option("--tss", type=options.FILE, help="For BEDPE: where the genes are, as a GTF or a table.")
@click.option("--overwrite", is_flag=True, help="Replace OUTPUT if it exists.")
def command(
    result: Path, output: Path, form: str, group: str | None, tss: Path | None, overwrite: bool
) -> None:
    """Write a saved result's network for another tool.

    RESULT is a saved result, such as DIR/cregulon/result.regnet.
    """
    from .. import io

    if output.exists() and not overwrite:
        raise ValueError(f"{output} exists: choose another name, or pass --overwrite")
    loaded = io.load(result)
    if form == "bedpe":
        from ..genome import write_bedpe

        write_bedpe(loaded, output, tss=tss, group=group)
    elif form in ("gmt", "graphml"):
        (io.write_gmt if form == "gmt" else io.write_graphml)(loaded, output, group=group)
    else:
        table = (io.to_decoupler if form == "decoupler" else io.to_greta)(loaded, group=group)
        io.write_table(table, output)

"""``regnet-fast walk``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options

if TYPE_CHECKING:
    from ..walk import Ranking


@click.command("walk")
@click.argument("config", type=options.FILE)
@options.out
@click.option(
    "--folder", type=options.FOLDER, metavar="DIR", help="Where CONFIG's paths start. Default: its own."
)
@click.option(
    "--seeds", type=options.FILE, help="One node a line. Default: CONFIG's seeds; with --request, all."
)
@click.option(
    "--request",
    type=click.Choice(["target_genes", "binding_regions", "grn", "enhancers"]),
    help="Walk from each seed on its own, with the jumps of this HuMMuS request.",
)
@click.option("--roles", nargs=3, metavar="TF CRE GENE", help="For --request. Default: CONFIG's order.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Keep the N best of each seed or multiplex.")
@click.option(
    "--aggregate",
    type=click.Choice(["gmean", "hmean", "mean", "sum"]),
    default="gmean",
    help="How a node's layers are combined.",
)
@click.option("--threads", "n_threads", type=click.IntRange(1), metavar="N", help="Default: every CPU.")
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", help="Where the walks run.")
def command(
    config: Path,
    out: Path,
    folder: Path | None,
    seeds: Path | None,
    request: Any,
    roles: tuple[str, str, str] | None,
    top: int | None,
    aggregate: Any,
    **compute: Any,
) -> None:
    """Walk a multilayer network, from a MultiXrank configuration.

    Writes scores.tsv and, without --request, a ranking multiplex_NAME.tsv for each multiplex.
    """
    from .. import walk
    from ..walk.seeds import read_seeds

    if roles and not request:
        raise click.UsageError("--roles needs --request.")
    setup = walk.read_config(config, folder=folder)
    names = read_seeds(seeds) if seeds else None
    compute["restart"] = setup.restart
    result: walk.SeedScores | walk.Ranking
    if request:
        result = walk.hummus(
            setup.network, request, names, roles=roles, top=top, aggregate=aggregate, **compute
        )
    else:
        names = setup.seeds if names is None else names
        result = walk.rank(setup.network, names, eta=setup.eta, jumps=setup.jumps, **compute)
        _write_rankings(result, out, aggregate, top)
    result.write_tables(out)


def _write_rankings(result: "Ranking", out: Path, aggregate: Any, top: int | None) -> None:
    from ..io import safe_name, write_table

    for name, ranking in result.ranking(aggregate).groupby("multiplex", sort=False):
        write_table(ranking.iloc[:top], out / f"multiplex_{safe_name(name)}.tsv")

"""``regnet-fast smogt``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..runtime import require
from . import options

if TYPE_CHECKING:
    from ..smogt import SmogtResult

_TARGETS_A_TF = 100


def _folds(context: click.Context, option: click.Parameter, items: tuple[str, ...]) -> dict[str, float]:
    try:
        folds = {name: float(fold) for name, fold in (item.rsplit("=", 1) for item in items)}
    except ValueError:
        raise click.BadParameter("write each as NAME=FOLD, such as Sox10=0") from None
    if len(folds) < len(items):
        raise click.BadParameter("a name is given twice")
    return folds


_training_options = options.combine(
    click.option(
        "--attention",
        type=click.Choice(["softmax", "cosine"]),
        default="softmax",
        help="The paper's form, or that of the authors' code.",
    ),
    click.option(
        "--max-steps", type=click.IntRange(1), default=2000, metavar="N", help="The most training steps."
    ),
    click.option("--min-score", default=0.9, metavar="S", help="The least score of a TF-CRE edge."),
    click.option(
        "--checkpoint",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Save training here as it goes, and resume from it.",
    ),
)


@click.group("smogt")
def command() -> None:
    """A network of TFs, CREs and genes; its drivers; and perturbations."""


@command.command("fit")
@options.data_options
@click.option("--groupby", metavar="COLUMN", help="The column with each cell's type. Drivers need it.")
@options.out
@options.tfs
@options.genome_options
@click.option("--contacts", type=options.FILE, help="Hi-C loops as BEDPE. Default: CREs that open together.")
@click.option("--interactions", type=options.FILE, help="Protein interactions. Default: co-expression.")
@click.option(
    "--n-peaks",
    default="15000",
    callback=options.count_or_all,
    metavar="N|all",
    help="Variable peaks to keep.",
)
@click.option(
    "--n-genes",
    default="2000",
    callback=options.count_or_all,
    metavar="N|all",
    help="Variable genes to keep.",
)
@click.option("--n-metacells", type=click.IntRange(1), metavar="N", help="Default: cells / 10, at most 600.")
@click.option("--window", default=25_000, metavar="BASES", help="How far from a TSS a CRE is linked to it.")
@options.max_cells
@_training_options
@options.compute_options
def fit(data: Any, out: Path, **settings: Any) -> str:
    """From paired RNA and ATAC counts to the network.

    Writes network.tsv, regulations.tsv (TF to gene), target_genes.tsv, the drivers of each group, the
    co-CRE modules, further tables, and the whole result as result.regnet.
    """
    from .. import smogt

    require("igraph", "smogt")  # for the co-CRE modules, which come last
    return _write(smogt.fit(data, **options.read_sources(data, settings)), out, settings)


@command.command("graph")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@options.out
@_training_options
@options.compute_options
def graph(folder: Path, out: Path, client: Any, **settings: Any) -> str:
    """From the authors' three graph_0_*.csv files to the network."""
    from .. import smogt

    if client is not None:
        raise click.UsageError("--scheduler spreads the pass over cells, and a graph has none.")
    require("igraph", "smogt")
    return _write(smogt.fit_graph(smogt.read_graph(folder), **settings), out, settings)


@command.command("perturb")
@click.argument("result", type=options.FILE)
@click.option(
    "--fold",
    "folds",
    multiple=True,
    callback=_folds,
    metavar="NAME=FOLD",
    help="A TF or CRE and the factor on its counts; 0 is a knock-out. Repeat to change several together.",
)
@click.option("--rounds", type=click.IntRange(1), default=1, metavar="N", help="Pass changes on through TFs.")
@options.out
@options.compute_options
def perturb(
    result: Path, folds: dict[str, float], rounds: int, out: Path, device: str, **settings: Any
) -> None:
    """Train BioStreamNet on a saved network, and predict a perturbation.

    RESULT is the result.regnet of a fit, or the biostream.regnet that this command writes, which needs no
    training.
    """
    from .. import io, smogt

    if device != "cpu":
        raise click.UsageError("perturb runs only on the CPU.")
    model = io.load(result)
    if isinstance(model, smogt.BioStream) and not folds:
        raise click.UsageError(f"{result} is already trained: give a --fold to predict.")
    if isinstance(model, smogt.SmogtResult):
        model = smogt.biostream(model, **settings)
        model.save(out / "biostream.regnet")
        model.write_tables(out)
    if not isinstance(model, smogt.BioStream):
        raise ValueError(f"{result} holds a {type(model).__name__}: give the result.regnet of a SMOGT fit")
    if folds:
        smogt.perturb(model, folds, rounds=rounds, n_threads=settings["n_threads"]).write_tables(out)


def _write(result: "SmogtResult", out: Path, settings: dict[str, Any]) -> str:
    from .. import smogt
    from ..io import write_table

    compute = {name: settings[name] for name in ("n_threads", "device")}
    result.save(out / "result.regnet")
    write_table(smogt.target_genes(result, top=_TARGETS_A_TF, **compute).table(), out / "target_genes.tsv")
    if len(result.markers):
        write_table(smogt.drivers(result, **compute), out / "driver_tfs.tsv")
        write_table(smogt.drivers(result, kind="cre", **compute), out / "driver_cres.tsv")
    if len(result.edges("CRE-CRE")):
        smogt.comodules(result, rng=settings["rng"]).write_tables(out)
    result.write_tables(out)  # last, so that left_out.tsv is the fit's
    return f"{len(result.network):,} edges between {len(result.nodes):,} nodes"

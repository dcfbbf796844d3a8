"""Options that several commands share, as decorators."""

import csv
import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..runtime import log, require, settings

Command = Callable[..., Any]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def combine(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


groupby = click.option(
    "--groupby", required=True, metavar="COLUMN", help="The column with each cell's type or state."
)
tfs = click.option(
    "--tfs", type=FILE, help="TF symbols, one a line. Default: those that the binding table or JASPAR names."
)
max_cells = click.option(
    "--max-cells-per-group", type=click.IntRange(1), metavar="N", help="Sample larger groups down to this."
)
genome_options = combine(
    click.option("--tss", type=FILE, help="A GTF, or a table with gene, chrom, tss, strand."),
    click.option(
        "--binding",
        metavar="FILE|correlation",
        help="A table with tf, peak and an optional score; ChIP-seq intervals; or 'correlation', which "
        "uses no sequence evidence.",
    ),
    click.option("--genome", type=FILE, help="A FASTA or 2bit genome: binding then comes from motifs."),
    click.option("--motifs", type=FILE, help="A JASPAR, MEME or HOMER file for --genome. Default: JASPAR."),
    click.option("--motif-tfs", type=FILE, help="A table with motif, tf, if the motifs' names are not TFs'."),
    click.option(
        "--check-build/--no-check-build", default=True, help="Refuse TSSs that seem to be of another build."
    ),
)
input_options = combine(
    click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=FILE_OR_FOLDER),
    click.option(
        "--atac",
        multiple=True,
        type=FILE_OR_FOLDER,
        help="ATAC counts, if apart from RNA. Repeat for several.",
    ),
    click.option(
        "--labels", type=FILE, help="A table of cell names and labels, in which --groupby is found."
    ),
    click.option("--layer", metavar="NAME", help="The layer with the counts. Default: X."),
    click.option("--transpose", is_flag=True, help="The input has features as rows and cells as columns."),
)
out_options = combine(
    click.option("--out", required=True, type=FOLDER, metavar="DIR", help="The folder for the results."),
    click.option("--overwrite", is_flag=True, help="Replace earlier results in that folder."),
)


def parse_order(text: str | None) -> Any:
    """``A,B,C`` is a chain and ``A>B,A>C`` a tree. A state with a comma goes in double quotes."""
    if text is None or text == "unordered":
        return text
    items = [item.strip() for item in next(csv.reader([text], skipinitialspace=True), [])]
    is_tree = items and all(">" in item.strip(">") for item in items)
    return [tuple(state.strip() for state in item.split(">")) for item in items] if is_tree else items


def count_or_all(context: click.Context, option: click.Parameter, text: str) -> int | None:
    return None if text == "all" else click.IntRange(1)(text, option, context)


def named_inputs(inputs: tuple[Path, ...], atac: tuple[Path, ...]) -> Any:
    return {"rna": list(inputs), "atac": list(atac)} if atac else list(inputs)


def data_options(command: Command) -> Command:
    """Passes ``data``, which every ``fit`` accepts."""

    @input_options
    @wraps(command)
    def with_data(inputs: Any, atac: Any, labels: Any, layer: Any, transpose: bool, **options: Any) -> Any:
        from ..io import gather

        data = gather(named_inputs(inputs, atac), layer=layer, labels=labels, transpose=transpose)
        return command(data=data, **options)

    return with_data


def out(command: Command) -> Command:
    """Passes ``out``, an empty folder whose files end up in the user's. The command may return a summary."""

    @out_options
    @wraps(command)
    def with_out(out: Path, overwrite: bool, **options: Any) -> None:
        from .output import replacing

        if not overwrite and out.is_dir() and any(out.glob("[!.]*")):
            raise ValueError(f"{out} is not empty: choose another folder, or pass --overwrite")
        out.mkdir(parents=True, exist_ok=True)
        given = {path.resolve() for path in _paths(tuple(click.get_current_context().params.values()))}
        with replacing(out, given) as staging:
            summary = command(out=staging, **options)
        if summary:
            click.echo(f"{summary} are in {out}")

    return with_out


def _paths(value: Any) -> list[Path]:
    if isinstance(value, tuple):
        return [path for item in value for path in _paths(item)]
    return [value] if isinstance(value, Path) else []


def read_sources(data: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings, with ``tss`` and ``binding`` in place of all that ``genome_options`` passed."""
    from ..genome.sources import Sources

    names = [field.name for field in fields(Sources)]
    sources = Sources(**{name: settings[name] for name in names})
    others = {name: value for name, value in settings.items() if name not in names}
    return others | sources.read(data, settings["n_threads"])


def compute_options(command: Command) -> Command:
    """Passes ``n_threads``, ``device``, ``rng`` and ``client``."""

    @click.option(
        "--threads",
        "n_threads",
        type=click.IntRange(1),
        metavar="N",
        help="Default: every CPU that the process may use.",
    )
    @click.option(
        "--device", type=click.Choice(["cpu", "cuda"]), default="cpu", help="Where the kernels run."
    )
    @click.option("--seed", "rng", type=click.IntRange(0), default=0, metavar="N", help="The random seed.")
    @click.option("--scheduler", metavar="ADDRESS", help="A running Dask scheduler to spread the work over.")
    @click.option(
        "--block-mb",
        type=click.FloatRange(0, min_open=True),
        default=settings.block_mb,
        metavar="MB",
        help="The size of the blocks in which matrices are streamed.",
    )
    @click.option(
        "-v",
        "--verbose",
        count=True,
        expose_value=False,
        callback=_set_verbosity,
        help="Show steps off a terminal too; twice, show tracebacks.",
    )
    @wraps(command)
    def with_compute(scheduler: str | None, block_mb: float, **options: Any) -> Any:
        if options["device"] != "cpu":
            from ..kernels import check_device

            check_device(options["device"])
        with ExitStack() as stack:
            stack.callback(setattr, settings, "block_mb", settings.block_mb)
            settings.block_mb = block_mb
            client = (
                stack.enter_context(require("distributed", "dask").Client(scheduler)) if scheduler else None
            )
            return command(client=client, **options)

    return with_compute


def _set_verbosity(context: click.Context, option: click.Parameter, count: int) -> None:
    if count:
        log.setLevel(logging.INFO if count == 1 else logging.DEBUG)

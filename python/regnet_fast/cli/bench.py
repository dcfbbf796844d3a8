"""``regnet-fast bench``."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from ..bench.contest import Scale


@click.command("bench")
@click.argument("names", metavar="[CASE]...", nargs=-1)
@click.option("--quick", is_flag=True, help="Small inputs: all cases in under a minute.")
@click.option("--large", is_flag=True, help="About ten times the papers' sizes.")
@click.option("--accuracy", is_flag=True, help="Score the methods against known truth instead.")
@click.option("--json", "as_json", is_flag=True, help="Print a list of rows as JSON.")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Save a plot of the speed-ups.")
@click.option(
    "--threads", "n_threads", type=click.IntRange(1), default=1, metavar="N", help="For both sides."
)
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", help="Where our kernels run.")
def command(
    names: tuple[str, ...],
    quick: bool,
    large: bool,
    accuracy: bool,
    as_json: bool,
    plot: Path | None,
    n_threads: int,
    device: str,
) -> None:
    """Time each kernel and method beside its baselines, on this machine.

    Fails if a result disagrees with its baseline's.
    """
    from .. import bench
    from ..bench.machine import describe

    if quick and large:
        raise click.UsageError("choose one of --quick and --large")
    if accuracy:
        if names or large or plot or device != "cpu":
            raise click.UsageError("--accuracy goes only with --quick, --json and --threads")
        return _show_accuracy(quick, as_json, n_threads)
    scale: Scale = "quick" if quick else "large" if large else "paper"
    rows = bench.run(names, scale=scale, n_threads=n_threads, device=device)
    machine = {**describe(), "threads": str(n_threads), "device": device}
    if as_json:
        click.echo(json.dumps([{**asdict(row), "machine": machine} for row in rows], indent=1))
    else:
        click.echo(
            bench.table(rows) + "\n\n" + "; ".join(f"{name}: {value}" for name, value in machine.items())
        )
    if plot is not None:
        from ..pl.style import save

        save(bench.plot(rows), plot)
    if wrong := [row.kernel for row in rows if not row.agrees]:
        raise RuntimeError(f"results differ from their baselines': {', '.join(wrong)}")


def _show_accuracy(quick: bool, as_json: bool, n_threads: int) -> None:
    from ..bench import accuracy

    rows = accuracy.run(quick=quick, n_threads=n_threads)
    summary = accuracy.summary(rows).round(3).to_string(na_rep="")
    click.echo(rows.to_json(orient="records", indent=1) if as_json else summary)

"""``regnet-fast demo``."""

from pathlib import Path
from typing import Any

import click

from . import options


@click.command("demo")
@options.out_options
@options.compute_options
def command(out: Path, **settings: Any) -> None:
    """Run everything on simulated data, and score it against the truth."""
    from ..pipeline.demo import demo

    recovery = demo(out, **settings)
    click.echo("How well the planted truth was recovered:\n")
    click.echo(recovery.to_string(index=False, float_format="{:.2f}".format))
    click.echo(f"\nOpen {out / 'report.html'}")

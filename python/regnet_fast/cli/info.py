"""``regnet-fast info``."""

import click


@click.command("info")
def command() -> None:
    """Show the version, the instruction set, the threads and CUDA."""
    from ..bench.machine import describe

    for name, value in describe().items():
        click.echo(f"{name}: {value}")

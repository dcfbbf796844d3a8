"""The binding that ``--binding``, or ``--genome`` and ``--motifs``, ask for."""

from pathlib import Path
from typing import Any

import click


def chosen_binding(data: Any, genome: Path | None, motifs: Path | None, settings: dict[str, Any]) -> Any:
    """Scan the genome if there is one. ``settings`` holds the command's other options."""
    if genome is None:
        if motifs is not None:
            raise click.UsageError("--motifs needs --genome.")
        return settings["binding"]
    if settings["binding"] is not None:
        raise click.UsageError("Give --genome or --binding, not both.")
    if data.atac is None:
        raise ValueError("--genome is scanned under the peaks, but there is no ATAC data (--atac).")
    from ..genome import scan_motifs

    return scan_motifs(
        data.atac.features, genome, motifs=motifs, left_out=data.left_out, n_threads=settings["n_threads"]
    )

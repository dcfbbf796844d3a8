"""The main job on simulated counts and a simulated genome, scored against the planted truth."""

import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from ..datasets import simulate
from .job import run


def demo(out: Path, *, rng: int = 0, **options: Any) -> pd.DataFrame:
    """Run in ``out``, and return ``what, metric, value, chance``. The truth is used only for scoring."""
    simulation = simulate(rng=rng)
    with tempfile.TemporaryDirectory() as folder:
        genome, motifs = simulation.write_genome(folder)
        result = run(
            simulation.data,
            groupby="cell_type",
            states="state",
            out=out,
            tfs=simulation.tfs,
            tss=simulation.tss,
            genome=genome,
            motifs=motifs,
            contacts=simulation.contacts,
            interactions=simulation.interactions,
            rng=rng,
            **options,
        )
    assert result.drivers is not None
    return simulation.recovery(
        membership=result.cregulon.membership,
        edges=result.simic.edges,
        rewiring=result.simic.dissimilarity["rewiring"],
        drivers=result.drivers.drivers.assign(score=lambda table: table["priority"]),
        binding=result.smogt and result.smogt.binding_scores(result.smogt.names("TF")),
    )

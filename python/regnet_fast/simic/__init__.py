"""SimiC: a network for each cell state, tied between related states."""

from .centrality import centrality, compare_centrality
from .chip import chip_enrichment
from .crossval import GRID
from .fitting import fit
from .pipeline_files import read_pipeline
from .preparation import Prepared, prepare
from .result import SimicResult
from .summaries import activity_summary, cluster_dissimilarity

__all__ = [
    "GRID",
    "Prepared",
    "SimicResult",
    "activity_summary",
    "centrality",
    "chip_enrichment",
    "cluster_dissimilarity",
    "compare_centrality",
    "fit",
    "prepare",
    "read_pipeline",
]

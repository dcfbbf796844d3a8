"""cRegulon: modules of TFs that work together, and the groups of cells that use them."""

from .annot import AtlasAnnotation, annot
from .authors import write_results_folder
from .cells import score_cells, score_mixtures
from .changes import change_over_time, differential_degree, transition_scores
from .evidence import gene_set_enrichment, pair_recovery
from .modules import find_modules
from .pairs import significant_pairs
from .pipeline import fit, fit_networks
from .priors import Priors
from .result import CRegulonResult

__all__ = [
    "AtlasAnnotation",
    "CRegulonResult",
    "Priors",
    "annot",
    "change_over_time",
    "differential_degree",
    "find_modules",
    "fit",
    "fit_networks",
    "gene_set_enrichment",
    "pair_recovery",
    "score_cells",
    "score_mixtures",
    "significant_pairs",
    "transition_scores",
    "write_results_folder",
]

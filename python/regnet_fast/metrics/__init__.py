"""Scores against known truth, and enrichment in sets of genes or regions."""

from .modules import match_modules
from .networks import per_tf, score_network
from .pairs import matched_pairs, pair_auc
from .ranking import auc, aupr, aupr_ratio, best_f1, top_precision
from .sets import enrichment, read_gmt, region_enrichment

__all__ = [
    "auc",
    "aupr",
    "aupr_ratio",
    "best_f1",
    "enrichment",
    "match_modules",
    "matched_pairs",
    "pair_auc",
    "per_tf",
    "read_gmt",
    "region_enrichment",
    "score_network",
    "top_precision",
]

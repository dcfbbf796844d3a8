"""Peaks, genes and motifs: where they lie, and which TF binds where. Coordinates are 0-based."""

from ..io import parse_peaks
from .binding import Binding, MotifHits
from .contacts import contact_pairs
from .enrichment import motif_enrichment
from .export import write_bedpe
from .intervals import locate_peaks, match_contigs, overlap_peaks
from .links import link_peaks
from .motifs import Motif, default_tfs, jaspar_motifs, read_motifs
from .resolve import resolve_binding
from .scan import scan_motifs
from .sites import bound_promoters
from .tss import read_tss

__all__ = [
    "Binding",
    "Motif",
    "MotifHits",
    "bound_promoters",
    "contact_pairs",
    "default_tfs",
    "jaspar_motifs",
    "link_peaks",
    "locate_peaks",
    "match_contigs",
    "motif_enrichment",
    "overlap_peaks",
    "parse_peaks",
    "read_motifs",
    "read_tss",
    "resolve_binding",
    "scan_motifs",
    "write_bedpe",
]

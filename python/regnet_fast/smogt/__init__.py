"""SMOGT: a hierarchical regulatory network from paired RNA and ATAC counts."""

from regnet_fast.smogt.biostream import biostream
from regnet_fast.smogt.biostream_result import BioStream
from regnet_fast.smogt.build import build_graph
from regnet_fast.smogt.comodules import CoModules, comodules
from regnet_fast.smogt.drivers import as_multilayer, drivers, target_genes
from regnet_fast.smogt.fitting import fit, fit_graph
from regnet_fast.smogt.graph import Graph
from regnet_fast.smogt.graph_files import read_graph
from regnet_fast.smogt.perturb import Perturbation, perturb
from regnet_fast.smogt.result import SmogtResult

__all__ = [
    "BioStream",
    "CoModules",
    "Graph",
    "Perturbation",
    "SmogtResult",
    "as_multilayer",
    "biostream",
    "build_graph",
    "comodules",
    "drivers",
    "fit",
    "fit_graph",
    "perturb",
    "read_graph",
    "target_genes",
]

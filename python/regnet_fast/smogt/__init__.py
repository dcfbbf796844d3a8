"""SMOGT: a hierarchical regulatory network from paired RNA and ATAC counts. Only training needs torch."""

from regnet_fast.smogt.build import build_graph
from regnet_fast.smogt.fitting import fit, fit_graph
from regnet_fast.smogt.graph import Graph
from regnet_fast.smogt.graph_files import read_graph
from regnet_fast.smogt.result import SmogtResult

__all__ = ["Graph", "SmogtResult", "build_graph", "fit", "fit_graph", "read_graph"]

"""SMOGT: a hierarchical regulatory network from paired RNA and ATAC counts."""

from regnet_fast.smogt.result import SmogtResult

__all__ = ["SmogtResult"]

"""Each method against planted and real truth, beside simple baselines."""

from .runner import run, summary

__all__ = ["run", "summary"]

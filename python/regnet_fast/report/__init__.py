"""One offline HTML page with a run's findings."""

from .page import write_report

__all__ = ["write_report"]

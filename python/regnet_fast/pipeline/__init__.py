"""The main job: all that the input allows, stage by stage, in a folder from which it can resume."""

from .job import run
from .result import Drivers, RunResult

__all__ = ["Drivers", "RunResult", "run"]

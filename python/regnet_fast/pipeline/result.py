"""What the main job returns."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ..io import Result


@dataclass(kw_only=True, repr=False)
class Drivers(Result):
    """For each group, the TFs that lead to its marker genes.

    Attributes
    ----------
    drivers
        ``group, tf, score, z, priority, p_value, fdr, rank, n_targets``, best first in each group.
    markers
        The genes from which the walks started.
    """

    drivers: pd.DataFrame
    markers: pd.DataFrame

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"drivers": self.drivers, "markers": self.markers}


@dataclass(kw_only=True, repr=False)
class RunResult(Result):
    """Each stage's result, or None where the stage did not run.

    Attributes
    ----------
    not_done
        Why, for each stage that did not run.
    seconds
        The time that each finished stage took.
    """

    simic: Any = None
    cregulon: Any = None
    drivers: Drivers | None = None
    smogt: Any = None
    not_done: dict[str, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    def finished(self) -> dict[str, Result]:
        return {name: getattr(self, name) for name in self.seconds}

    def tables(self) -> dict[str, pd.DataFrame]:
        stages = self.finished().items()
        return {
            f"{stage}_{name}": table for stage, result in stages for name, table in result.tables().items()
        }

    def annotate(self, data: Any, *, key_added: str | None = None) -> None:
        """Add every stage's result, under the stage's name after the prefix ``key_added``."""
        for name, result in self.finished().items():
            result.annotate(data, key_added=f"{key_added}_{name}" if key_added else name)

    def __repr__(self) -> str:
        done = [f"  {name}: {type(result).__name__}" for name, result in self.finished().items()]
        return "\n".join(
            ["RunResult", *done, *(f"  {name}: not run, {why}" for name, why in self.not_done.items())]
        )

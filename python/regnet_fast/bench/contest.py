"""One job, done by this library and by other means, on the same input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Scale = Literal["quick", "paper", "large"]


@dataclass(frozen=True)
class Baseline:
    """Another way to do the job.

    ``share`` is the part of the job that ``run`` does, for a peer too slow to do all of it:
    its time is divided by that share.
    """

    name: str
    run: Callable[[], Any]
    share: float = 1.0


@dataclass(frozen=True)
class Contest:
    """``agrees(ours, theirs)`` compares what ``ours`` and a baseline's ``run`` return."""

    kernel: str
    size: str
    ours: Callable[[], Any]
    baselines: Sequence[Baseline]
    agrees: Callable[[Any, Any], bool]

"""Random walks with restart on multilayer networks, as MultiXrank and HuMMuS define them."""

from .config import Config, read_config
from .drivers import drivers
from .edges import Edges
from .multilayer import Multilayer, multilayer
from .result import Ranking, SeedScores
from .transition import transition
from .walks import from_each, hummus, rank

__all__ = [
    "Config",
    "Edges",
    "Multilayer",
    "Ranking",
    "SeedScores",
    "drivers",
    "from_each",
    "hummus",
    "multilayer",
    "rank",
    "read_config",
    "transition",
]

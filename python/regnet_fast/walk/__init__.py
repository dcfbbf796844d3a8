"""Random walks with restart on multilayer networks, as MultiXrank and HuMMuS define them."""

from .config import Config, read_config
from .drivers import drivers
from .each import from_each
from .edges import Edges
from .multilayer import Multilayer, multilayer
from .requests import hummus
from .result import Ranking, SeedScores
from .together import rank
from .transition import transition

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

from .simulation import Simulation as Simulation
from .simulation import simulate as simulate
from .truth import Truth as Truth

"""Simulated data with known truth."""

from .atlas import Atlas as Atlas
from .atlas import write_atlas as write_atlas
from .drifting import SimicBenchmark as SimicBenchmark
from .drifting import simic_benchmark as simic_benchmark
from .planted import five_tf_networks as five_tf_networks
from .planted import planted_effects as planted_effects
from .planted import planted_networks as planted_networks
from .simulation import Simulation as Simulation
from .simulation import simulate as simulate
from .truth import Truth as Truth

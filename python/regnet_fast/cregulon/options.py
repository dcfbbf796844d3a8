"""The options that the three entry points share, checked once."""

from dataclasses import dataclass
from numbers import Integral

from ..kernels import check_device

_LEAST = {"max_modules": 2, "n_starts": 1, "max_iter": 1, "max_edges": 1, "n_resamples": 0, "rng": 0}


@dataclass(frozen=True, kw_only=True)
class Options:
    n_modules: int | None = None
    max_modules: int = 40
    n_starts: int = 50
    max_iter: int = 2000
    target_p: float = 0.05
    max_edges: int = 20_000
    n_resamples: int = 0
    device: str = "cpu"
    rng: int = 0

    def __post_init__(self) -> None:
        for name, least in (_LEAST if self.n_modules is None else {**_LEAST, "n_modules": 1}).items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < least:
                raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
            object.__setattr__(self, name, int(value))
        if not 0 < self.target_p <= 1:
            raise ValueError(f"target_p must be above 0 and at most 1, not {self.target_p!r}.")
        check_device(self.device)

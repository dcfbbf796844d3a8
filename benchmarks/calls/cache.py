"""The shapes of the inputs, and their cache."""

import inspect
import pickle
from dataclasses import dataclass, replace

import regnet_fast as rf

from . import recipes


@dataclass(frozen=True)
class Shape:
    cells: int
    genes: int
    peaks: int
    tfs: int
    groups: int
    modules: int

    def tenfold(self, dimension):
        names = ("genes", "peaks") if dimension == "features" else (dimension,)
        return replace(self, **{name: 10 * getattr(self, name) for name in names})


SMALL = Shape(cells=710, genes=430, peaks=1_900, tfs=29, groups=4, modules=3)
PAPER = Shape(cells=10_500, genes=6_100, peaks=31_000, tfs=230, groups=11, modules=7)


class Inputs:
    """The inputs of one shape, by name. Each is made on first use, by the recipe of that name."""

    def __init__(self, shape, cache):
        self.folder = cache / "-".join(map(str, vars(shape).values()))
        self.folder.mkdir(parents=True, exist_ok=True)
        self.made = {"shape": shape, "folder": self.folder}

    def __getitem__(self, name):
        if name not in self.made:
            recipe = getattr(recipes, name)
            self.made[name] = self._saved(recipe) if recipe in recipes.SAVED else self._make(recipe)
        return self.made[name]

    def arguments(self, function):
        return {name: self[name] for name in inspect.signature(function).parameters}

    def _make(self, recipe):
        return recipe(**self.arguments(recipe))

    def _saved(self, recipe):
        path = self.folder / f"{recipe.__name__}.pickle"
        if not path.exists():
            with rf.io.whole_file(path) as partial:
                partial.write_bytes(pickle.dumps(self._make(recipe)))
        return pickle.loads(path.read_bytes())

"""The synthetic benchmark of the SimiC paper (Peng et al. 2022): a network that drifts along states."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .circuit import numbered

if TYPE_CHECKING:
    from anndata import AnnData

# The chances that an edge stays, flips its sign, and that an absent one appears with each sign; the noise.
_TRANSITIONS = {"smooth": (0.7, 0.0, 0.0375, 3.7), "literal": (0.0, 0.3, 0.25, 5.0)}
_CALLED = 0.5


@dataclass(frozen=True)
class SimicBenchmark:
    """``data`` has ``obs["state"]``, and holds no counts. ``weights`` is states x TFs x targets."""

    data: AnnData
    tfs: pd.Index
    targets: pd.Index
    weights: np.ndarray

    def agreement(self, weights: pd.DataFrame) -> pd.Series:
        """Cohen's ``kappa`` and ``micro_f1`` of a table ``state, source, target, weight``.

        An edge is called with its sign where its weight is beyond 0.5.
        """
        from sklearn.metrics import cohen_kappa_score

        called = np.zeros_like(self.weights)
        edges = weights[weights["weight"].abs() > _CALLED]
        places = self.tfs.get_indexer(edges["source"]), self.targets.get_indexer(edges["target"])
        if (unknown := np.minimum(*places) < 0).any():
            source, target = edges.loc[unknown, ["source", "target"]].iloc[0]
            raise ValueError(
                f"The edge from {source} to {target} is not from .tfs to .targets: leave it out."
            )
        called[edges["state"].to_numpy(int), *places] = np.sign(edges["weight"])
        kappa = cohen_kappa_score(self.weights.ravel(), called.ravel())
        return pd.Series({"kappa": kappa, "micro_f1": np.mean(called == self.weights)})


def simic_benchmark(
    *,
    n_states: int = 5,
    n_cells: int = 1000,
    n_tfs: int = 50,
    n_targets: int = 20,
    transitions: str = "smooth",
    rng: int = 0,
) -> SimicBenchmark:
    """Independent TF counts, and targets that are noisy sums of them with weights of -1, 0 or 1.

    Fit it with ``normalize=False, impute=False``.

    Parameters
    ----------
    n_cells
        Cells in each state.
    transitions
        With "smooth", 70% of a state's edges persist in the next, and the density stays 0.2.
        "literal" takes the paper's chances at their word: then no edge ever persists.
    """
    from anndata import AnnData

    if transitions not in _TRANSITIONS:
        raise ValueError(f"transitions must be 'smooth' or 'literal', not {transitions!r}.")
    if min(n_states, n_cells, n_tfs, n_targets) < 1:
        raise ValueError("n_states, n_cells, n_tfs and n_targets must each be at least 1.")
    stays, flips, appears, noise = _TRANSITIONS[transitions]
    generator, shape = np.random.default_rng(rng), (n_tfs, n_targets)
    networks = [generator.choice([-1, 0, 1], shape, p=[0.1, 0.8, 0.1])]
    for _ in range(n_states - 1):
        factor = generator.choice([1, -1, 0], shape, p=[stays, flips, 1 - stays - flips])
        new = generator.choice([1, -1, 0], shape, p=[appears, appears, 1 - 2 * appears])
        networks.append(np.where(networks[-1] != 0, networks[-1] * factor, new))
    weights = np.stack(networks)
    x = generator.negative_binomial(5, 0.5, (n_states, n_cells, n_tfs)).astype(float)
    y = x @ weights + generator.normal(0, noise, (n_states, n_cells, n_targets))
    tfs, targets = numbered("TF", n_tfs), numbered("Gene", n_targets)
    data = AnnData(
        np.concatenate([x, y], axis=2, dtype=np.float32).reshape(n_states * n_cells, -1),
        obs=pd.DataFrame(
            {"state": np.repeat(range(n_states), n_cells)}, numbered("cell", n_states * n_cells)
        ),
        var=pd.DataFrame(index=tfs.append(targets)),
    )
    return SimicBenchmark(data, tfs, targets, weights)

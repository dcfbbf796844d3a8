"""MAGIC, and SimiC's fit, cross-validation and activity, on imputed simulated counts."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from anndata import AnnData
from scipy import sparse

from ... import datasets, pp, simic
from ...io import open_dataset
from ...pp.magic import graph_coordinates, root_counts
from ...runtime import Workers
from ...simic.crossval import cross_validate, make_folds
from ...simic.regression import Lasso, hold_out, regress
from ...simic.regulons import Scoring, score_cells
from ..baselines import simic as baseline
from ..contest import Baseline, Contest, Scale

# Cells, TFs, targets; and how many targets LARS solves in the fit and in the cross-validation.
_SIZES = {
    "quick": (1500, 20, 150, 30, 4),
    "paper": (16_000, 100, 1000, 100, 10),
    "large": (160_000, 100, 1000, 100, 20),
}
_MAGIC_CELLS = 30_000  # Beyond this the neighbours are approximate, and the values differ.


def contests(scale: Scale, *, n_threads: int, device: str) -> Iterator[Contest]:
    n_cells, n_tfs, n_targets, n_fitted, n_validated = _SIZES[scale]
    simulation = datasets.simulate(n_cells=n_cells, n_states=2, n_tfs=n_tfs, n_genes=n_targets, rng=5)
    rna, workers = simulation.data["rna"], Workers(n_threads)
    yield _magic(rna[:_MAGIC_CELLS].copy(), workers)

    data = simic.prepare(rna, groupby="state", tfs=simulation.tfs, n_threads=n_threads)
    x, y, states = data.x, data.y, data.rows
    size = f"{n_cells:,} cells, {x.shape[1]} TFs, {y.shape[1]:,} targets, 2 states"
    lasso = Lasso(data.states.coupling, data.own_tf, 1e-2, 1e-2, device=device)
    split = hold_out(states, np.random.default_rng(0))
    yield Contest(
        "simic.fit",
        size,
        lambda: regress(x, y, split, lasso, workers),
        [
            Baseline(
                "NumPy and scikit-learn LARS",
                lambda: baseline.fit(x, y[:, :n_fitted], *split, lambda1=1e-2, lambda2=1e-2),
                n_fitted / y.shape[1],
            )
        ],
        lambda ours, theirs: (
            np.allclose(ours.weights[..., :n_fitted], theirs[0], atol=0.01)
            and np.allclose(ours.r2[:, :n_fitted], theirs[1], atol=0.01, equal_nan=True)
        ),
    )

    grid = (simic.GRID[1:3],) * 2 if scale == "quick" else (simic.GRID,) * 2
    folds = make_folds(split.training, np.random.default_rng(0))
    few, few_lasso = y[:, :n_validated], Lasso(lasso.coupling, lasso.own_tf[:n_validated], 1e-2, 1e-2)
    yield Contest(
        "simic.cross_validate",
        f"{size}, {len(grid[0]) ** 2} settings",
        lambda: cross_validate(x, y, folds, lasso, grid, workers),
        [
            Baseline(
                "NumPy and scikit-learn LARS paths",
                lambda: baseline.cross_validate(x, few, folds, *grid),
                n_validated / y.shape[1],
            )
        ],
        # A mean over targets can only be compared on the same targets.
        lambda _, theirs: np.allclose(
            cross_validate(x, few, folds, few_lasso, grid, workers)["r2"], theirs, atol=0.002
        ),
    )

    scoring = Scoring()
    regulons = scoring.regulons(regress(x, y, split, lasso, workers))
    parts = [found.targets for found in regulons], [found.strength for found in regulons]
    yield Contest(
        "simic.activity",
        size,
        lambda: score_cells(y, states, regulons, scoring, workers),
        [Baseline("SciPy rankdata and NumPy", lambda: baseline.activity(y, states, *parts))],
        lambda ours, theirs: np.allclose(ours, theirs, atol=1e-5, equal_nan=True),
    )


def _magic(rna: AnnData, workers: Workers) -> Contest:
    components = graph_coordinates(open_dataset(rna).rna, root_counts, rng=0, workers=workers)
    exact, counts = components.astype(float), sparse.csr_array(rna.X)
    peers = {"scikit-learn and SciPy": baseline.magic_scipy}
    if find_spec("magic") and find_spec("graphtools"):
        peers["magic-impute"] = baseline.magic_impute

    def by(peer: Callable[..., np.ndarray]) -> np.ndarray:
        return peer(sparse.csr_matrix(root_counts(counts)), exact, workers.n_threads)

    return Contest(
        "pp.magic",
        f"{rna.n_obs:,} cells, {rna.n_vars:,} genes, given components",
        lambda: pp.magic(rna, components=components, n_threads=workers.n_threads).X,
        [Baseline(name, partial(by, peer)) for name, peer in peers.items()],
        lambda ours, theirs: np.allclose(ours, theirs, rtol=1e-4, atol=1e-4),
    )

"""The number of modules: an error curve, grown one module at a time, and the rule that reads it.

The published iteration does not lower any loss, so its errors cannot be compared across sizes. The curve
comes from plain least squares, ``C_k ~ b_k + X diag(w_k) X'`` with ``b, X, W >= 0``. The constant ``b_k``
takes up noise of positive mean, which would otherwise count as a module.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from ..runtime import Workers, blas_threads, track
from .descent import descend

LOOK_AHEAD = 3
CLEAR_GAP = 2.0
# Gains under this share of a typical module's are rounding, however sharply they fall.
_DETAIL = 0.01
# Past the true number, a module is split into near copies that follow single groups.
_COPY_COSINE = 0.8
# A gap that comes before this share of all gains only parts strong modules from weak ones.
_LEAST_EXPLAINED = 0.7
_FAINT = 0.1
_FEWEST_DIRECTIONS, _SPARE_DIRECTIONS = 64, 20
_TRIED_DIRECTIONS = 8
_MAX_SWEEPS, _SETTLED, _DAMPING = 30, 0.002, 0.3


@dataclass(frozen=True)
class Curve:
    """``table`` has the error, gain and gap of each size; ``fits[n]`` is X with n modules."""

    table: pd.DataFrame
    fits: dict[int, np.ndarray]

    def is_clear(self, n_modules: int) -> bool:
        return bool(self.table["gap"][n_modules] >= CLEAR_GAP)

    def start(self, n_modules: int) -> np.ndarray:
        """X without its faint entries, which the published iteration would scale up into memberships."""
        x = self.fits[n_modules]
        relative = x / x.max(axis=0)
        best = relative.max(axis=1, keepdims=True)
        return np.where((best >= _FAINT) & (relative >= _FAINT * best), x, 0)

    def choose(self) -> tuple[int, str]:
        """Take the last clear gap in the gains or, if they only fade, the point farthest below the chord."""
        table = self.table.loc[2:]
        explained = self.table["gain"].cumsum() / self.table["gain"].sum()
        if clear := [n for n in table.index if self.is_clear(n) and explained[n] >= _LEAST_EXPLAINED]:
            return int(clear[-1]), "gap"
        error = table["error"]
        return int((np.linspace(error.iloc[0], error.iloc[-1], len(error)) - error).idxmax()), "elbow"


def grow(effects: np.ndarray, max_modules: int, workers: Workers) -> Curve:
    """Fit 1 to ``max_modules`` modules, each fit starting from the one before."""
    sizes = range(1, max_modules + LOOK_AHEAD + 1)
    with blas_threads(1):
        fit = _Fit(effects, max(_FEWEST_DIRECTIONS, max_modules + _SPARE_DIRECTIONS), workers)
        errors, fits = [fit.update_weights()], {}
        for size in track(sizes, "Number of modules", len(sizes)):
            errors.append(fit.add_module(errors[-1]))
            fits[size] = fit.modules[1:].T.copy()
    gains = np.maximum(-np.diff(errors), 0)
    columns = {"error": errors[1:], "gain": gains, "gap": [_gap(gains, fits[size]) for size in sizes]}
    return Curve(pd.DataFrame(columns, pd.Index(sizes, name="n_modules")).iloc[:max_modules], fits)


def _gap(gains: np.ndarray, x: np.ndarray) -> float:
    """How many times the weakest module of a fit outweighs the next few; 0 if two modules are alike."""
    size = x.shape[1]
    if np.triu(np.einsum("il,im->lm", x, x), 1).max() > _COPY_COSINE:
        return 0.0
    kept, rest = gains[:size], gains[size : size + LOOK_AHEAD]
    return float(kept.min() / (rest.max(initial=0) + _DETAIL * kept.mean() + 1e-9))


class _Fit:
    """Coordinate descent within the leading directions of the effects, so that a sweep costs little.

    ``modules`` has unit rows, of which the first is constant; ``weights`` is module x group.
    Errors are shares of the effects' energy.
    """

    def __init__(self, effects: np.ndarray, n_directions: int, workers: Workers) -> None:
        n_groups, n_tfs, _ = effects.shape
        local = Workers(workers.n_threads)
        squares = local.sum(_square, effects)
        self.energy = squares.trace()
        self.modules = np.full((1, n_tfs), n_tfs**-0.5)
        self.weights = np.zeros((1, n_groups))
        leading = eigh(squares, subset_by_index=(max(0, n_tfs - n_directions), n_tfs - 1))[1]
        self.basis = np.linalg.qr(np.hstack([self.modules.T, leading[:, ::-1]]))[0]
        self.cores = np.array(list(local.map(_project, effects, self.basis.astype(np.float32))), np.float64)

    def add_module(self, error_before: float) -> float:
        self.modules = np.vstack([self.modules, self._least_explained()])
        self.weights = np.pad(self.weights, ((0, 1), (0, 0)))
        error = self.update_weights()
        for _ in range(_MAX_SWEEPS):
            self._update_modules()
            error, last = self.update_weights(), error
            if last - error <= _SETTLED * (error_before - error):
                break
        return error

    def update_weights(self) -> float:
        inside = self.modules @ self.basis
        stacked = self.cores.reshape(-1, inside.shape[1])
        self.products = (inside @ stacked.T).reshape(len(inside), *self.cores.shape[:2])
        matches = (self.products @ inside[..., None])[..., 0]
        overlaps = (self.modules @ self.modules.T) ** 2
        descend(self.weights, matches, overlaps, 2 * list(reversed(range(len(overlaps)))))
        return float(1 - np.vdot(self.weights, 2 * matches - overlaps @ self.weights) / self.energy)

    def _update_modules(self) -> None:
        modules, weights = self.modules, self.weights
        pulls = (weights[:, None] @ self.products)[:, 0] @ self.basis.T
        together = weights @ weights.T
        together[np.diag_indices_from(together)] *= -_DAMPING
        for module, pull, shared in zip(modules[1:], pulls[1:], together[1:], strict=True):
            loadings = np.maximum(pull - (modules.dot(module) * shared).dot(modules), 0)
            if (norm := loadings.dot(loadings) ** 0.5) > 0:
                np.divide(loadings, norm, out=module)

    def _least_explained(self) -> np.ndarray:
        """The most useful positive or negative part of one of the residuals' leading directions."""
        inside = self.modules @ self.basis
        residuals = self.cores - (inside.T * self.weights.T[:, None]) @ inside
        stacked = residuals.reshape(-1, residuals.shape[2])
        directions = self.basis @ np.linalg.eigh(stacked.T @ stacked)[1][:, -_TRIED_DIRECTIONS:]
        sides = np.maximum(np.hstack([directions, -directions]), 0)
        sides = sides.compress(sides.any(axis=0), axis=1)
        sides /= np.linalg.norm(sides, axis=0)
        projected = self.basis.T @ sides
        matches = np.einsum("krs,rs->ks", residuals @ projected, projected)
        return sides[:, np.square(np.maximum(matches, 0)).sum(axis=0).argmax()]


def _square(effect: np.ndarray) -> np.ndarray:
    rows = effect[effect.any(axis=1)]
    return (rows.T @ rows).astype(np.float64)


def _project(effect: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return basis.T @ effect @ basis

"""Other ways to solve the tied lasso, and its certificate in plain NumPy."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Problem:
    """The arguments of `kernels.fused_lasso` that define its objective."""

    gram: Array
    cross: Array
    energy: Array
    lambda1: float
    lambda2: float
    coupling: Array
    ridge: float = 0.0

    @classmethod
    def from_cells(cls, x: list[Array], y: list[Array], **penalties: Any) -> "Problem":
        """One (cells, features) and one (cells, targets) array for each state; by default a chain."""
        penalties.setdefault("coupling", np.eye(len(x), k=1) + np.eye(len(x), k=-1))
        return cls(
            gram=np.array([a.T @ a / len(a) for a in x]),
            cross=np.array([a.T @ b / len(a) for a, b in zip(x, y, strict=True)]),
            energy=np.sum([np.mean(b**2, axis=0) for b in y], axis=0),
            **penalties,
        )

    def first_targets(self, n: int) -> "Problem":
        return replace(self, cross=self.cross[..., :n].copy(), energy=self.energy[:n])

    @property
    def laplacian(self) -> Array:
        return self.lambda2 * (np.diag(self.coupling.sum(axis=1)) - self.coupling)

    def hessian(self) -> Array:
        """Dense, over the stacked weights of all states."""
        from scipy.linalg import block_diag

        shift = self.laplacian + self.ridge * np.eye(len(self.gram))
        return block_diag(*self.gram) + np.kron(shift, np.eye(self.gram.shape[1]))

    def certify(self, weights: Array, allowed: Any = True) -> tuple[Array, Array]:
        """The objectives and relative duality gaps of the first targets, as many as ``weights`` holds."""
        cross, energy = self.cross[..., : weights.shape[2]], self.energy[: weights.shape[2]]
        product = self.gram @ weights + np.tensordot(self.laplacian, weights, 1) + self.ridge * weights
        fitted = np.sum(cross * weights, axis=(0, 1))
        error = energy - 2 * fitted + np.sum(weights * product, axis=(0, 1))
        objective = error + self.lambda1 * np.abs(weights).sum(axis=(0, 1))
        steepest = np.abs((cross - product) * allowed).max(axis=(0, 1))
        scale = self.lambda1 / np.maximum(self.lambda1, 2 * steepest)
        dual = 2 * scale * (energy - fitted) - scale**2 * error
        return objective, (objective - dual) / np.maximum(objective, 1e-300)


def lars(problem: Problem, n_targets: int) -> Array:
    """scikit-learn's exact path algorithm, one target at a time."""
    from sklearn.linear_model import lars_path_gram

    hessian = problem.hessian()
    # It stops within float32's epsilon of alpha_min. Scaling the target up makes that small beside lambda1.
    scale = 1e3 / problem.lambda1
    columns = [
        lars_path_gram(
            problem.cross[..., target].ravel() * scale,
            hessian,
            n_samples=1,
            alpha_min=problem.lambda1 / 2 * scale,
            method="lasso",
            max_iter=20 * len(hessian),
            return_path=False,
        )[2]
        for target in range(n_targets)
    ]
    return np.transpose(columns).reshape(*problem.cross.shape[:2], n_targets) / scale


def skglm(problem: Problem, n_targets: int, tol: float = 1e-6) -> Array:
    """skglm's working sets with Anderson acceleration, on a square root of the Hessian."""
    from scipy.linalg import cholesky, solve_triangular
    from skglm import Lasso

    root = np.asfortranarray(cholesky(problem.hessian()))
    responses = solve_triangular(root, problem.cross.reshape(len(root), -1)[:, :n_targets], trans="T")
    alpha = problem.lambda1 / 2 / len(root)
    model = Lasso(alpha=alpha, tol=tol * alpha, fit_intercept=False, max_iter=1000)
    with warnings.catch_warnings(action="ignore"):
        columns = [model.fit(root, response).coef_.copy() for response in responses.T]
    return np.transpose(columns).reshape(*problem.cross.shape[:2], n_targets)


def proximal_gradient(problem: Problem, tol: float = 1e-6, *, xp: Any = np, device: str = "cpu") -> Array:
    """Accelerated proximal gradient on all targets at once, in NumPy or, with ``xp=torch``, on any device.

    Like the kernel's descent, it scales its steps by the diagonal, restarts its momentum, and sets certified
    targets aside.
    """
    gram, cross, energy, ties = (
        xp.asarray(values, device=device)
        for values in (problem.gram, problem.cross, problem.energy, problem.laplacian)
    )
    ties = ties + problem.ridge * xp.eye(len(ties), dtype=ties.dtype, device=device)
    threshold = problem.lambda1 / 2
    diagonal = xp.einsum("kii->ki", gram)[..., None] + 1e-300
    largest = xp.linalg.eigvalsh(gram / xp.sqrt(diagonal) / xp.sqrt(diagonal).mT)[:, -1, None, None]
    step = 1 / (largest * diagonal + 2 * xp.diag(ties)[:, None, None])

    def gradient(at: Any) -> Any:
        return cross - gram @ at - (ties @ at.reshape(len(at), -1)).reshape(at.shape)

    result, weights, ahead = (xp.zeros_like(cross) for _ in range(3))
    pending, age = xp.arange(len(energy), device=device), xp.zeros_like(energy)
    while len(pending):
        for _ in range(10):
            moved = ahead + step * gradient(ahead)
            moved -= xp.clip(moved, -step * threshold, step * threshold)
            change = moved - weights
            age = (age + 1) * (((ahead - moved) * change).sum((0, 1)) <= 0)
            weights, ahead = moved, moved + age / (age + 3) * change
        slope = gradient(weights)
        along, penalty = (slope * weights).sum((0, 1)), threshold * abs(weights).sum((0, 1))
        error = energy - (cross * weights).sum((0, 1)) - along
        scale = threshold / xp.clip(xp.amax(abs(slope), (0, 1)), threshold, None)
        keep = (1 - scale) ** 2 * error + 2 * (penalty - scale * along) > tol * (error + 2 * penalty)
        if not keep.all():
            result[..., pending[~keep]] = weights[..., ~keep]
            cross, energy, weights, ahead, age, pending = (
                values[..., keep] for values in (cross, energy, weights, ahead, age, pending)
            )
    return np.asarray(xp.asarray(result, device="cpu"))

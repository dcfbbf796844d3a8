"""cRegulon's joint factorisation of one TF x TF matrix for each group."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..runtime import require_memory, thread_count, track
from . import _core
from ._checks import check_symmetric, check_values, count, finite_array, native, number, real_array
from ._device import check_device


@dataclass(frozen=True, eq=False)
class Factorization:
    """One fit of ``effects[k] ~ x @ diag(a[k]) @ x.T``.

    Attributes
    ----------
    x
        (M, L) membership of each TF in each module. Rows sum to just under 1.
    a
        (K, L) association of each group with each module. Rows sum to 1, or are zero for a group
        without effects.
    loss
        The squared error of ``x`` and ``a``, summed over the groups.
    n_iter
        The steps taken.
    converged
        Whether ``tol`` stopped the fit.
    """

    x: NDArray[np.float64]
    a: NDArray[np.float64]
    loss: float
    n_iter: int
    converged: bool


class PackedEffects:
    """Effects checked and packed once, for any number of fits. It can be pickled.

    Only the TFs that are not silent (all zero) in a group are kept, in float32.

    Parameters
    ----------
    effects
        A (K, M, M) array or an iterable of (M, M) arrays, each symmetric and non-negative.
    n_threads
        None uses every CPU that the process may use.
    """

    def __init__(self, effects: Iterable[ArrayLike], *, n_threads: int | None = None) -> None:
        n_threads = thread_count(n_threads)
        if hasattr(effects, "shape") or not isinstance(effects, Iterable):
            stack = real_array(np.asanyarray(effects), "effects", ("K", "M", "M"))
            self._packed = _core.PackedEffects(stack.shape[1])
            self._append(stack, n_threads)
            return
        matrices = iter(effects)
        first = real_array(next(matrices, np.empty((0, 0))), "effects[0]", ("M", "M"))
        shape = first.shape
        self._packed = _core.PackedEffects(len(first))
        self._append(first[None], n_threads)
        for k, matrix in enumerate(matrices, start=1):
            self._append(real_array(matrix, f"effects[{k}]", shape)[None], n_threads)

    @property
    def shape(self) -> tuple[int, int, int]:
        """(K, M, M)."""
        return self._packed.n_groups, self._packed.n_tfs, self._packed.n_tfs

    @property
    def energy(self) -> float:
        """The sum of squares, which is the loss of an empty model."""
        return self._packed.energy

    def _append(self, stack: NDArray[np.floating], n_threads: int) -> None:
        n_active = np.count_nonzero(stack.diagonal(axis1=1, axis2=2), axis=1)
        require_memory(4 * float(n_active @ n_active), "The packed effects", "use fewer TFs or groups")
        try:
            self._packed.append(
                native(stack, np.float32 if stack.dtype == np.float32 else np.float64), n_threads
            )
        except ValueError:
            # The kernel notices bad input as it reads it. These slower checks name the place.
            for k, matrix in enumerate(stack, start=self._packed.n_groups):
                check_values(matrix, f"effects[{k}]", non_negative=True)
                check_symmetric(matrix, f"effects[{k}]")
            raise


def factorize(
    effects: Iterable[ArrayLike] | PackedEffects,
    x0: ArrayLike,
    a0: ArrayLike,
    *,
    max_iter: int = 1000,
    tol: float = 1e-6,
    n_threads: int | None = None,
    device: str = "cpu",
) -> Factorization:
    """Fit ``effects[k] ~ x @ diag(a[k]) @ x.T`` by cRegulon's multiplicative updates.

    Parameters
    ----------
    effects
        (K, M, M), symmetric and non-negative, or a `PackedEffects`. Products are formed in float32.
    x0, a0
        The non-negative start, (M, L) and (K, L). Its zeros stay zero.
    max_iter
        The most steps to take.
    tol
        Stop once the loss has changed by at most this share of itself in five steps running.
        With 0, exactly ``max_iter`` steps are taken.
    n_threads
        None uses every CPU that the process may use. The result does not depend on it.
    device
        ``"cpu"`` or ``"cuda"``.
    """
    return factorize_many(
        effects, [(x0, a0)], max_iter=max_iter, tol=tol, n_threads=n_threads, device=device
    )[0]


def factorize_many(
    effects: Iterable[ArrayLike] | PackedEffects,
    starts: Iterable[tuple[ArrayLike, ArrayLike]],
    *,
    max_iter: int = 1000,
    tol: float = 1e-6,
    n_threads: int | None = None,
    device: str = "cpu",
) -> list[Factorization]:
    """Run `factorize` from each ``(x0, a0)`` of ``starts``, which may differ in their number of modules.

    Each result is exactly what `factorize` gives for that start. The starts share their passes over
    the effects, and threads or a GPU are used more fully.
    """
    check_device(device)
    max_iter, tol = count(max_iter, "max_iter", low=0), number(tol, "tol")
    n_threads = thread_count(n_threads)
    if not isinstance(effects, PackedEffects):
        effects = PackedEffects(effects, n_threads=n_threads)
    checked = [_checked_start(x0, a0, effects) for x0, a0 in starts]
    fits = _core.factorize(
        effects._packed,
        checked,
        max_iter=max_iter,
        tol=tol,
        n_threads=n_threads,
        cuda=device == "cuda",
        progress=_progress_of(len(checked)),
    )
    return [Factorization(*fit) for fit in fits]


def _checked_start(
    x0: ArrayLike, a0: ArrayLike, effects: PackedEffects
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    n_groups, n_tfs, _ = effects.shape
    x = finite_array(x0, "x0", (n_tfs, "L"), non_negative=True)
    n_modules = x.shape[1]
    require_memory(
        n_modules * (4 * n_groups * n_tfs + 16 * n_modules),
        f"A fit of {n_modules:,} modules",
        "use fewer modules",
    )
    return x, finite_array(a0, "a0", (n_groups, n_modules), non_negative=True)


def _progress_of(n_starts: int) -> Callable[[int], None]:
    """A callback that moves a progress bar on to a number of finished starts."""
    bar = iter(track(range(n_starts), "Factorising" if n_starts > 1 else None))
    shown = -1

    def show(n_finished: int) -> None:
        nonlocal shown
        shown = max(islice(bar, n_finished - shown), default=shown)

    return show

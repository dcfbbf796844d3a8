"""From TF-pair effects to modules."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import kernels
from ..io import LeftOut
from ..runtime import Workers, log
from .curve import grow
from .networks import require_groups
from .options import Options
from .pairs import significant_pairs
from .result import CRegulonResult
from .starts import best_start


def find_modules(
    effects: ArrayLike,
    *,
    tfs: Sequence[str] | pd.Index | None = None,
    groups: Sequence[Any] | pd.Index | None = None,
    n_modules: int | None = None,
    max_modules: int = Options.max_modules,
    n_starts: int = Options.n_starts,
    max_iter: int = Options.max_iter,
    n_threads: int | None = None,
    device: str = "cpu",
    rng: int = 0,
    client: Any = None,
) -> CRegulonResult:
    """Factorise each group's TF-pair effects as ``X diag(a_k) X'``.

    Parameters
    ----------
    effects
        (groups, TFs, TFs): symmetric matrices with no negative entry.
    tfs, groups
        Names along the axes; by default, numbers.
    n_modules, max_modules, n_starts, max_iter, n_threads, device, rng, client
        As in :func:`fit`.

    Returns
    -------
    A result whose ``network`` and ``subnetworks`` are empty, since effects name no genes.
    """
    options = Options(
        n_modules=n_modules,
        max_modules=max_modules,
        n_starts=n_starts,
        max_iter=max_iter,
        device=device,
        rng=rng,
    )
    values = _checked(effects)
    names = _names(tfs, values.shape[1], "tfs"), _names(groups, len(values), "groups")
    require_groups(names[1])
    return factorize(values, *names, options, Workers(n_threads, client), LeftOut())


def factorize(
    effects: np.ndarray,
    tfs: pd.Index,
    groups: pd.Index,
    options: Options,
    workers: Workers,
    left_out: LeftOut,
) -> CRegulonResult:
    """Choose the number of modules and a start, then run the published iteration."""
    if options.n_modules is not None and options.n_modules > len(tfs):
        raise ValueError(f"n_modules is {options.n_modules}, but there are only {len(tfs)} TFs.")
    packed = kernels.PackedEffects(effects, n_threads=workers.n_threads)
    if packed.energy == 0:
        raise ValueError(
            "Every TF-pair effect is zero: no TFs both share targets and are expressed in a group."
        )
    curve = grow(effects, options.n_modules or min(options.max_modules, max(2, len(tfs) // 3)), workers)
    size, rule = (options.n_modules, "given") if options.n_modules else curve.choose()
    if curve.is_clear(size):  # the curve has then found every module, which random starts may not
        start = curve.start(size)
    else:
        start = best_start(
            effects.mean(axis=0), size, n_starts=options.n_starts, rng=options.rng, workers=workers
        )
    fit = kernels.factorize(
        packed,
        start,
        np.full((len(groups), size), 1 / size),
        max_iter=options.max_iter,
        n_threads=workers.n_threads,
        device=options.device,
    )
    if not fit.converged:
        log.warning("cRegulon's factorisation did not converge in %d steps: raise max_iter", fit.n_iter)
    order = _order(fit.x, fit.a)
    left_out.add("modules", "came out empty", size - len(order))
    modules = pd.Index([f"M{number + 1}" for number in range(len(order))], name="module")
    membership = pd.DataFrame(fit.x[:, order].astype(np.float64), tfs.rename("tf"), modules)
    return CRegulonResult(
        membership=membership,
        association=pd.DataFrame(fit.a[:, order].astype(np.float64), groups.rename("group"), modules),
        pairs=significant_pairs(membership),
        curve=curve.table,
        chosen_by=rule,
        converged=bool(fit.converged),
        n_iter=int(fit.n_iter),
        params=asdict(options),
        left_out=left_out.frame(),
    )


def _order(x: np.ndarray, a: np.ndarray) -> np.ndarray:
    """The modules that hold anything, by the group that uses each most, then by strength."""
    order = np.lexsort((-a.max(axis=0), a.argmax(axis=0)))
    return order[np.minimum(x.max(axis=0), a.max(axis=0))[order] > 0]


def _checked(effects: ArrayLike) -> np.ndarray:
    values = np.asarray(effects)
    if values.ndim != 3 or values.shape[1] != values.shape[2] or values.shape[1] < 2:
        raise ValueError(
            f"effects must have shape (groups, TFs, TFs), with two TFs or more, not {values.shape}."
        )
    # Scale does not move the fit. A power of two brings any scale within float32, without rounding.
    scale = 2.0 ** -math.frexp(values.max(initial=0))[1]
    return np.ascontiguousarray(values * scale, np.float32)


def _names(names: Sequence[Any] | pd.Index | None, count: int, what: str) -> pd.Index:
    index = pd.Index(range(count) if names is None else list(names))
    if len(index) != count or not index.is_unique:
        raise ValueError(f"{what} must hold {count} distinct names, to match effects, not {index.nunique()}.")
    return index

"""The simulator's TFs: their modules, the drivers of each group, and their activity in a cell."""

from dataclasses import dataclass

import numpy as np

_SHARE_IN_MODULES = 0.75
_SHARE_IN_TWO_MODULES = 0.1
_SHARE_REWIRED = 0.15
_DRIVERS_A_GROUP = 2
# Natural logarithms of activity, where 0 occupies a site half of the time.
_SILENT, _MODULE_RISE, _DRIVER_RISE = -2.0, 2.2, 1.2
_MODULE_NOISE, _TF_NOISE, _GROUP_NOISE = 0.15, 0.5, 0.15


@dataclass(frozen=True)
class Regulators:
    """TF x module ``membership``, group x module ``association``, group x TF ``drivers`` and ``resting``."""

    membership: np.ndarray
    association: np.ndarray
    drivers: np.ndarray
    resting: np.ndarray
    rewired: np.ndarray

    def activity(self, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw cell x TF activity: a module's TFs vary together, and each also on its own."""
        use = (self.association / self.association.max(axis=1, keepdims=True))[groups]
        use = use + rng.normal(0, _MODULE_NOISE, use.shape)
        level = self.resting[groups] + _MODULE_RISE * use @ self.membership.T
        return np.exp(level + rng.normal(0, _TF_NOISE, level.shape)).astype(np.float32)


def plant_regulators(n_tfs: int, n_modules: int, n_groups: int, rng: np.random.Generator) -> Regulators:
    """Put most TFs in modules; the others are active everywhere."""
    membership = _membership(n_tfs, n_modules, rng)
    association = _association(n_groups, n_modules, rng)
    drivers = np.zeros((n_groups, n_tfs), dtype=bool)
    for group, module in enumerate(association.argmax(axis=1)):
        members = rng.permutation(np.flatnonzero(membership[:, module]))
        least_used = members[np.argsort(drivers[:, members].sum(axis=0), kind="stable")]
        drivers[group, least_used[:_DRIVERS_A_GROUP]] = True
    resting = _SILENT * membership.any(axis=1) + _DRIVER_RISE * drivers
    return Regulators(
        membership=membership,
        association=association,
        drivers=drivers,
        resting=resting + rng.normal(0, _GROUP_NOISE, resting.shape),
        rewired=rng.permutation(n_tfs) < max(1, round(_SHARE_REWIRED * n_tfs)),
    )


def _membership(n_tfs: int, n_modules: int, rng: np.random.Generator) -> np.ndarray:
    members = rng.permutation(n_tfs)[: max(2 * n_modules, round(_SHARE_IN_MODULES * n_tfs))]
    membership = np.zeros((n_tfs, n_modules))
    membership[members, np.arange(len(members)) % n_modules] = 1
    shared = members[: int(_SHARE_IN_TWO_MODULES * len(members))]
    membership[shared, rng.integers(n_modules, size=len(shared))] = 1
    return membership / np.maximum(membership.sum(axis=1, keepdims=True), 1)


def _association(n_groups: int, n_modules: int, rng: np.random.Generator) -> np.ndarray:
    """Give every group a main module and every module a main group; most groups use one more."""
    association = np.zeros((n_groups, n_modules))
    second = rng.uniform(0.3, 0.7, n_groups) * (rng.random(n_groups) < 0.7)
    association[np.arange(n_groups), rng.integers(n_modules, size=n_groups)] = second
    turn = np.arange(max(n_groups, n_modules))
    association[turn % n_groups, turn % n_modules] = 1
    return association / association.sum(axis=1, keepdims=True)

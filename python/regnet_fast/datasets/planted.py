"""Networks and TF-pair effects with known modules, for judging cRegulon without simulating cells."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

SHARED_TFS = 0.1


@dataclass(frozen=True)
class PlantedNetworks:
    """One TF x gene network for each group, mean expression (group x gene), and the truth behind them."""

    networks: dict[str, pd.DataFrame]
    expression: pd.DataFrame
    membership: pd.DataFrame
    association: pd.DataFrame


@dataclass(frozen=True)
class PlantedEffects:
    """A (groups, TFs, TFs) array of pair effects, and the truth behind it."""

    effects: np.ndarray
    membership: pd.DataFrame
    association: pd.DataFrame


def planted_networks(
    *, n_modules: int = 9, n_groups: int = 17, n_tfs: int = 200, n_genes: int = 2000, rng: int = 0
) -> PlantedNetworks:
    """Draw networks in which the TFs of a module share targets, in the groups that use the module.

    Scores also carry TF and gene effects, false edges and log-normal noise, and TFs miss two in five
    of their module's targets. A TF is expressed most where its module is used.
    """
    random = np.random.default_rng(rng)
    membership, association = _plant(n_modules, n_groups, n_tfs, random)
    genes = pd.Index(_names("G", n_genes))
    targets = (random.random((n_modules, n_genes)) < 0.06).astype(np.float32)
    level = np.outer(random.lognormal(0, 0.5, n_tfs), random.lognormal(0, 0.5, n_genes)).astype(np.float32)
    binds = random.random(level.shape, dtype=np.float32) < 0.6
    false_edges = random.random(level.shape, dtype=np.float32) < 0.1
    networks = {}
    for group, usage in association.iterrows():
        scores = (membership * usage).to_numpy(np.float32) @ targets
        scores = (20 * scores * binds + false_edges + np.float32(0.1)) * level
        scores *= np.exp(0.5 * random.standard_normal(level.shape, dtype=np.float32))
        networks[str(group)] = pd.DataFrame(scores, index=membership.index, columns=genes, copy=False)
    activity = association @ membership.T
    tf_expression = (
        (0.05 + activity) * random.lognormal(0, 0.3, activity.shape) * random.lognormal(0, 1, n_tfs)
    )
    gene_expression = pd.DataFrame(random.lognormal(0, 1, (n_groups, n_genes)), association.index, genes)
    return PlantedNetworks(networks, tf_expression.join(gene_expression), membership, association)


def planted_effects(
    *, n_modules: int = 9, n_groups: int = 17, n_tfs: int = 200, noise: float = 0.05, rng: int = 0
) -> PlantedEffects:
    """Draw ``X diag(a_k) X'`` for each group, with Gaussian noise of SD ``noise``, clipped at zero."""
    random = np.random.default_rng(rng)
    membership, association = _plant(n_modules, n_groups, n_tfs, random)
    x = membership.to_numpy()
    effects = np.empty((n_groups, n_tfs, n_tfs), np.float32)
    for effect, usage in zip(effects, association.to_numpy(), strict=True):
        errors = np.triu(random.normal(0, noise, effect.shape))
        effect[:] = np.maximum((x * usage) @ x.T + errors + np.triu(errors, 1).T, 0)
    return PlantedEffects(effects, membership, association)


def five_tf_networks(*, rng: int = 0) -> PlantedNetworks:
    """Draw the example of Feng et al. (2025): five TFs, ten genes, two modules that share TF3, three types.

    Expression is Poisson around the paper's production rates, averaged over 1,000 cells a type;
    the paper drew it with SERGIO.
    """
    random = np.random.default_rng(rng)
    tfs, genes, modules = _names("TF", 5), _names("G", 10), _names("M", 2)
    membership = pd.DataFrame([[1, 0], [1, 0], [0.5, 0.5], [0, 1], [0, 1]], tfs, modules)
    association = pd.DataFrame([[0.8, 0.2], [0.5, 0.5], [0.2, 0.8]], _names("group", 3), modules)
    module_of_gene = np.repeat([0, 1], 5)
    inside = membership.to_numpy()[:, module_of_gene] > 0
    strong = random.random(inside.shape) < np.where(inside, 0.8, 0.2)
    base = 0.8 * strong + random.uniform(0, 0.2, inside.shape)
    networks = {}
    for group, usage in association.iterrows():
        redrawn = inside & (random.random(inside.shape) >= usage.to_numpy()[module_of_gene])
        networks[str(group)] = pd.DataFrame(np.where(redrawn, random.random(inside.shape), base), tfs, genes)
    rates = 0.5 + 0.1 * np.sign(association - 0.5) @ membership.T
    expression = pd.DataFrame(random.poisson(1000 * rates) / 1000, association.index, tfs)
    return PlantedNetworks(networks, expression, membership, association)


def _plant(
    n_modules: int, n_groups: int, n_tfs: int, random: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Modules of unequal size that share a tenth of the TFs; each leads in one group or more."""
    if not 2 <= n_modules <= n_tfs // 3:
        raise ValueError(f"n_modules must be from 2 to a third of the {n_tfs} TFs, not {n_modules}")
    bounds = np.cumsum(random.uniform(0.7, 1.3, n_modules))
    home = np.searchsorted(bounds / bounds[-1], (random.permutation(n_tfs) + 0.5) / n_tfs)
    x = np.eye(n_modules)[home]
    shared = np.flatnonzero(random.random(n_tfs) < SHARED_TFS)
    x[shared, random.integers(n_modules, size=len(shared))] += 1

    a = np.zeros((n_groups, n_modules))
    a[np.arange(n_groups), random.integers(n_modules, size=n_groups)] = random.uniform(0.2, 0.6, n_groups)
    turns = np.arange(max(n_groups, n_modules))
    a[turns % n_groups, turns % n_modules] = random.uniform(0.7, 1.0, len(turns))
    modules = _names("M", n_modules)
    return (
        pd.DataFrame(x / x.sum(axis=1, keepdims=True), _names("TF", n_tfs), modules),
        pd.DataFrame(a / a.sum(axis=1, keepdims=True), _names("group", n_groups), modules),
    )


def _names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]

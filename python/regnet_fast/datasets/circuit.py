"""The simulator's causal model: TF activity sets occupancy, then accessibility, then expression."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from .layout import MAX_PEAKS_A_GENE, Layout, lay_out
from .regulators import Regulators, plant_regulators

_MAX_REGULATORS = 5
_SHARE_LINKED = 0.8
_SHARE_REPRESSED = 0.1
_USUAL_OCCUPANCY = 0.35
_MEAN_RNA, _MEAN_TF_RNA, _MEAN_ATAC = 0.6, 1.0, 0.08


@dataclass(frozen=True)
class Circuit:
    """Everything that is the same in every cell. Genes are the TFs, then their targets.

    ``sites`` lists bound sites as ``tf, peak, active``, by position. ``effects[state]`` (peak x TF) is the
    rise of log accessibility with occupancy, and ``links`` (gene x peak) that of log expression with it.
    """

    layout: Layout
    regulators: Regulators
    programme: np.ndarray
    sites: pd.DataFrame
    effects: list[sparse.csr_array]
    links: sparse.csr_array
    gene_level: np.ndarray
    peak_level: np.ndarray

    @property
    def genes(self) -> pd.Index:
        return pd.Index(self.layout.genes["gene"]).rename(None)

    @property
    def tfs(self) -> pd.Index:
        return self.genes[: len(self.regulators.membership)]

    @property
    def peaks(self) -> pd.Index:
        return pd.Index(self.layout.peaks["peak"]).rename(None)

    def expected(self, activity: np.ndarray, state: int) -> tuple[np.ndarray, np.ndarray]:
        """Mean RNA and ATAC counts, at average depth, of cells in one state."""
        occupancy = activity / (1 + activity)
        opening = self.effects[state] @ np.ascontiguousarray(occupancy.T - _USUAL_OCCUPANCY)
        rna = np.exp(self.links @ opening)
        rna[: activity.shape[1]] = activity.T
        return rna.T * self.gene_level, np.exp(opening).T * self.peak_level


def numbered(prefix: str, count: int) -> pd.Index:
    """Names that sort in their own order."""
    return pd.Index([f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)])


def build_circuit(
    *,
    n_groups: int,
    n_states: int,
    n_tfs: int,
    n_genes: int,
    n_peaks: int,
    n_modules: int,
    rng: np.random.Generator,
) -> Circuit:
    """Draw a circuit with ``n_genes`` target genes besides the TFs."""
    _check_sizes(n_groups, n_states, n_tfs, n_genes, n_peaks, n_modules)
    layout = lay_out(numbered("TF", n_tfs).append(numbered("Gene", n_genes)), n_peaks, rng)
    regulators = plant_regulators(n_tfs, n_modules, n_groups, rng)
    pools, shares = _programmes(regulators)
    programme = rng.choice(len(pools), size=n_tfs + n_genes, p=shares)
    host, promoter = layout.peaks["host"].to_numpy(), layout.peaks["promoter"].to_numpy()
    active = _active_sites(pools, programme, layout, regulators.rewired, rng)
    linked = (host >= n_tfs) & (promoter | (rng.random(n_peaks) < _SHARE_LINKED))
    gene_level = _MEAN_RNA * spread(1.0, n_tfs + n_genes, rng)
    gene_level[:n_tfs] = _MEAN_TF_RNA * spread(0.5, n_tfs, rng)
    return Circuit(
        layout=layout,
        regulators=regulators,
        programme=programme,
        sites=_with_idle_sites(active, pools, programme[host], promoter, rng),
        effects=[_effects(active, time, (n_peaks, n_tfs)) for time in np.linspace(0, 1, n_states)],
        links=_links(np.flatnonzero(linked), host, n_tfs + n_genes, rng),
        gene_level=gene_level,
        peak_level=_MEAN_ATAC * spread(0.7, n_peaks, rng) * np.where(promoter, 3, 1).astype(np.float32),
    )


def spread(sigma: float, size: int, rng: np.random.Generator) -> np.ndarray:
    """Log-normal factors with mean 1."""
    return rng.lognormal(-(sigma**2) / 2, sigma, size).astype(np.float32)


def _check_sizes(
    n_groups: int, n_states: int, n_tfs: int, n_genes: int, n_peaks: int, n_modules: int
) -> None:
    if min(n_groups, n_states, n_modules, n_genes) < 1:
        raise ValueError("n_groups, n_states, n_modules and n_genes must each be at least 1.")
    if n_tfs < 2 * n_modules:
        raise ValueError(f"{n_modules} modules need at least {2 * n_modules} TFs, but n_tfs is {n_tfs}.")
    most = MAX_PEAKS_A_GENE * (n_tfs + n_genes)
    if not 4 <= n_peaks <= most:
        raise ValueError(f"n_peaks must be from 4 to {most} ({MAX_PEAKS_A_GENE} a gene), not {n_peaks}.")


def _programmes(regulators: Regulators) -> tuple[np.ndarray, np.ndarray]:
    """The pools that genes draw regulators from (programme x TF odds), and each pool's share of the genes.

    There is a pool for each module, one for each group's drivers, one of the TFs that are active everywhere,
    and an empty one for housekeeping genes.
    """
    modules, drivers = regulators.membership.T, regulators.drivers
    everywhere = ~modules.any(axis=0)
    with_partners = 100 * drivers + modules[regulators.association.argmax(axis=1)]
    pools = np.vstack([modules, with_partners, everywhere, np.zeros_like(everywhere)])
    kinds = np.array([len(modules), len(drivers), 1, 1])
    return pools, np.repeat(np.array([0.55, 0.15, 0.2, 0.1]) / kinds, kinds)


def _draw_from_pools(
    pools: np.ndarray, programme: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """For each item, ``size`` TFs drawn with replacement from its programme's pool; -1 from an empty pool."""
    drawn = np.full((len(programme), size), -1)
    for index in np.flatnonzero(pools.any(axis=1)):
        items = np.flatnonzero(programme == index)
        drawn[items] = rng.choice(pools.shape[1], (len(items), size), p=pools[index] / pools[index].sum())
    return drawn


def _active_sites(
    pools: np.ndarray, programme: np.ndarray, layout: Layout, rewired: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """Each gene has a few regulators, and each of its peaks binds some of them: so TFs co-bind."""
    host, promoter = layout.peaks["host"].to_numpy(), layout.peaks["promoter"].to_numpy()
    tfs = _draw_from_pools(pools, programme, _MAX_REGULATORS, rng)
    tfs[:, -1] = np.where(rng.random(len(tfs)) < 0.3, rng.integers(len(rewired), size=len(tfs)), -1)
    sign = np.where(rng.random(tfs.shape) < _SHARE_REPRESSED, -1, 1)
    # A rewired TF loses (-1) or gains (+1) a target over the states.
    trend = rng.choice([-1, 1], tfs.shape) * rewired[tfs]
    binds = rng.random((len(host), _MAX_REGULATORS)) < np.where(promoter, 0.3, 0.65)[:, None]
    peak, slot = np.nonzero(binds & (tfs[host] >= 0))
    edge = host[peak], slot
    sites = pd.DataFrame({"tf": tfs[edge], "peak": peak, "effect": sign[edge], "trend": trend[edge]})
    sites = sites.drop_duplicates(["tf", "peak"])
    crowd = np.bincount(sites["peak"])[sites["peak"]]
    return sites.assign(effect=sites["effect"] * rng.uniform(1.5, 3.0, len(sites)) / np.sqrt(crowd))


def _with_idle_sites(
    active: pd.DataFrame,
    pools: np.ndarray,
    programme: np.ndarray,
    promoter: np.ndarray,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Add sites that are bound to no effect: partners of a peak's TFs, and sticky TFs at crowded peaks."""
    n_peaks, n_tfs = len(programme), pools.shape[1]
    partner = _draw_from_pools(pools, programme, 1, rng)[:, 0]
    joined = np.flatnonzero((partner >= 0) & (rng.random(n_peaks) < 0.5))
    crowded = np.repeat(
        np.arange(n_peaks), rng.poisson(spread(1.0, n_peaks, rng) * np.where(promoter, 2, 0.5))
    )
    sticky = rng.choice(n_tfs, len(crowded), p=rng.dirichlet(np.ones(n_tfs)))
    idle = pd.DataFrame(
        {"tf": np.r_[partner[joined], sticky], "peak": np.r_[joined, crowded], "active": False}
    )
    sites = pd.concat([active[["tf", "peak"]].assign(active=True), idle]).drop_duplicates(["tf", "peak"])
    return sites.sort_values(["tf", "peak"], ignore_index=True)


def _effects(active: pd.DataFrame, time: float, shape: tuple[int, int]) -> sparse.csr_array:
    strength = np.choose(active["trend"].to_numpy() + 1, [1 - time, 1, time]) * active["effect"].to_numpy()
    effects = sparse.csr_array((strength.astype(np.float32), (active["peak"], active["tf"])), shape=shape)
    effects.eliminate_zeros()
    return effects


def _links(peaks: np.ndarray, host: np.ndarray, n_genes: int, rng: np.random.Generator) -> sparse.csr_array:
    genes = host[peaks]
    weight = rng.uniform(0.8, 2.0, len(peaks)) / np.bincount(genes)[genes]
    return sparse.csr_array((weight.astype(np.float32), (genes, peaks)), shape=(n_genes, len(host)))

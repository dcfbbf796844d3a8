"""cRegulon from networks to modules against NumPy, and PECA2's scores against SciPy."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ... import cregulon, datasets
from ...cregulon.given import given_networks
from ...cregulon.given_expression import given_specificity
from ...cregulon.options import Options
from ...cregulon.peca import GroupState, Peca
from ...cregulon.pipeline import networks_to_modules
from ...io import LeftOut
from ...runtime import Workers
from ..baselines.cregulon import modules_numpy, peca_scipy, peca_scipy_dense, targets_numpy
from ..contest import Baseline, Contest, Scale

# groups, TFs, genes, modules
_NETWORKS = {"quick": (8, 200, 3000, 6), "paper": (54, 700, 18_000, 25), "large": (30, 1600, 18_000, 40)}
# groups, TFs, genes, peaks
_MULTIOMES = {
    "quick": (6, 200, 3000, 20_000),
    "paper": (54, 700, 18_000, 150_000),
    "large": (100, 1600, 30_000, 400_000),
}
_LINKS_A_GENE, _SHARE_BOUND, _SHARE_OPEN = 25, 0.05, 0.6


def contests(scale: Scale, *, n_threads: int, device: str) -> Iterator[Contest]:
    if device == "cpu":
        yield from _network_contests(*_NETWORKS[scale], n_threads)
        yield _peca_contest(*_MULTIOMES[scale], Workers(n_threads))


def _network_contests(
    n_groups: int, n_tfs: int, n_genes: int, n_modules: int, n_threads: int
) -> Iterator[Contest]:
    """As far as the modules, and then the whole call, which also finds pairs, target scores and edges."""
    planted = datasets.planted_networks(n_modules=n_modules, n_groups=n_groups, n_tfs=n_tfs, n_genes=n_genes)
    size, workers = f"K={n_groups} M={n_tfs} genes={n_genes} L={n_modules}", Workers(n_threads)
    networks, left_out = given_networks(planted.networks, LeftOut()), LeftOut()
    esi = given_specificity(planted.expression, networks, workers, left_out)

    def to_modules() -> cregulon.CRegulonResult:
        return networks_to_modules(networks, esi, Options(n_modules=n_modules), workers, left_out)[0]

    matrices = [network.to_numpy() for network in planted.networks.values()]
    baseline = partial(modules_numpy, matrices, esi.to_numpy(), n_modules, to_modules().n_iter, workers)
    yield Contest(
        "cregulon networks to modules", size, to_modules, [Baseline("NumPy float32", baseline)], _same_modules
    )
    yield Contest(
        "cregulon.fit_networks",
        size,
        partial(
            cregulon.fit_networks,
            planted.networks,
            expression=planted.expression,
            n_modules=n_modules,
            n_threads=n_threads,
        ),
        [Baseline("NumPy float32", lambda: targets_numpy(matrices, baseline(), workers))],
        _same_targets,
    )


def _same_targets(result: cregulon.CRegulonResult, targets: list[tuple[np.ndarray, np.ndarray]]) -> bool:
    assert result.target_scores is not None
    weights = result.network.groupby("group", observed=True)["weight"]
    return all(
        np.allclose(np.sort(ours, axis=1), np.sort(theirs, axis=1), atol=1e-3 * theirs.max())
        and np.array_equal(edges.iloc[: len(strongest)], strongest[: len(edges)])
        for ours, (_, edges), (theirs, strongest) in zip(result.target_scores, weights, targets, strict=True)
    )


def _same_modules(result: cregulon.CRegulonResult, x: np.ndarray) -> bool:
    differences = np.abs(result.membership.to_numpy()[:, :, None] - x[:, None, :]).max(axis=0)
    return bool(differences.min(axis=1).max() < 0.01)


def random_multiome(n_groups: int, n_tfs: int, n_genes: int, n_peaks: int) -> tuple[Peca, list[GroupState]]:
    """Genes in no order along the genome, each linked to the peaks around it."""
    random = np.random.default_rng(0)
    peaks = random.integers(n_peaks - _LINKS_A_GENE, size=(n_genes, 1)) + np.arange(_LINKS_A_GENE)
    strengths = -np.sort(-random.random(peaks.shape, np.float32))
    structure = peaks.ravel().astype(np.int32), np.arange(0, peaks.size + 1, _LINKS_A_GENE, dtype=np.int32)
    model = Peca(
        sparse.csr_array((strengths.ravel(), *structure), shape=(n_genes, n_peaks)),
        sparse.random_array(
            (n_peaks, n_tfs), density=_SHARE_BOUND, format="csr", dtype=np.float32, rng=random
        ),
        1 + random.random((n_genes, n_tfs), np.float32),
    )

    def levels(size: int, share: float) -> np.ndarray:
        return random.random(size, np.float32) * (random.random(size) < share)

    return model, [
        GroupState(levels(n_peaks, _SHARE_OPEN), levels(n_tfs, 0.9), levels(n_genes, 0.9))
        for _ in range(n_groups)
    ]


def _peca_contest(n_groups: int, n_tfs: int, n_genes: int, n_peaks: int, workers: Workers) -> Contest:
    model, states = random_multiome(n_groups, n_tfs, n_genes, n_peaks)

    def sample(score: Callable[..., np.ndarray], *shared: Any) -> np.ndarray:
        return np.array([scores[:, ::97].copy() for scores in workers.map(score, states, *shared)])

    return Contest(
        "cregulon PECA2",
        f"K={n_groups} M={n_tfs} genes={n_genes} peaks={n_peaks}",
        partial(sample, model.scores),
        [
            Baseline("SciPy sparse", partial(sample, peca_scipy, model)),
            Baseline(
                "SciPy sparse x dense", lambda: sample(peca_scipy_dense, model, model.binding.toarray())
            ),
        ],
        lambda ours, theirs: np.allclose(ours, theirs, rtol=1e-4),
    )

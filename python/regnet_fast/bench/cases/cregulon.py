"""cRegulon from networks to modules against NumPy, and PECA2's scores against SciPy."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ... import cregulon, datasets
from ...cregulon.peca import GroupState, Peca
from ...runtime import Workers
from ..baselines.cregulon import modules_numpy, peca_scipy, peca_scipy_dense
from ..contest import Baseline, Contest, Scale

# groups, TFs, genes, modules
_NETWORKS = {"quick": (8, 200, 3000, 6), "paper": (54, 700, 18_000, 25), "large": (54, 1600, 18_000, 40)}
# groups, TFs, genes, peaks
_MULTIOMES = {
    "quick": (6, 200, 3000, 20_000),
    "paper": (54, 700, 18_000, 150_000),
    "large": (100, 1600, 30_000, 400_000),
}
_LINKS_A_GENE, _SHARE_BOUND, _SHARE_OPEN = 25, 0.05, 0.6


def contests(scale: Scale, *, n_threads: int, device: str) -> Iterator[Contest]:
    if device == "cpu":
        yield _modules_contest(*_NETWORKS[scale], n_threads)
        yield _peca_contest(*_MULTIOMES[scale], Workers(n_threads))


def _modules_contest(n_groups: int, n_tfs: int, n_genes: int, n_modules: int, n_threads: int) -> Contest:
    """Ours is the whole public call, with pairs and sub-networks; the baseline stops at the modules."""
    planted = datasets.planted_networks(n_modules=n_modules, n_groups=n_groups, n_tfs=n_tfs, n_genes=n_genes)
    ours = partial(
        cregulon.fit_networks,
        planted.networks,
        expression=planted.expression,
        n_modules=n_modules,
        n_threads=n_threads,
    )
    known = ours()
    assert known.specificity is not None
    networks, esi = (
        [network.to_numpy() for network in planted.networks.values()],
        known.specificity.to_numpy(),
    )
    return Contest(
        "cregulon.fit_networks",
        f"K={n_groups} M={n_tfs} genes={n_genes} L={n_modules}",
        ours,
        [
            Baseline(
                "NumPy float32",
                partial(modules_numpy, networks, esi, n_modules, known.n_iter, Workers(n_threads)),
            )
        ],
        _same_modules,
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

"""Components, neighbours, markers and AUPR, against scikit-learn and SciPy."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse, stats
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import average_precision_score
from sklearn.neighbors import NearestNeighbors

from ... import io, metrics, pp
from ...runtime import Workers
from ..contest import Baseline, Contest, Scale

_SHAPES = {"quick": (1_500, 2_000), "paper": (16_000, 10_000), "large": (160_000, 10_000)}
_N_TYPES = 12
_N_COMPONENTS = 100
_K = 15
_PEER_QUERIES = 4_000


def typed_counts(n_cells: int, n_genes: int, n_types: int = _N_TYPES) -> AnnData:
    """Counts of cells of several types that also vary within a type, with about 6% of the values stored."""
    random = np.random.default_rng(0)
    types = random.integers(n_types, size=n_cells)
    programmes = random.lognormal(0, 1, n_genes) * random.lognormal(0, 1, (n_types + 20, n_genes))
    pools = np.array(
        [random.choice(n_genes, 20 * n_genes, p=odds / odds.sum()) for odds in programmes], np.int32
    )
    depth, blocks = n_genes // 14, []
    for block in np.array_split(types, -(-n_cells // 4096)):
        own = np.column_stack([block, block, n_types + random.integers(20, size=(len(block), 2))])
        genes = pools[own[:, np.arange(depth) % 4], random.integers(pools.shape[1], size=(len(block), depth))]
        parts = np.ones(genes.size, np.float32), genes.ravel(), depth * np.arange(len(block) + 1)
        blocks.append(sparse.csr_matrix(parts, shape=(len(block), n_genes)))
        blocks[-1].sum_duplicates()
    obs = pd.DataFrame({"type": pd.Categorical(types)}, index=np.arange(n_cells).astype(str))
    return AnnData(sparse.vstack(blocks, format="csr"), obs=obs)


def contests(scale: Scale, *, n_threads: int, device: str) -> Iterator[Contest]:
    if device != "cpu":
        return
    data, workers = typed_counts(*_SHAPES[scale]), Workers(n_threads)
    size = "{:,} cells, {:,} genes".format(*data.shape)

    def components() -> np.ndarray:
        return pp.components(
            io.open_dataset(data).rna, n_components=_N_COMPONENTS, center=False, workers=workers
        )

    peer = Baseline(
        "scikit-learn", partial(TruncatedSVD(_N_COMPONENTS, random_state=0).fit_transform, data.X)
    )
    yield Contest("pp.components", size, components, [peer], _same_leading_variance)

    points = components()
    queries = points[:_PEER_QUERIES]
    search = NearestNeighbors(n_neighbors=_K + 1, algorithm="brute").fit(points)
    yield Contest(
        "pp.neighbors",
        f"{len(points):,} points in {_N_COMPONENTS} dimensions",
        partial(pp.neighbors, points, _K, workers=workers),
        [Baseline("scikit-learn", partial(search.kneighbors, queries), len(queries) / len(points))],
        lambda ours, theirs: bool(
            np.isclose(ours[1][: len(queries)].mean(), theirs[0][:, 1:].mean(), rtol=5e-3)
        ),
    )
    yield Contest(
        "pp.markers",
        size,
        partial(pp.markers, data, groupby="type", n_threads=n_threads),
        [Baseline("SciPy", partial(_plain_markers, data))],
        lambda ours, t: np.allclose(ours["t"], t[ours["group"], ours["gene"].astype(int)], rtol=1e-3),
    )

    random = np.random.default_rng(0)
    truth = random.random(100 * len(points)) < 0.05
    scores = random.normal(truth)
    peer = Baseline("scikit-learn", partial(average_precision_score, truth, scores))
    yield Contest(
        "metrics.aupr", f"{len(scores):,} scores", partial(metrics.aupr, scores, truth), [peer], np.allclose
    )


def _same_leading_variance(ours: np.ndarray, theirs: np.ndarray) -> bool:
    energies = [np.square(points[:, :_N_TYPES], dtype=np.float64).sum() for points in (ours, theirs)]
    return bool(np.isclose(energies[0], energies[1], rtol=5e-3))


def _plain_markers(data: Any) -> np.ndarray:
    """Welch's t and its FDR for each type, from each type's rows in turn. Returns types x genes of t."""
    logs = (sparse.diags_array(1e4 / np.ravel(data.X.sum(axis=1))) @ sparse.csr_array(data.X)).log1p()
    logs = logs.astype(np.float64)  # sums of many cells in float32 would put t out by 0.5%
    groups = [logs[rows] for rows in data.obs.groupby("type", observed=True).indices.values()]
    sums = np.array(
        [[rows.sum(axis=0), rows.power(2).sum(axis=0), (rows > 0).sum(axis=0)] for rows in groups]
    )
    sizes, sides = np.array([[rows.shape[0]] for rows in groups]), []
    for moments, n in ((sums, sizes), (sums.sum(axis=0) - sums, sizes.sum() - sizes)):
        mean = moments[:, 0] / n
        sides += [mean, np.sqrt(np.maximum(moments[:, 1] - n * mean**2, 1e-12) / (n - 1)), n]
    test = stats.ttest_ind_from_stats(*sides, equal_var=False)
    stats.false_discovery_control(test.pvalue, axis=1)
    return test.statistic

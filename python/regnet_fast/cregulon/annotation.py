"""An atlas's modules in new RNA-only data: the authors' ``annot`` mode.

With expression E (gene x cell) and the atlas's membership Q, it fits ``E ~ R' X H`` and ``Q ~ X A`` together.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..genome.correlation import unit_rows
from ..io import Block, Modality, Result, Table, open_dataset, read_csv_matrix
from ..kernels._product import sparse_product
from ..runtime import Workers, blas_threads, log, require_memory, track
from .descent import descend
from .result import CRegulonResult

_DELTA = np.float32(1e-3)
_CELL_STEPS = 100
_TOLERANCE, _CALM_STEPS = 1e-4, 5
_LEAST_CPM = 1


@dataclass(kw_only=True, repr=False)
class AtlasAnnotation(Result):
    """Programmes of new cells, and their likeness to the modules of an atlas.

    Attributes
    ----------
    membership
        TF x programme (X).
    regulation
        TF x gene (R).
    association
        Programme x atlas module (A); rows sum to about 1.
    activity
        Cell x programme (H').
    cells
        Cell x atlas module (H' A), with rows that sum to 1.
    """

    membership: pd.DataFrame
    regulation: pd.DataFrame
    association: pd.DataFrame
    activity: pd.DataFrame
    cells: pd.DataFrame
    converged: bool
    n_iter: int

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ["membership", "regulation", "association", "activity"]
        return {name: getattr(self, name) for name in names} | {"cell_scores": self.cells}

    def cell_scores(self) -> dict[str, pd.DataFrame]:
        return {"atlas_modules": self.cells, "programmes": self.activity}


def annot(
    data: Any,
    atlas: CRegulonResult | Table,
    *,
    n_programmes: int | None = None,
    layer: str | None = None,
    max_cells: int = 5000,
    max_iter: int = 500,
    n_threads: int | None = None,
    rng: int = 0,
    client: Any = None,
) -> AtlasAnnotation:
    """Describe RNA-only cells by the modules of an atlas, of which only the TF membership is needed.

    Parameters
    ----------
    data, layer
        RNA counts.
    atlas
        A result, a TF x module DataFrame, or a file like the authors' ``X.txt``.
    n_programmes
        By default, as many as the atlas has modules.
    max_cells
        The model is fitted to a seeded sample of this many cells; all cells are then scored.
    """
    dataset, workers, random = (
        open_dataset(data, layer=layer),
        Workers(n_threads, client),
        np.random.default_rng(rng),
    )
    rna, q = dataset.rna, _membership(atlas)
    found = rna.locate(q.index, "atlas's TFs")
    dataset.left_out.add("TFs of the atlas", "not measured", q.index[found < 0])
    q, tfs = q[found >= 0], found[found >= 0]
    size = q.shape[1] if n_programmes is None else n_programmes
    if not 1 <= size <= min(q.shape[1], rna.shape[0], max_cells) or max_iter < 1:
        raise ValueError(
            f"n_programmes must be from 1 to the atlas's {q.shape[1]} modules (and cells, if fewer), "
            f"and max_iter at least 1; they are {size} and {max_iter}."
        )
    counts = rna.select(np.sort(random.permutation(rna.shape[0])[:max_cells])).to_csr().astype(np.float32)
    if not counts[:, tfs].nnz:
        raise ValueError("No TF of the atlas is expressed in these cells.")
    genes = np.flatnonzero(counts.sum(axis=0) >= _LEAST_CPM * counts.sum() / 1e6)
    dataset.left_out.add("genes", f"under {_LEAST_CPM} count per million", rna.features.delete(genes))
    require_memory(16 * len(tfs) * len(genes), "The TF x gene regulation", "use fewer genes")
    with blas_threads(1):
        model = _Model(counts[:, genes], counts[:, tfs].toarray(), q.to_numpy(np.float32), size, random)
        n_iter, converged = model.run(max_iter)
        programmes = model.r.T @ model.x
    if not converged:
        log.warning("annot did not converge in %d steps: raise max_iter", n_iter)
    activity = _activity(rna.select(features=genes), programmes * model.largest, workers)
    scores = np.einsum("cp,pm->cm", activity, model.a)
    names, cells = (
        pd.Index([f"P{number + 1}" for number in range(size)], name="programme"),
        rna.cells.rename("cell"),
    )
    return AtlasAnnotation(
        membership=pd.DataFrame(model.x, rna.features[tfs].rename("tf"), names),
        regulation=pd.DataFrame(model.r, rna.features[tfs].rename("tf"), rna.features[genes]),
        association=pd.DataFrame(model.a, names, q.columns),
        activity=pd.DataFrame(activity, cells, names),
        cells=pd.DataFrame(_divided(scores, scores.sum(axis=1, keepdims=True)), cells, q.columns),
        converged=converged,
        n_iter=n_iter,
        params={
            "n_programmes": size,
            "layer": layer,
            "max_cells": max_cells,
            "max_iter": max_iter,
            "rng": rng,
        },
        left_out=dataset.left_out.frame(),
    )


def _membership(atlas: CRegulonResult | Table) -> pd.DataFrame:
    if isinstance(atlas, CRegulonResult):
        return atlas.membership
    table = atlas if isinstance(atlas, pd.DataFrame) else read_csv_matrix(atlas).to_df()
    values = table.to_numpy(np.float64)
    if not (np.isfinite(values).all() and values.min() >= 0 and values.any()):
        raise ValueError("The atlas must be a TF x module table of memberships, none negative or missing.")
    return table


class _Model:
    def __init__(
        self,
        counts: sparse.csr_array,
        tf_counts: np.ndarray,
        q: np.ndarray,
        size: int,
        random: np.random.Generator,
    ) -> None:
        self.largest = np.log1p(counts.max())
        self.e, self.q = counts.log1p() / self.largest, q  # cell x gene: E transposed
        self.by_gene = self.e.T.tocsr()
        self.energy = np.square(self.e.data).sum(dtype=np.float64)
        # The authors start H from an NMF, whose rows are in no module's order and hold the fit there.
        self.h = np.full((size, counts.shape[0]), counts.shape[0] ** -0.5, np.float32)
        self.r = np.maximum(_correlation(tf_counts, self.by_gene), 0)
        self.x = q[:, np.sort(random.permutation(q.shape[1])[:size])]
        self.a = np.full((size, q.shape[1]), 1 / q.shape[1], np.float32)

    def run(self, max_iter: int) -> tuple[int, bool]:
        e, q = self.e, self.q
        last, n_calm = np.inf, 0
        for step in track(range(max_iter), "Annotating", max_iter):
            x, r, h, a = self.x, self.r, self.h, self.a
            w, eh, hh = r.T @ x, sparse_product(self.by_gene, h.T), h @ h.T
            ww = w.T @ w
            misfit = self.energy - 2 * (w * eh).sum(dtype=np.float64) + (ww * hh).sum(dtype=np.float64)
            distance = np.square(q - x @ a).sum(dtype=np.float64)
            if step == 0:
                mu = np.float32(distance / misfit)
            loss = misfit + mu * distance
            last, n_calm = loss, n_calm + 1 if abs(last - loss) <= _TOLERANCE * loss else 0
            if n_calm == _CALM_STEPS:
                return step, True
            whh = w @ hh
            self.x = x * (r @ eh + mu * q @ a.T) / (_DELTA + r @ whh + mu * x @ (a @ a.T))
            self.r = r * (x @ eh.T) / (_DELTA + x @ whh.T)
            self.h = h * sparse_product(e, w).T / (_DELTA + ww @ h)
            self.a = a * (x.T @ q) / (_DELTA + x.T @ x @ a)
            self._normalize()
        return max_iter, False

    def _normalize(self) -> None:
        self.x = _divided(self.x, np.linalg.norm(self.x, axis=0))
        self.x /= self.x.sum(axis=1, keepdims=True) + _DELTA
        self.a /= self.a.sum(axis=1, keepdims=True) + _DELTA
        self.h = _divided(self.h, np.linalg.norm(self.h, axis=1, keepdims=True))
        for factor in (self.x, self.r, self.h, self.a):
            factor *= factor > 1e-15  # denormal numbers are slow


def _correlation(tfs: np.ndarray, genes: sparse.csr_array) -> np.ndarray:
    """TF x gene, from cell x TF and gene x cell values."""
    spread = np.sqrt(np.maximum(genes.power(2).sum(axis=1) - genes.sum(axis=1) ** 2 / len(tfs), 0))
    products = sparse_product(genes, unit_rows(tfs.T).T)
    return np.ascontiguousarray(_divided(products.T, spread))


def _divided(values: np.ndarray, by: np.ndarray) -> np.ndarray:
    return values / np.where(by > 0, by, 1)


def _activity(rna: Modality, programmes: np.ndarray, workers: Workers) -> np.ndarray:
    return np.concatenate(list(workers.map(_block_activity, rna.blocks(), programmes, label="Cell scores")))


def _block_activity(block: Block, programmes: np.ndarray) -> np.ndarray:
    """Each cell's least-squares weights, none negative, on fixed programmes (gene x programme)."""
    pulls = sparse_product(block.load().log1p(), programmes).T.astype(np.float64, order="C")
    programmes, weights = programmes.astype(np.float64), np.zeros(pulls.shape)
    descend(weights, pulls, programmes.T @ programmes, _CELL_STEPS * list(range(len(pulls))))
    return weights.T.astype(np.float32)

"""Knock-outs and over-expression of TFs and CREs, predicted by the genes' BioStreamNets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from regnet_fast.io import LeftOut, find_names
from regnet_fast.runtime import Workers, blas_threads
from regnet_fast.smogt.biostream_result import BioStream
from regnet_fast.smogt.derived import Derived
from regnet_fast.smogt.field import cell_vectors
from regnet_fast.smogt.options import check_counts
from regnet_fast.smogt.subnetworks import CORNER, Subnetwork, standardize

_GENES_A_TASK = 64


@dataclass(kw_only=True, repr=False)
class Perturbation(Derived):
    """What a perturbation is predicted to do.

    Attributes
    ----------
    change
        Metacells x genes: the change in log expression, of the perturbed TFs and of the genes they reach.
    field
        For each metacell: ``group``, its place ``x, y``, and the direction ``dx, dy`` in which it would move.
    """

    change: pd.DataFrame
    field: pd.DataFrame

    @property
    def genes(self) -> pd.DataFrame:
        """Genes x groups: the mean change, largest first."""
        means = self.change.groupby(self.field["group"], observed=True).mean().T.rename_axis("gene")
        return means.iloc[np.argsort(-self.change.abs().mean().to_numpy(), kind="stable")]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"perturbed_genes": self.genes, "perturbation_field": self.field}


def perturb(
    model: BioStream,
    folds: Mapping[str, float],
    *,
    rounds: int = 1,
    coordinates: ArrayLike | None = None,
    n_threads: int | None = None,
) -> Perturbation:
    """Scale TFs' expression or CREs' accessibility in every metacell, and predict the genes again.

    Parameters
    ----------
    folds
        For each TF or CRE, the factor on its counts: 0 is a knock-out, and 1 changes nothing.
    rounds
        In each further round, the predicted changes of other TFs act on their own targets.
    coordinates
        Metacells x 2, such as their mean UMAP coordinates. By default the fit's own.

    Notes
    -----
    Only models with a held-out ``r`` above 0 take part. A knocked-out CRE passes nothing on.
    """
    check_counts(rounds=rounds)
    nodes, factors = _read_folds(folds, model.nodes)
    places = _coordinates(model, coordinates)
    types, original = model.nodes["type"].to_numpy(), model.profiles
    held = _scaled(original[:, nodes], factors)
    removed = nodes[(factors == 0) & (types[nodes] == "CRE")]
    baseline, workers = standardize(original, model.nodes), Workers(n_threads)

    state, moved, left_out = original.copy(), nodes, LeftOut()
    state[:, nodes] = held
    for _ in range(rounds):
        parts, untrusted = _reached(model, moved, nodes)
        batches = [parts[first : first + _GENES_A_TASK] for first in range(0, len(parts), _GENES_A_TASK)]
        shared = model, baseline, standardize(state, model.nodes), removed
        change = np.vstack([baseline[:0], *workers.map(_changes, batches, *shared)]).T
        genes = np.array([part.gene for part in parts], int)
        is_tf = types[genes] == "TF"
        state[:, genes[is_tf]] = np.maximum(original[:, genes[is_tf]] + change[:, is_tf], 0)
        moved = np.r_[nodes, genes[is_tf]]
    if not parts:
        raise ValueError(
            f"No gene's model with a held-out r above 0 reads {', '.join(folds)}: nothing to predict."
        )
    left_out.add("genes", "their model's held-out r is not above 0", untrusted)

    own = types[nodes] == "TF"
    genes, change = np.r_[nodes[own], genes], np.hstack([(held - original[:, nodes])[:, own], change])
    return Perturbation(
        params={"nodes": model.nodes.index[nodes].tolist(), "folds": factors.tolist(), "rounds": rounds},
        left_out=left_out.frame(),
        change=pd.DataFrame(change, index=model.metacells.index, columns=model.nodes.index[genes]),
        field=_field(model, genes, change, places),
    )


def _read_folds(folds: Mapping[str, float], nodes: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(folds, Mapping) or not folds:
        raise ValueError("folds must map one or more TFs or CREs to a factor, as in {'Sox10': 0}.")
    positions = find_names(list(folds), nodes.index)
    for (name, fold), position in zip(folds.items(), positions, strict=True):
        if position < 0 or nodes["type"].iloc[position] == "TG":
            raise ValueError(f"{name!r} is not a TF or a CRE of the network: see model.nodes.")
        if not nodes["measured"].iloc[position]:
            raise ValueError(
                f"{name!r} has binding sites but no expression in this data, so it cannot be scaled."
            )
        if not (isinstance(fold, Real) and 0 <= float(fold) < np.inf):
            raise ValueError(f"The fold of {name!r} must be a finite number of 0 or more, not {fold!r}.")
    if len(set(positions)) < len(positions):
        raise ValueError("folds names one node twice, in two spellings.")
    return positions, np.array(list(folds.values()), float)


def _coordinates(model: BioStream, given: ArrayLike | None) -> np.ndarray:
    places = np.asarray(model.metacells[["x", "y"]] if given is None else given, float)
    if places.shape != (len(model.metacells), 2) or not np.isfinite(places).all():
        raise ValueError(
            f"coordinates must be {len(model.metacells)} x 2 finite numbers: a row for each metacell."
        )
    return places


def _scaled(logs: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """log(1 + f x) from log(1 + x), in a form that returns it unchanged at f = 1."""
    scaled = logs + np.log1p((1 - factors) * np.expm1(-logs.astype(np.float64)))
    return np.where(factors == 0, 0, scaled).astype(np.float32)


def _reached(model: BioStream, moved: np.ndarray, held: np.ndarray) -> tuple[list[Subnetwork], pd.Index]:
    """The trusted networks that read a `moved` node, but for `held` genes; and the genes not trusted."""
    genes = model.genes
    owners = np.repeat(np.arange(len(genes)), genes["n_tfs"] + genes["n_cres"])
    rows = np.unique(owners[np.isin(model.input_nodes, moved)])
    rows = rows[~genes.index[rows].isin(model.nodes.index[held])]
    trusted = genes["r"].to_numpy()[rows] > 0
    return list(model.networks(rows[trusted])), genes.index[rows[~trusted]]


def _changes(
    parts: list[Subnetwork], model: BioStream, before: np.ndarray, after: np.ndarray, removed: np.ndarray
) -> np.ndarray:
    return np.array(
        [model.expression_of(_without(p, removed), after) - model.expression_of(p, before) for p in parts]
    )


def _without(part: Subnetwork, cres: np.ndarray) -> Subnetwork:
    """The network with these CREs' units held at the level of no counts: they read only the constant."""
    shut = np.flatnonzero(np.isin(part.unit_nodes, cres))
    net, weights = part.net, part.net.weights.copy()
    for unit in shut:
        span = slice(net.offsets[unit], net.offsets[unit + 1])
        weights[span] = (net.floors[unit] + CORNER) * (net.sources[span] == 0)
    return replace(part, net=replace(net, weights=weights))


def _field(model: BioStream, genes: np.ndarray, change: np.ndarray, places: np.ndarray) -> pd.DataFrame:
    expressed = np.flatnonzero((model.nodes["type"] != "CRE") & model.nodes["measured"])
    everywhere = np.zeros((len(change), len(expressed)), np.float32)
    everywhere[:, np.searchsorted(expressed, genes)] = change
    with blas_threads(1):
        vectors = cell_vectors(model.profiles[:, expressed], everywhere, places)
    return model.metacells[["group"]].assign(
        x=places[:, 0], y=places[:, 1], dx=vectors[:, 0], dy=vectors[:, 1]
    )

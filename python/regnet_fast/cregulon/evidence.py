"""Modules against outside knowledge: known TF pairs, and gene sets."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import metrics
from ..io import FilePath, Table, examples, find_names, read_table
from ..metrics.sets import Sets
from .result import CRegulonResult

_ALIASES = {"source": ["tf1", "gene1", "protein1", "a"], "target": ["tf2", "gene2", "protein2", "b"]}


def pair_recovery(
    result: CRegulonResult,
    known: Table | Mapping[str, Table],
    *,
    group: Any = None,
    n_repeats: int = 10_000,
    rng: int = 0,
) -> pd.DataFrame:
    """Measure how well the modules rank known TF pairs above all other pairs of the fit's TFs.

    Parameters
    ----------
    known
        A table of pairs (``source, target`` or ``tf1, tf2``), or several by name. Several also give a row
        "combined": the mean of ``n_repeats`` draws that take as many pairs from each as the smallest has.
    group
        Rank pairs by their fitted effect in this group; by default, by their mean over the groups.

    Returns
    -------
    By table: ``n_pairs`` among the fit's TFs, ``aupr``, and ``aupr_ratio``, for which chance is 1.
    """
    association, x = result.association, result.membership.to_numpy()
    if group is not None and group not in association.index:
        raise ValueError(f"There is no group {group!r}; the groups are {examples(association.index, 10)}.")
    if n_repeats < 1:
        raise ValueError(f"n_repeats must be at least 1, not {n_repeats}.")
    usage = association.mean() if group is None else association.loc[group]
    effects = np.einsum("il,jl->ij", x * usage.to_numpy(), x)
    ascending = np.sort(effects[np.triu_indices(len(x), 1)])
    tables = known if isinstance(known, Mapping) else {"known": known}
    sets = {name: _pair_positions(table, result.membership.index, name) for name, table in tables.items()}
    listed = np.unique(np.concatenate(list(sets.values())))
    sets = {name: np.searchsorted(listed, pairs) for name, pairs in sets.items()}
    # For each listed pair, how many pairs are called when it is.
    ranks = len(ascending) - np.searchsorted(ascending, effects.ravel()[listed])
    rows = {name: _recovery(ranks[at], len(ascending)) for name, at in sets.items()}
    if len(sets) > 1:
        random, size = np.random.default_rng(rng), min(map(len, sets.values()))
        draws = ([random.choice(at, size, replace=False) for at in sets.values()] for _ in range(n_repeats))
        rows["combined"] = np.mean(
            [_recovery(ranks[np.unique(draw)], len(ascending)) for draw in draws], axis=0
        )
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["n_pairs", "aupr", "aupr_ratio"])
    return table.rename_axis("evidence")


def _recovery(ranks: np.ndarray, n_candidates: int) -> np.ndarray:
    """Average precision from the true pairs' ranks alone, so that a draw does not sort every candidate."""
    ranks = np.sort(ranks)
    area = np.mean(np.searchsorted(ranks, ranks, side="right") / ranks)
    return np.array([len(ranks), area, area * n_candidates / len(ranks)])


def _pair_positions(table: Table, tfs: pd.Index, name: str) -> np.ndarray:
    sides = {"source": str, "target": str}
    pairs = read_table(table, sides, aliases=_ALIASES, what="table of known pairs")
    low, high = np.sort([find_names(pairs[side], tfs) for side in sides], axis=0)
    usable = (low >= 0) & (low != high)
    if not usable.any():
        raise ValueError(
            f"No pair of {name!r} ({examples(pairs['source'])}) joins two TFs of the fit ({examples(tfs)})."
        )
    return np.unique(low[usable] * len(tfs) + high[usable])


def gene_set_enrichment(result: CRegulonResult, sets: Mapping[str, Iterable[str]] | FilePath) -> pd.DataFrame:
    """Test each module's TFs, and the genes of its sub-networks, for overlap with gene sets.

    Parameters
    ----------
    sets
        A GMT file, or ``{name: genes}``.

    Returns
    -------
    ``module``, ``kind`` ("tfs" or "genes") and the columns of ``rf.metrics.enrichment``. The background is
    the fit's TFs, or its genes; the FDR is over the sets, within one module and kind.
    """
    sets = (
        {name: list(genes) for name, genes in sets.items()}
        if isinstance(sets, Mapping)
        else metrics.read_gmt(Path(sets))
    )
    named = list({gene for genes in sets.values() for gene in genes})
    modules, targets = (
        result.membership.columns,
        result.subnetworks.groupby("module", observed=True)["target"],
    )
    kinds = [
        ("tfs", result.membership.index, {module: result.module_tfs(module) for module in modules}),
        ("genes", result.genes, {module: genes.unique() for module, genes in targets}),
    ]
    tables = []
    for kind, background, selections in kinds:
        if background is not None and (find_names(named, background) >= 0).any():
            within = Sets.of_genes(sets, background)
            tables += [
                within.test(selected).assign(module=module, kind=kind)
                for module, selected in selections.items()
                if len(selected)
            ]
    if not tables:
        raise ValueError(f"The gene sets ({examples(sorted(named))}) name no TF or gene of the fit.")
    return pd.concat(tables).set_index(["module", "kind"]).reset_index()

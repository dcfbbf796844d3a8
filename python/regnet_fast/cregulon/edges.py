"""The second visit to each group's network, once modules are known: strongest edges and sub-networks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from .. import kernels
from ..io import LeftOut
from ..runtime import Workers
from .networks import Networks, Source
from .options import Options
from .result import STRONG, CRegulonResult

_SIGNIFICANT = 0.01
_NEAR_TOP = 0.95
_SAMPLE_STEP = 128


@dataclass(frozen=True)
class _Plan:
    """``members`` is module x TF; ``controls`` holds the TF and gene positions of the negative controls."""

    source: Source
    has_cres: bool
    controls: tuple[np.ndarray, np.ndarray] | None
    membership: np.ndarray
    members: np.ndarray
    options: Options


def add_edges(
    result: CRegulonResult, networks: Networks, options: Options, workers: Workers, left_out: LeftOut
) -> CRegulonResult:
    """Fill in ``network``, ``subnetworks`` and ``target_scores``."""
    modules = result.membership.columns
    members = np.array([networks.tfs.isin(result.module_tfs(module)) for module in modules])
    membership = result.membership.to_numpy(np.float32)
    plan = _Plan(
        networks.source, networks.cres is not None, _controls(networks), membership, members, options
    )
    tasks = list(zip(networks.parts, result.association.to_numpy(), strict=True))
    target_scores = np.empty((len(tasks), len(networks.genes), len(modules)), np.float32)
    strongest, subnetworks, n_without = [], [], 0
    for group, found in enumerate(workers.map(_visit, tasks, plan, label="Sub-networks")):
        target_scores[group] = found[0]
        strongest.append(found[1])
        subnetworks.append(found[2])
        n_without += found[3]
    left_out.add("strong TF-gene pairs", "have no CRE among the gene's ten best", n_without)
    return replace(
        result,
        network=_named(strongest, networks, modules),
        subnetworks=_named(subnetworks, networks, modules),
        genes=networks.genes,
        target_scores=target_scores,
    )


def _controls(networks: Networks) -> tuple[np.ndarray, np.ndarray] | None:
    if networks.controls is None:
        return None
    tfs = networks.tfs.get_indexer(networks.controls["source"])
    genes = networks.genes.get_indexer(networks.controls["target"])
    known = (tfs >= 0) & (genes >= 0)
    if not known.any():
        raise ValueError("No negative-control pair joins a TF and a gene of the networks.")
    return tfs[known], genes[known]


def _visit(task: tuple[Any, np.ndarray], plan: _Plan) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame, int]:
    part, usage = task
    scores = plan.source.scores(part)
    target_scores = kernels.standardize(scores).z.T @ plan.membership
    pairs, threshold = _strong_pairs(scores, plan)
    strongest = pairs[: plan.options.max_edges]
    significant = pairs[pairs["weight"] > threshold]
    targets = module_genes(target_scores, usage.astype(np.float32), plan.options.target_p)
    tfs, genes = significant["source"].to_numpy(), significant["target"].to_numpy()
    module, row = np.nonzero(plan.members[:, tfs] & targets.T[:, genes])
    subnetworks = significant.iloc[row].assign(module=module)
    if not plan.has_cres:
        return target_scores, strongest, subnetworks, 0
    # Both tables are among the leading pairs, so their CREs are looked up together.
    wanted = np.arange(len(pairs)) < len(strongest)
    wanted[row] = True
    triplets = _by_element(pairs[wanted], part, plan.source)
    strong_triplets = triplets[triplets.index < len(strongest)]
    n_without = len(strongest) - strong_triplets.index.nunique()
    return target_scores, strong_triplets, subnetworks[["module"]].join(triplets, how="inner"), n_without


def module_genes(target_scores: np.ndarray, usage: np.ndarray, max_p: float) -> np.ndarray:
    """Mark (gene x module) the genes that stand out for each module that is strong in the group."""
    scores = target_scores * usage
    spread = scores.std(axis=0)
    outlying = (scores.mean(axis=0) - scores) / np.where(spread > 0, spread, np.inf) <= ndtri(max_p)
    near_top = scores >= scores.min() + _NEAR_TOP * np.ptp(scores)
    return (outlying | near_top) & (usage >= STRONG)


def _strong_pairs(scores: np.ndarray, plan: _Plan) -> tuple[pd.DataFrame, float]:
    """Return pairs by falling score, and the null's 99th percentile, above which none is missing.

    The null is the scores of the negative controls or, without them, all scores.
    """
    flipped = scores.flags.f_contiguous
    flat = (scores.T if flipped else scores).ravel()
    if plan.controls is None:
        n_null, last = flat.size, int(_SIGNIFICANT * (flat.size - 1))
        at = _largest(flat, max(plan.options.max_edges, last + 2))
        null = flat[at][::-1]
        threshold = null[-last - 2] if last + 1 < len(null) else 0.0
    else:
        null = np.sort(scores[plan.controls])
        n_null, threshold = len(null), np.quantile(null, 1 - _SIGNIFICANT)
        at = _largest(flat, max(plan.options.max_edges, int(np.count_nonzero(flat > threshold))))
    tfs, genes = np.divmod(at, len(scores))[::-1] if flipped else np.divmod(at, scores.shape[1])
    n_above = len(null) - np.searchsorted(null, flat[at], side="right")
    columns = {
        "source": tfs,
        "target": genes,
        "weight": flat[at],
        "p_value": np.minimum((1 + n_above) / n_null, 1),
    }
    return pd.DataFrame(columns), float(threshold)


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """Positions of the ``count`` largest positive values, in order. A sample's cut spares a partition."""
    sample = np.sort(
        values[np.random.default_rng(0).integers(values.size, size=1 + values.size // _SAMPLE_STEP)]
    )
    cut = sample[max(0, int(len(sample) * (1 - 1.15 * count / values.size)) - 30)]
    at = np.flatnonzero(values > cut)
    if len(at) < count:
        at = np.flatnonzero(values > 0)
    # A positive float orders as its bits do, so one integer sort ranks by score and then by position.
    keys = (~values[at].view(np.uint32)).astype(np.uint64) << 32 | np.arange(len(at), dtype=np.uint64)
    return at[np.sort(keys)[:count].astype(np.uint32)]


def _by_element(pairs: pd.DataFrame, part: Any, source: Source) -> pd.DataFrame:
    elements = source.elements(part, pairs["source"].to_numpy(), pairs["target"].to_numpy())
    rows = pairs.iloc[elements.pair]
    return rows.assign(cre=elements.cre, weight=rows["weight"].to_numpy() * elements.share.astype(np.float32))


def _named(tables: list[pd.DataFrame], networks: Networks, modules: pd.Index) -> pd.DataFrame:
    """Join the groups' tables. Names are categorical, since an atlas has millions of rows."""
    table = pd.concat(tables, ignore_index=True)
    table["group"] = np.repeat(np.arange(len(tables)), [len(part) for part in tables])
    names = {"group": networks.groups, "module": modules, "source": networks.tfs, "target": networks.genes}
    columns = {
        column: _categorical(table[column].to_numpy(), index)
        for column, index in {**names, "cre": networks.cres}.items()
        if index is not None and column in table
    }
    return pd.DataFrame({**columns, "weight": table["weight"], "p_value": table["p_value"]})


def _categorical(codes: np.ndarray, names: pd.Index) -> pd.Categorical:
    used = np.bincount(codes, minlength=len(names)) > 0
    return pd.Categorical.from_codes((np.cumsum(used) - 1)[codes], names[used].rename(None))

"""What a method has to beat: chance, correlation, the priors, and boosted trees."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy import sparse

from ... import genome, io, pp
from ...runtime import Workers, log
from .inputs import Answers, Inputs

_WINDOW = 25_000


def by_chance(inputs: Inputs, rng: int, n_threads: int) -> Answers:
    random, tfs = np.random.default_rng(rng), inputs.tfs

    def noise(index: pd.Index, columns: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(random.random((len(index), len(columns))), index, columns)

    answers = {"edges": noise(tfs, inputs.targets), "rewiring": pd.Series(random.random(len(tfs)), tfs)}
    if inputs.groupby is not None:
        groups = pd.Index(inputs.rna.obs[inputs.groupby].astype(str).unique())
        answers |= {"drivers": noise(groups, tfs), "modules": noise(tfs, groups)}
    if inputs.atac is not None:
        answers["binding"] = noise(tfs, inputs.atac.var_names)
    if inputs.pairs is not None:
        answers["contacts"] = pd.Series(random.random(len(inputs.pairs)))
    return answers


def by_correlation(inputs: Inputs, rng: int, n_threads: int) -> Answers:
    """Pearson's r of genes over cells, and of peaks, which are too sparse for that, over metacells."""
    tfs, targets = inputs.expression[inputs.tfs], inputs.expression[inputs.targets]
    answers = {"edges": _correlate(tfs, targets).abs()}
    if inputs.states is not None:
        states = tfs.groupby(inputs.rna.obs[inputs.states].to_numpy())
        by_state = np.array([_correlate(own, targets.loc[own.index]) for _, own in states])
        answers["rewiring"] = pd.Series(by_state.var(axis=0).mean(axis=1), inputs.tfs)
    if inputs.groupby is not None:
        groups = pd.get_dummies(inputs.rna.obs[inputs.groupby].astype(str), dtype=float)
        answers |= {
            "drivers": _correlate(groups, tfs),
            "modules": _clusters(_correlate(tfs, tfs), groups.shape[1]),
        }
    if inputs.atac is not None:
        cells = pp.metacells(io.open_dataset(inputs.multiome, atac=True), rng=rng, workers=Workers(n_threads))
        peaks = pd.DataFrame(cells.atac, columns=cells.peaks)
        answers["binding"] = _correlate(pd.DataFrame(cells.rna, columns=cells.genes)[inputs.tfs], peaks).abs()
        if inputs.pairs is not None:
            first, second = (_unit(peaks[inputs.pairs[side]]) for side in ("peak1", "peak2"))
            answers["contacts"] = pd.Series((first * second).sum(axis=0))
    return answers


def by_priors(inputs: Inputs, rng: int, n_threads: int) -> Answers:
    """The binding and contact tables themselves. A gene gets the summed scores of the sites near its TSS."""
    if not isinstance(inputs.priors.get("binding"), pd.DataFrame):
        return {}
    peaks = inputs.atac.var_names
    binding = genome.resolve_binding(inputs.priors["binding"], peaks=peaks)
    sites = pd.DataFrame(binding.scores.toarray(), binding.tfs, peaks).reindex(inputs.tfs, fill_value=0.0)
    links = genome.link_peaks(peaks, inputs.targets, inputs.priors["tss"], window=_WINDOW)
    near = sparse.csr_array(
        (np.ones(len(links)), (links["peak"], links["gene"])), (len(peaks), len(inputs.targets))
    )
    answers = {"binding": sites, "edges": pd.DataFrame(sites.to_numpy() @ near, inputs.tfs, inputs.targets)}
    if inputs.pairs is not None and "contacts" in inputs.priors:
        known = pd.MultiIndex.from_frame(genome.contact_pairs(inputs.priors["contacts"], peaks))
        asked = np.sort([peaks.get_indexer(inputs.pairs[side]) for side in ("peak1", "peak2")], axis=0)
        answers["contacts"] = pd.Series(pd.MultiIndex.from_arrays(asked).isin(known), dtype=float)
    return answers


def by_priors_and_correlation(inputs: Inputs, rng: int, n_threads: int) -> Answers:
    """Edges by the product of the two; sites and contacts by presence in the prior, then by correlation."""
    if not (priors := by_priors(inputs, rng, n_threads)):
        return {}
    r = by_correlation(inputs, rng, n_threads)
    return {
        task: prior * r[task] if task == "edges" else 2 * (prior > 0) + r[task]
        for task, prior in priors.items()
    }


def by_trees(inputs: Inputs, rng: int, n_threads: int) -> Answers:
    """Boosted trees with GRNBoost2's settings, in LightGBM, stopped on a tenth of the cells."""
    if not find_spec("lightgbm"):
        log.warning("Boosted trees are left out: they need the lightgbm package.")
        return {}
    gains = Workers(n_threads).map(_tree_gains, inputs.targets, inputs.expression, inputs.tfs, rng)
    return {"edges": pd.concat(gains, axis=1, keys=inputs.targets).reindex(inputs.tfs).fillna(0.0)}


def _tree_gains(target: str, expression: pd.DataFrame, tfs: pd.Index, rng: int) -> pd.Series:
    import lightgbm

    tfs = tfs[tfs != target]
    x, y = expression[tfs].to_numpy(), expression[target].to_numpy()
    held = np.random.default_rng(rng).permutation(len(y)) % 10 == 0
    options = {"learning_rate": 0.01, "max_depth": 3, "num_leaves": 8, "feature_fraction_bynode": 0.1}
    options |= {"bagging_fraction": 0.9, "bagging_freq": 1, "early_stopping_round": 25, "max_bin": 63}
    training = lightgbm.Dataset(x[~held], y[~held])
    model = lightgbm.train(
        {**options, "objective": "l2", "force_col_wise": True, "num_threads": 1, "seed": rng, "verbose": -1},
        training,
        num_boost_round=5000,
        valid_sets=[training.create_valid(x[held], y[held])],
    )
    # GRNBoost2 multiplies each TF's share of the gain by the number of trees.
    gain = model.feature_importance("gain")
    return pd.Series(gain / max(gain.sum(), 1e-12) * model.num_trees(), tfs)


def _unit(frame: pd.DataFrame) -> np.ndarray:
    centred = frame.to_numpy(float) - frame.to_numpy(float).mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-6)


def _correlate(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(_unit(first).T @ _unit(second), first.columns, second.columns)


def _clusters(correlations: pd.DataFrame, count: int) -> pd.DataFrame:
    from scipy.cluster.hierarchy import fcluster, ward

    return pd.get_dummies(
        pd.Series(fcluster(ward(correlations), count, "maxclust"), correlations.index), dtype=float
    )

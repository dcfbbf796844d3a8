"""SimiC against planted and real truth. The real sets are read from the folder REGNET_FAST_DATA.

python benchmarks/simic_accuracy.py [synthetic] [rewired] [stability] [kang] [shuffled] [depth]
"""

import logging
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import Lasso

import regnet_fast as rf

SEEDS = range(1000, 1005)
REAL = {
    "Kang": ("rna/kang_pbmc_ifnb.h5ad", "condition"),
    "Paul": ("rna/paul15_240genes.h5ad", "cell_type"),
    "cortex, six types": ("paired/snare_mouse_cortex_small.h5mu", "cell_type"),
}


def real_path(name):
    return Path(os.environ["REGNET_FAST_DATA"]) / name


def load(name):
    path, groupby = REAL[name]
    data = rf.read(real_path(path))
    data = data["rna"] if hasattr(data, "mod") else data
    return data, {"groupby": groupby, "tfs": data.var_names[data.var["is_tf"]]}


def synthetic():
    """The paper's benchmark, beside one lasso on all states' cells. Means of five seeds."""
    rows = []
    for transitions in ("smooth", "literal"):
        for seed in SEEDS:
            truth = rf.datasets.simic_benchmark(transitions=transitions, rng=seed)
            options = {"normalize": False, "impute": False, "n_permutations": 0}
            result = rf.simic.fit(truth.data, groupby="state", tfs=truth.tfs, **options)
            values = truth.data.to_df().astype(float)
            coefficients = Lasso(alpha=0.005).fit(values[truth.tfs], values[truth.targets]).coef_
            pairs = pd.MultiIndex.from_product([range(5), truth.targets, truth.tfs])
            pooled = pairs.to_frame(name=["state", "target", "source"])
            pooled["weight"] = np.tile(coefficients.ravel(), 5)
            scores = {**truth.agreement(result.weights), "r2": result.targets["r2"].mean()}
            rows.append(
                {"transitions": transitions, **scores, **truth.agreement(pooled).add_prefix("pooled_")}
            )
    return pd.DataFrame(rows).groupby("transitions").mean()


def rewired():
    """How each column ranks the 7 rewired TFs of 48, and the shares that pass an FDR of 0.05."""
    rows = []
    for n_cells, depth in [(2000, 1), (2000, 3), (10_000, 1), (10_000, 3)]:
        for seed in SEEDS:
            simulation = rf.datasets.simulate(n_cells=n_cells, depth=depth, rng=seed)
            table = rf.simic.fit(simulation.data, groupby="state", tfs=simulation.tfs).dissimilarity
            truth = table.index.isin(simulation.truth.rewired)
            row = {"cells": n_cells, "depth": depth, "in_top_7": truth[:7].sum()}
            rankings = {"p": -table["p_value"], "score": table["score"], "score_p": -table["score_p_value"]}
            row |= {f"auc_{name}": rf.metrics.auc(rank.fillna(-1), truth) for name, rank in rankings.items()}
            for column in ("fdr", "score_fdr"):
                passed = table[column] <= 0.05
                row |= {f"{column}_rewired": passed[truth].mean(), f"{column}_others": passed[~truth].mean()}
            rows.append(row)
    return pd.DataFrame(rows).groupby(["cells", "depth"]).mean()


def stability():
    """The share of edges that are planted ones, by their frequency in 20 resamples."""
    simulation = rf.datasets.simulate(n_cells=4000, depth=3, rng=SEEDS[0])
    options = {"groupby": "state", "tfs": simulation.tfs, "n_permutations": 0, "n_resamples": 20}
    edges = rf.simic.fit(simulation.data, **options).edges
    keys = ["state", "source", "target"]
    planted = pd.MultiIndex.from_frame(edges[keys]).isin(
        pd.MultiIndex.from_frame(simulation.truth.weights[keys])
    )
    bands = pd.cut(edges["frequency"], [0, 0.25, 0.5, 0.75, 0.9, 1], include_lowest=True)
    table = pd.Series(planted).groupby(bands, observed=False).agg(edges="size", planted="mean")
    return table.assign(chance=len(simulation.truth.weights) / (3 * 48 * 600))


def kang():
    """The interferon response, and the edges that CollecTRI lists."""
    data, options = load("Kang")
    result = rf.simic.fit(data, **options)
    network = pd.crosstab(result.edges["source"], result.edges["target"]) > 0
    known = pd.read_table(real_path("truth/collectri_human.tsv.gz"))
    known = pd.crosstab(known["tf"], known["target"]).reindex_like(network).fillna(0) > 0
    # Keeps each TF's number of targets and each target's number of TFs, in expectation.
    chance = np.outer(network.sum(axis=1), network.sum(axis=0)) / network.to_numpy().sum()
    return pd.Series(
        {
            "IRF7 and STAT1 on ISG15, MX1, IFIT1, IFIT3, of 8": network.loc[
                ["IRF7", "STAT1"], ["ISG15", "MX1", "IFIT1", "IFIT3"]
            ]
            .to_numpy()
            .sum(),
            "median held-out adjusted R2": result.targets["r2"].median(),
            "median TFs a target": result.targets["n_tfs"].median(),
            "pairs in CollecTRI": (network & known).to_numpy().sum(),
            "expected at matched degrees": chance[known.to_numpy()].sum(),
            "TFs with fdr <= 0.05": (result.dissimilarity["fdr"] <= 0.05).sum(),
            "TFs with score_fdr <= 0.05": (result.dissimilarity["score_fdr"] <= 0.05).sum(),
        }
    )


def shuffled():
    """Ten shuffles of each set's labels: the share of TFs that pass, on average and at worst."""
    rows = []
    for name in REAL:
        data, options = load(name)
        for seed in range(10):
            data.obs["shuffled"] = np.random.default_rng(seed).permutation(data.obs[options["groupby"]])
            table = rf.simic.fit(data, groupby="shuffled", tfs=options["tfs"], rng=seed).dissimilarity
            passed = (table[["fdr", "score_fdr", "p_value", "score_p_value"]] <= 0.05).mean()
            rows.append({"set": name, **passed, **table[["score", "null"]].median()})
    by_set = pd.DataFrame(rows).groupby("set")
    return by_set.mean().join(by_set[["fdr", "score_fdr"]].max().add_prefix("worst_"))


def depth():
    """Kang's control cells in two random halves, one with fewer counts: the share of TFs that pass."""
    data, options = load("Kang")
    control, rng, rows = data[data.obs["condition"] == "ctrl"], np.random.default_rng(0), {}
    for kept in (1.0, 0.8, 0.5):
        half = control.copy()
        half.obs["half"] = rng.permutation(half.n_obs) % 2
        shares = np.where(half.obs["half"], kept, 1).repeat(np.diff(half.X.indptr))
        half.X.data = rng.binomial(half.X.data, shares)
        table = rf.simic.fit(half, groupby="half", tfs=options["tfs"]).dissimilarity
        rows[f"{kept:.0%} of the counts"] = (table[["fdr", "score_fdr"]] <= 0.05).mean()
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    logging.getLogger("regnet_fast").setLevel(logging.ERROR)
    studies = {study.__name__: study for study in (synthetic, rewired, stability, kang, shuffled, depth)}
    for name in sys.argv[1:] or studies:
        print(f"\n{studies[name].__doc__}\n{studies[name]().round(3).to_string()}", flush=True)

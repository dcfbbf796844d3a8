"""Accuracy of SMOGT's drivers, BioStreamNet and knock-outs, on simulations and on the SNARE-seq cortex.

python benchmarks/downstream.py [SEED...]    simulations; seeds from 1000 on were not used in development
python benchmarks/downstream.py cortex       needs REGNET_FAST_DATA
"""

import logging
import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import regnet_fast as rf
from regnet_fast.bench.baselines import biostream as peers

TORCH_GENES = 20


def prediction(model):
    """Mean held-out r. The published recipe is slow, so it is compared on a few genes."""
    r = model.genes["r"].to_numpy()
    ridge = np.array([peers.ridge(model, part) for part in model.networks(range(len(r)))])
    few = np.linspace(0, len(r) - 1, TORCH_GENES).astype(int)
    return {
        "r": r.mean(),
        "r, ridge": ridge.mean(),
        "standard error of the difference": np.std(r - ridge) / np.sqrt(len(r)),
        "r of a few": r[few].mean(),
        "r of a few, published recipe": np.mean([peers.dense_torch(model, p) for p in model.networks(few)]),
    }


def interventions(sim, result, model, fold):
    """Over TFs: the mean r across genes between predicted and true change, and the slope between them."""
    levels, counts = result.expression.drop(columns=sim.tfs, errors="ignore"), sim.data["rna"].to_df().mean()
    predicted, true = {}, {}
    for tf in result.names("TF"):
        ratio = (1 + sim.intervene({tf: fold}).mean() / counts)[levels.columns].clip(lower=0)
        true[tf] = (np.log1p(np.expm1(levels) * ratio) - levels).mean()
        predicted[tf] = (
            rf.smogt.perturb(model, {tf: fold}).change.mean().reindex(levels.columns, fill_value=0)
        )
    predicted, true = pd.DataFrame(predicted), pd.DataFrame(true)
    slope = (predicted * true).to_numpy().sum() / (true**2).to_numpy().sum()
    return {f"fold {fold}, r": predicted.corrwith(true).mean(), f"fold {fold}, slope": slope}


def driver_ranks(sim, result):
    table, scores = rf.smogt.drivers(result), {}
    for column in ("priority", "z", "score", "log2fc"):
        ranks = table.assign(rank=table.groupby("group")[column].rank(ascending=False)).merge(
            sim.truth.drivers
        )
        scores[f"a driver first, by {column}"] = (ranks.groupby("group")["rank"].min() == 1).mean()
        scores[f"drivers in the top two, by {column}"] = (ranks["rank"] <= 2).mean()
    return scores


def simulated(seed):
    sim = rf.datasets.simulate(rng=seed)
    priors = {
        "tss": sim.tss,
        "binding": sim.binding,
        "contacts": sim.contacts,
        "interactions": sim.interactions,
    }
    result = rf.smogt.fit(sim.data, groupby="cell_type", **priors)
    model = rf.smogt.biostream(result)
    targets = rf.metrics.score_network(rf.smogt.target_genes(result).table(), sim.truth.weights)
    scores = {"targets, AUPR": targets["aupr"], "targets, chance": targets["chance"]}
    scores |= driver_ranks(sim, result) | prediction(model)
    return scores | interventions(sim, result, model, 0) | interventions(sim, result, model, 3)


def cortex():
    folder = Path(os.environ["REGNET_FAST_DATA"])
    result = rf.smogt.fit(
        folder / "paired/snare_mouse_cortex.h5mu",
        groupby="cell_type",
        tss=folder / "annotation/tss_mm10.tsv.gz",
        tfs=folder / "annotation/tfs_mouse_aertslab.txt",
        binding="correlation",
    )
    done, steps = (
        {},
        {
            "target_genes": lambda: rf.smogt.target_genes(result),
            "driver TFs": lambda: rf.smogt.drivers(result),
            "driver CREs": lambda: rf.smogt.drivers(result, kind="cre"),
            "comodules": lambda: rf.smogt.comodules(result),
            "biostream": lambda: rf.smogt.biostream(result),
            "perturb": lambda: rf.smogt.perturb(done["biostream"], {"Sox10": 0}),
        },
    )
    for name, step in steps.items():
        start = time.process_time()
        done[name] = step()
        print(f"{name}: {time.process_time() - start:.1f} CPU s")
    print(done["driver TFs"].query("rank <= 5").groupby("group")["tf"].agg(" ".join).to_string())
    print(
        len(done["biostream"].genes),
        "genes\n" + pd.Series(prediction(done["biostream"])).round(3).to_string(),
    )


logging.disable(logging.WARNING)
if sys.argv[1:] == ["cortex"]:
    cortex()
else:
    table = pd.DataFrame({seed: simulated(int(seed)) for seed in sys.argv[1:] or range(1000, 1005)})
    print(table.assign(mean=table.mean(axis=1)).round(3).to_string())

"""SMOGT against planted truth and H1 ChIP-seq. The real data is read from the folder REGNET_FAST_DATA.

python benchmarks/smogt_accuracy.py [simulated] [controls] [h1]
"""

import logging
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import regnet_fast as rf

SEEDS = range(1000, 1003)
# Design choices were made on chr2 to chr7. Most of the ChIP-seq lacks chr1, chr8 and chr21.
DEVELOPMENT = [f"chr{number}" for number in range(2, 8)]
INCOMPLETE = ["chr1", "chr8", "chr21"]


def simple_scores(graph):
    """TF x peak scores that need no model."""
    prior = (graph.binding.toarray() > 0).T.astype(float)
    r = np.abs(graph.directions[graph.span("TF")] @ graph.directions[graph.span("CRE")].T)
    scores = {
        "absolute correlation": r,
        "prior": prior,
        "prior, then correlation (the teacher)": prior + r,
        "prior, then the peak's number of factors": prior + prior.mean(axis=0) / 2,
    }
    return {
        name: pd.DataFrame(values, graph.names("TF"), graph.names("CRE")) for name, values in scores.items()
    }


def model_scores(graph, rng):
    scores, fits = {}, {}
    for attention in ("softmax", "cosine"):
        result = fits[attention] = rf.smogt.fit_graph(graph, attention=attention, rng=rng)
        scores[f"graph model alone, {attention}"] = result.binding_scores(graph_only=True)
        scores[f"SMOGT, {attention}"] = result.binding_scores()
    return scores, fits


def mean_aupr(scores, truth, min_sites):
    return rf.metrics.per_tf(scores, truth, min_sites=min_sites, candidates="all")["aupr"].mean()


def pair_aucs(result, truth):
    cres, directions = result.names("CRE"), result.directions[result.span("CRE")]
    pairs = np.column_stack([cres.get_indexer(truth[side]) for side in ("peak1", "peak2")])

    def r(a, b):
        return (directions[a] * directions[b]).sum(axis=1)

    scores = {
        "correlation": r,
        "prior, then correlation": lambda a, b: 2 * (result.contacts + result.contacts.T)[a, b] + r(a, b),
        "graph model alone": lambda a, b: result.contact_scores(cres[a], cres[b], graph_only=True),
        "SMOGT": lambda a, b: result.contact_scores(cres[a], cres[b]),
    }
    return {name: rf.metrics.pair_auc(score, cres, pairs, rng=0) for name, score in scores.items()}


def simulated():
    """Mean per-TF AUPR, and the AUC of CRE pairs against pairs at the same distance. Three seeds."""
    sites, pairs = {}, {}
    for seed in SEEDS:
        simulation = rf.datasets.simulate(rng=seed)
        truth, given = simulation.truth, {"tss": simulation.tss, "groupby": "cell_type"}
        priors = {"contacts": simulation.contacts, "interactions": simulation.interactions}
        graph = rf.smogt.build_graph(simulation.data, binding=simulation.binding, **given, **priors)
        scores, fits = model_scores(graph, seed)
        bare = rf.smogt.fit(simulation.data, binding=simulation.binding[["tf", "peak"]], rng=seed, **given)
        scores["SMOGT, no site scores, contacts or interactions"] = bare.binding_scores()
        scores = simple_scores(graph) | scores
        for name, known in (("bound", truth.binding), ("active", truth.binding.query("active"))):
            sites[name, seed] = {key: mean_aupr(values, known, 10) for key, values in scores.items()}
        pairs["with contacts", seed] = pair_aucs(fits["softmax"], truth.cre_pairs)
        pairs["without", seed] = pair_aucs(bare, truth.cre_pairs)
    for table in map(pd.DataFrame, (sites, pairs)):
        print(table.round(3).to_string(), table.T.groupby(level=0).mean().T.round(3).to_string(), sep="\n")


def controls():
    """Mean per-TF AUPR for active sites, with the pairing of cells or the prior destroyed."""
    simulation, rng = rf.datasets.simulate(rng=SEEDS[0]), np.random.default_rng(0)
    rna, atac, binding = simulation.data["rna"], simulation.data["atac"], simulation.binding
    shuffled = atac[rng.permutation(atac.n_obs)].copy()
    shuffled.obs = atac.obs
    runs = {
        "as simulated": (atac, binding),
        "ATAC cells shuffled": (shuffled, binding),
        "prior rewired, degrees kept": (atac, binding.assign(peak=rng.permutation(binding["peak"]))),
    }
    for name, (peaks, prior) in runs.items():
        result = rf.smogt.fit(
            {"rna": rna, "atac": peaks}, tss=simulation.tss, binding=prior, groupby="cell_type"
        )
        scores = result.binding_scores(), simple_scores(result)["prior, then correlation (the teacher)"]
        ours, teacher = (mean_aupr(values, simulation.truth.binding.query("active"), 10) for values in scores)
        print(f"{name:30} SMOGT {ours:.3f}  teacher {teacher:.3f}")


def logistic_scores(graph, tfs):
    """The prior, then a logistic model of it from the other factors and accessibility."""
    prior = pd.DataFrame(graph.binding.toarray() > 0, graph.names("CRE"), graph.names("TF"), dtype=float)
    rows = {}
    for tf in tfs:
        design = np.column_stack([prior.drop(columns=tf), graph.traits[:, 0]])
        model = LogisticRegression(C=0.1, max_iter=300).fit(design, prior[tf])
        rows[tf] = prior[tf] + model.predict_proba(design)[:, 1]
    return pd.DataFrame(rows).T


def h1():
    """Mean per-TF AUPR against H1 ChIP-seq, with GM12878 and K562 ChIP-seq as the prior, on all peaks."""
    folder = Path(os.environ["REGNET_FAST_DATA"])
    chip = pd.read_csv(folder / "truth/snare_h1_peak_tf_chip.tsv.gz", sep="\t")
    truth, prior = chip[chip["cell_line"] == "H1"], chip[chip["cell_line"] != "H1"]
    data, given = (
        folder / "paired/snare_h1.h5mu",
        {"tss": folder / "annotation/tss_hg38.tsv.gz", "n_peaks": None},
    )
    graph = rf.smogt.build_graph(data, binding=prior[["tf", "peak"]], **given)
    tfs = graph.expression.columns.intersection(graph.names("TF")).intersection(truth["tf"].unique())

    scores = simple_scores(graph) | {"prior, then a logistic model": logistic_scores(graph, tfs)}
    scores = {"chance": 0 * scores["prior"]} | scores | model_scores(graph, 0)[0]
    for seed in (1, 2):
        scores[f"SMOGT, softmax, seed {seed}"] = rf.smogt.fit_graph(graph, rng=seed).binding_scores()
    counted = prior.groupby(["tf", "peak"]).size().rename("score").reset_index()
    scores["SMOGT, score = number of cell lines"] = rf.smogt.fit(
        data, binding=counted, **given
    ).binding_scores()

    chrom = graph.nodes.loc[graph.names("CRE"), "chrom"]
    parts = {"chr2 to chr7": chrom.isin(DEVELOPMENT), "test": ~chrom.isin(DEVELOPMENT + INCOMPLETE)}
    table = {
        part: {name: mean_aupr(values.loc[tfs, peaks], truth, 1) for name, values in scores.items()}
        for part, peaks in parts.items()
    }
    print(f"{len(tfs)} factors\n{pd.DataFrame(table).round(3).to_string()}")


if __name__ == "__main__":
    logging.getLogger("regnet_fast").setLevel(logging.ERROR)
    studies = {study.__name__: study for study in (simulated, controls, h1)}
    for name in sys.argv[1:] or studies:
        print(f"\n{studies[name].__doc__}")
        studies[name]()

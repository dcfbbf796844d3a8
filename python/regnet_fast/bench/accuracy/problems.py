"""Data sets, each with judges that hold its truth."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ... import datasets, genome, io, metrics
from ...datasets import recovery
from .inputs import Inputs, most_variable

Score = tuple[str, float, float]  # metric, value, chance

# The ChIP-seq lacks most of chr1, chr8 and chr21, and chr2 to chr7 guided SMOGT's design.
_UNSCORED_CHROMOSOMES = [f"chr{number}" for number in (*range(1, 9), 21)]
_MOST_TARGETS = 200  # the trees cost a tenth of a second for each


@dataclass(frozen=True)
class Problem:
    """``judges`` score the answers by task. ``scored_targets`` are the genes whose edges count."""

    name: str
    inputs: Inputs
    judges: dict[str, Callable[[Any], Score]]
    scored_targets: pd.Index
    test_stability: bool = False


def simulated(seed: int, *, test_stability: bool, **sizes: Any) -> Problem:
    sim = datasets.simulate(rng=seed, **sizes)
    rna, atac, truth, tfs = sim.data["rna"], sim.data["atac"], sim.truth, pd.Index(sim.tfs)
    priors = {
        "tss": sim.tss,
        "binding": sim.binding,
        "contacts": sim.contacts,
        "interactions": sim.interactions,
    }
    pairs, judge_pairs = _contacts(atac.var_names, truth.cre_pairs.apply(atac.var_names.get_indexer))
    inputs = Inputs(rna, tfs, rna.var_names.drop(tfs), atac, "cell_type", "state", priors=priors, pairs=pairs)
    scored = _sample(inputs.targets)
    judges: dict[str, Callable[[Any], Score]] = {
        "edges": partial(_judge_edges, truth.weights, tfs, scored),
        "modules": lambda answer: recovery.modules(answer, truth)[0][1:],
        "rewiring": lambda answer: recovery.rewired(answer, truth)[0][1:],
        "drivers": lambda answer: recovery.drivers(_long(answer), truth)[-1][1:],
        "binding": lambda answer: recovery.binding(answer, truth, atac.var_names)[0][1:],
        "contacts": judge_pairs,
    }
    return Problem("simulated", inputs, judges, scored, test_stability)


def without_priors(problem: Problem) -> Problem:
    """The same cells with ``binding="correlation"``."""
    inputs = replace(problem.inputs, priors={"tss": problem.inputs.priors["tss"], "binding": "correlation"})
    return replace(problem, name=f"{problem.name}, no priors", inputs=inputs, test_stability=False)


def real(folder: Path) -> Iterator[Problem]:
    human, mouse = (_known_edges(folder, f"collectri_{species}") for species in ("human", "mouse"))
    kang = _against(
        "Kang PBMC, CollecTRI", io.read(folder / "rna/kang_pbmc_ifnb.h5ad"), human, states="condition"
    )
    yield replace(kang, test_stability=True)
    yield _against(
        "Paul marrow, CollecTRI", io.read(folder / "rna/paul15_240genes.h5ad"), mouse, states="cell_type"
    )
    cortex = io.read(folder / "paired/snare_mouse_cortex_small.h5mu")
    paired = {"atac": cortex["atac"], "groupby": "cell_type", "states": "cell_type"}
    priors = {"tss": folder / "annotation/tss_mm10.tsv.gz", "binding": "correlation"}
    yield _against("cortex, CollecTRI", cortex["rna"], mouse, **paired, priors=priors)
    chu = io.read(folder / "rna/chu_hesc_endoderm_100tf.h5ad")
    inputs = Inputs(chu, chu.var_names, chu.var_names, states="time", counts=False)
    yield _edge_problem("Chu hESC, footprints", inputs, _known_edges(folder, "chu_hesc_tf_tf_footprint"))
    yield _h1(folder)


def _known_edges(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_table(folder / f"truth/{name}.tsv.gz").rename(columns={"tf": "source"})


def _against(name: str, rna: Any, known: pd.DataFrame, **more: Any) -> Problem:
    is_tf = rna.var["is_tf"]
    return _edge_problem(
        name, Inputs(rna, most_variable(rna, is_tf, 100), most_variable(rna, ~is_tf, 1000), **more), known
    )


def _edge_problem(name: str, inputs: Inputs, known: pd.DataFrame) -> Problem:
    """Only TFs and targets with a known edge are scored: of the others, nothing is known."""
    known = known[known["source"].isin(inputs.tfs) & known["target"].isin(inputs.targets)]
    tfs, scored = (
        inputs.tfs.intersection(known["source"]),
        _sample(inputs.targets.intersection(known["target"])),
    )
    return Problem(name, inputs, {"edges": partial(_judge_edges, known, tfs, scored)}, scored)


def _h1(folder: Path) -> Problem:
    """H1's own ChIP-seq is the truth. The prior, and the true loops, are those of two other cell lines."""
    data, chip = (
        io.read(folder / "paired/snare_h1.h5mu"),
        pd.read_table(folder / "truth/snare_h1_peak_tf_chip.tsv.gz"),
    )
    rna, peaks = data["rna"], data["atac"].var_names
    truth, prior = (
        chip.loc[own, ["tf", "peak"]] for own in (chip["cell_line"] == "H1", chip["cell_line"] != "H1")
    )
    tfs = rna.var_names.intersection(truth["tf"]).intersection(prior["tf"])
    scored = peaks[~genome.parse_peaks(peaks)["chrom"].isin(_UNSCORED_CHROMOSOMES)]
    loops = genome.contact_pairs(folder / "truth/hic_loops_k562_gm12878_hg38.tsv.gz", peaks)
    pairs, judge_pairs = _contacts(peaks, loops)

    def judge_binding(answer: pd.DataFrame) -> Score:
        answer = answer.reindex(index=tfs, columns=scored).fillna(0.0)
        by_tf = metrics.per_tf(answer, truth, min_sites=1, candidates="all")
        return "mean AUPR of a TF", by_tf["aupr"].mean(), by_tf["chance"].mean()

    priors = {"tss": folder / "annotation/tss_hg38.tsv.gz", "binding": prior}
    inputs = Inputs(
        rna, tfs, most_variable(rna, ~rna.var["is_tf"], 1000), data["atac"], priors=priors, pairs=pairs
    )
    return Problem(
        "H1, ChIP-seq and Hi-C",
        inputs,
        {"binding": judge_binding, "contacts": judge_pairs},
        pd.Index([]),
        True,
    )


def _sample(targets: pd.Index) -> pd.Index:
    return targets[np.random.default_rng(0).permutation(len(targets)) < _MOST_TARGETS]


def _long(drivers: pd.DataFrame) -> pd.DataFrame:
    return (
        drivers.rename_axis(index="group", columns=None)
        .reset_index()
        .melt("group", var_name="tf", value_name="score")
    )


def _judge_edges(known: pd.DataFrame, tfs: pd.Index, targets: pd.Index, answer: pd.DataFrame) -> Score:
    true = (
        pd.crosstab(known["source"].to_numpy(), known["target"].to_numpy())
        .reindex(index=tfs, columns=targets)
        .to_numpy()
        > 0
    )
    distinct = tfs.to_numpy()[:, None] != targets.to_numpy()
    return (
        "AUPR",
        metrics.aupr(answer.loc[tfs, targets].to_numpy()[distinct], true[distinct]),
        true[distinct].mean(),
    )


def _contacts(peaks: pd.Index, true: pd.DataFrame) -> tuple[pd.DataFrame, Callable[[pd.Series], Score]]:
    """True pairs mixed with as many false ones at the same distances, and their judge."""
    false = metrics.matched_pairs(peaks, true.to_numpy())
    matched = false[:, 0] >= 0
    order = np.random.default_rng(0).permutation(2 * matched.sum())
    first, second = np.sort(np.vstack([true.to_numpy()[matched], false[matched]])[order]).T
    pairs = pd.DataFrame({"peak1": peaks[first], "peak2": peaks[second]})
    return pairs, lambda answer: ("AUROC", metrics.auc(answer, order < matched.sum()), 0.5)

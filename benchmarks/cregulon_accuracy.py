"""cRegulon against planted modules and the authors' published ones.

    python benchmarks/cregulon_accuracy.py [planted] [counts] [five] [published]

Seeds from 5000 were not used in development. "published" needs REGNET_FAST_DATA.
"""

import logging
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import regnet_fast as rf
from regnet_fast.cregulon.expression import specificity

SEEDS = range(5000, 5010)


def scores(truth, result):
    cosines = rf.metrics.match_modules(truth, result.membership)["cosine"]
    return {
        "planted": truth.shape[1],
        "chosen": result.n_modules,
        "by": result.chosen_by,
        "cosine": cosines.mean(),
    }


def show(title, rows):
    table = pd.DataFrame(rows)
    right = (table["planted"] == table["chosen"]).sum()
    print(f"\n{title}: right number in {right} of {len(table)}, mean cosine {table['cosine'].mean():.3f}")
    print(table.round(3).to_string(index=False))


def planted():
    from_networks, from_effects = [], []
    for seed, n_modules in zip(SEEDS, np.linspace(5, 25, len(SEEDS)).round().astype(int), strict=True):
        random = np.random.default_rng(seed)
        n_groups, n_tfs = (
            random.integers(max(4, n_modules // 2), 2 * n_modules),
            n_modules * random.integers(8, 29),
        )
        sizes = {"n_modules": n_modules, "n_groups": n_groups, "n_tfs": n_tfs, "rng": seed}
        networks = rf.datasets.planted_networks(**sizes)
        result = rf.cregulon.fit_networks(networks.networks, expression=networks.expression)
        from_networks.append({"groups": n_groups, "tfs": n_tfs, **scores(networks.membership, result)})
        effects = rf.datasets.planted_effects(**sizes)
        result = rf.cregulon.find_modules(effects.effects, tfs=effects.membership.index)
        from_effects.append({"groups": n_groups, "tfs": n_tfs, **scores(effects.membership, result)})
    show("Planted networks", from_networks)
    show("Planted effects", from_effects)


def counts():
    """Every TF counts in the cosine, also the quarter that is in no planted module."""
    rows = {"motifs": [], "binding table": [], "correlation": []}
    for seed in SEEDS:
        n = 4 + seed % 5
        sizes = {
            "n_tfs": 12 * n,
            "n_genes": 150 * n,
            "n_peaks": 750 * n,
            "n_groups": n + 2,
            "n_cells": 500 * n,
        }
        simulation = rf.datasets.simulate(n_modules=n, rng=seed, **sizes)
        with tempfile.TemporaryDirectory() as folder:
            fasta, motifs = simulation.write_genome(folder)
            scanned = rf.genome.scan_motifs(simulation.data["atac"].var_names, fasta, motifs=motifs)
        for found, binding in zip(rows.values(), [scanned, simulation.binding, "correlation"], strict=True):
            result = rf.cregulon.fit(
                simulation.data, groupby="cell_type", tfs=simulation.tfs, tss=simulation.tss, binding=binding
            )
            found.append(scores(simulation.truth.membership, result))
    for name, found in rows.items():
        show(f"Simulated counts, {name}", found)


def five():
    print("\nFive TFs, 200 draws. Exact: the three leading TFs of both modules are the planted ones.")
    for with_expression in (True, False):
        exact, close = [], []
        for seed in range(SEEDS.start, SEEDS.start + 200):
            planted = rf.datasets.five_tf_networks(rng=seed)
            expression = planted.expression if with_expression else None
            result = rf.cregulon.fit_networks(
                planted.networks, expression=expression, n_modules=2, n_threads=1
            )
            leading = sorted(sorted(result.top_tfs(module, 3)) for module in result.membership)
            exact.append(leading == [["TF1", "TF2", "TF3"], ["TF3", "TF4", "TF5"]])
            close.append(scores(planted.membership, result)["cosine"] >= 0.9)
        print(f"expression={with_expression}: exact {np.mean(exact):.0%}, cosine of 0.9 {np.mean(close):.0%}")


def cell_line_modules(folder, rng=0):
    """Seven modules from the authors' CSI matrices and pseudobulks, and their published X."""

    def read(name):
        return pd.read_csv(folder / name, sep="\t", index_col=0)

    cpm = read("pseudobulk_rna.tsv.gz").T
    csi = [read(f"csi_{line}.tsv.gz") for line in cpm.index]
    tfs = csi[0].index
    esi = specificity(cpm.reindex(columns=tfs, fill_value=0).to_numpy(), np.ones(len(cpm)))
    effects = np.array(csi) * esi[:, :, None] * esi[:, None, :]
    result = rf.cregulon.find_modules(effects, tfs=tfs, groups=cpm.index, n_modules=7, rng=rng)
    return result, read("published_X.tsv")


def published():
    folder = Path(os.environ["REGNET_FAST_DATA"]) / "cregulon_reference"
    fits = [cell_line_modules(folder, rng) for rng in range(10)]
    cosines = pd.DataFrame([rf.metrics.match_modules(x, result.membership)["cosine"] for result, x in fits])
    print("\nCosines to the published modules, by seed")
    print(cosines.reset_index(drop=True).round(3))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    studies = {study.__name__: study for study in (planted, counts, five, published)}
    for name in sys.argv[1:] or studies:
        studies[name]()

"""The imperfect prior knowledge that goes with a simulation: binding, contacts and interactions."""

import numpy as np
import pandas as pd

from .circuit import Circuit
from .layout import PEAK_WIDTH, TILE


def binding_prior(circuit: Circuit, rng: np.random.Generator) -> pd.DataFrame:
    """85% of the bound sites and as many false ones; a bound site tends to score a little higher."""
    seen = circuit.sites.loc[rng.random(len(circuit.sites)) < 0.85, ["tf", "peak"]]
    n_sites, n_tfs = len(seen), len(circuit.tfs)
    false = {
        "tf": rng.choice(n_tfs, n_sites, p=rng.dirichlet(np.full(n_tfs, 4))),
        "peak": rng.integers(len(circuit.peaks), size=n_sites),
        "score": rng.lognormal(-0.3, 0.4, n_sites),
    }
    sites = pd.concat([seen.assign(score=rng.lognormal(0, 0.4, n_sites)), pd.DataFrame(false)])
    return name_sites(sites.drop_duplicates(["tf", "peak"]).sort_values(["tf", "peak"]).round(3), circuit)


def name_sites(sites: pd.DataFrame, circuit: Circuit) -> pd.DataFrame:
    """Replace the positions in ``tf`` and ``peak`` by names."""
    return sites.reset_index(drop=True).assign(tf=circuit.tfs[sites["tf"]], peak=circuit.peaks[sites["peak"]])


def cre_pairs(circuit: Circuit) -> np.ndarray:
    """Pairs of peaks that regulate one gene, as rows of two positions with the lower first."""
    links = circuit.links.astype(bool)
    pairs = np.column_stack((links.T @ links).nonzero())
    return np.unique(pairs[pairs[:, 0] < pairs[:, 1]], axis=0)


def contact_prior(circuit: Circuit, rng: np.random.Generator) -> pd.DataFrame:
    """A BEDPE table of 70% of the true pairs, and about as many other pairs of nearby peaks."""
    peaks = circuit.layout.peaks
    true = cre_pairs(circuit)
    true = true[rng.random(len(true)) < 0.7]
    left = rng.integers(len(peaks), size=len(true))
    false = np.column_stack([left, np.minimum(left + rng.geometric(0.15, len(left)), len(peaks) - 1)])
    pairs = np.unique(np.vstack([true, false]), axis=0)
    chrom, start = peaks["chrom"].to_numpy(), peaks["start"].to_numpy() - (TILE - PEAK_WIDTH) // 2
    pairs = pairs[(chrom[pairs[:, 0]] == chrom[pairs[:, 1]]) & (pairs[:, 0] != pairs[:, 1])]
    anchors = [
        pd.DataFrame({f"chrom{side}": chrom[at], f"start{side}": start[at], f"end{side}": start[at] + TILE})
        for side, at in enumerate(pairs.T, start=1)
    ]
    return pd.concat(anchors, axis=1)


def interaction_prior(circuit: Circuit, rng: np.random.Generator) -> pd.DataFrame:
    """Protein interactions: 40% of TF pairs in a module, target pairs in a programme, and random pairs."""
    membership = circuit.regulators.membership
    n_tfs, n_genes = len(membership), len(circuit.genes)
    partners = np.argwhere(np.triu(membership @ membership.T, 1))
    targets = n_tfs + rng.permutation(n_genes - n_tfs)
    targets = targets[np.argsort(circuit.programme[targets], kind="stable")]
    pairs = [
        partners[rng.random(len(partners)) < 0.4],
        rng.integers(n_tfs, size=(n_tfs, 2)),
        np.column_stack([targets[:-1], targets[1:]]),
        rng.integers(n_tfs, n_genes, size=(len(targets), 2)),
    ]
    source, target = np.unique(np.sort(np.vstack(pairs), axis=1), axis=0).T
    distinct = source != target
    return pd.DataFrame(
        {"source": circuit.genes[source[distinct]], "target": circuit.genes[target[distinct]]}
    )

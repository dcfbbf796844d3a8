"""What was planted in a simulation, as named tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .circuit import Circuit, numbered
from .evidence import cre_pairs, name_sites


@dataclass(frozen=True, repr=False)
class Truth:
    """The planted structure. It is for scoring results, and no fit accepts it.

    Attributes
    ----------
    membership
        TF x module. A row sums to 1, or to 0 for a TF in no module.
    association
        Group x module; rows sum to 1.
    binding
        Every bound site: ``tf, peak, active``. Only an active site affects its peak.
    links
        ``peak, gene, weight``: the peaks that regulate each gene.
    cre_pairs
        ``peak1, peak2``: peaks that regulate the same gene.
    weights
        ``state, source, target, weight``: the rise of a target's log expression with a TF's occupancy.
    rewired
        The TFs whose targets change between states.
    drivers
        ``group, tf``: the TFs that are raised in one group and have a programme of their own there.
    """

    membership: pd.DataFrame
    association: pd.DataFrame
    binding: pd.DataFrame
    links: pd.DataFrame
    cre_pairs: pd.DataFrame
    weights: pd.DataFrame
    rewired: list[str]
    drivers: pd.DataFrame


def describe(circuit: Circuit, groups: pd.Index, states: pd.Index) -> Truth:
    """Put names on a circuit."""
    regulators, tfs, genes, peaks = circuit.regulators, circuit.tfs, circuit.genes, circuit.peaks
    modules = numbered("M", regulators.membership.shape[1])
    links, pairs = circuit.links.tocoo(), cre_pairs(circuit)
    weights = [(circuit.links @ effects).tocoo() for effects in circuit.effects]
    edges = [
        pd.DataFrame({"state": state, "source": tfs[w.col], "target": genes[w.row], "weight": w.data})
        for state, w in zip(states, weights, strict=True)
    ]
    group, driver = np.nonzero(regulators.drivers)
    return Truth(
        membership=pd.DataFrame(regulators.membership, index=tfs, columns=modules),
        association=pd.DataFrame(regulators.association, index=groups, columns=modules),
        binding=name_sites(circuit.sites, circuit),
        links=pd.DataFrame({"peak": peaks[links.col], "gene": genes[links.row], "weight": links.data}),
        cre_pairs=pd.DataFrame({"peak1": peaks[pairs[:, 0]], "peak2": peaks[pairs[:, 1]]}),
        weights=pd.concat(edges, ignore_index=True),
        rewired=list(tfs[regulators.rewired]) if len(states) > 1 else [],
        drivers=pd.DataFrame({"group": groups[group], "tf": tfs[driver]}),
    )

"""Paired RNA and ATAC counts with a known regulatory network."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from . import evidence, recovery, sequence
from .cells import as_mudata, draw_groups, label_cells
from .circuit import Circuit, build_circuit, spread
from .truth import Truth, describe

if TYPE_CHECKING:
    from mudata import MuData

_VALUES_A_BLOCK = 2_000_000
_BURST_SHAPE = 8.0  # gamma noise on a gene's rate makes its counts negative binomial


@dataclass(frozen=True, repr=False)
class Simulation:
    """Counts, the priors that a user would bring, and the truth.

    Attributes
    ----------
    data
        ``rna`` and ``atac`` counts. ``obs`` has ``cell_type`` and the ordered ``state``.
    tfs, tss, binding, contacts, interactions
        Inputs for the ``fit`` functions. The last three miss true entries and hold false ones.
    truth
        What was planted.
    activity
        Cell x TF latent activity, which is part of the truth.
    """

    data: MuData
    tfs: list[str]
    tss: pd.DataFrame
    binding: pd.DataFrame
    contacts: pd.DataFrame
    interactions: pd.DataFrame
    truth: Truth
    activity: pd.DataFrame
    _circuit: Circuit
    _states: np.ndarray
    _sequence_seed: int

    def __repr__(self) -> str:
        cells, (tfs, modules) = len(self.activity), self.truth.membership.shape
        genes, peaks = self._circuit.links.shape
        return f"Simulation({cells} cells, {genes} genes, {peaks} peaks, {tfs} TFs in {modules} modules)"

    def write_genome(self, folder: str | Path) -> tuple[Path, Path]:
        """Write a genome with a motif at each site of ``binding``; return the FASTA and JASPAR files."""
        rng = np.random.default_rng(self._sequence_seed)
        return sequence.write_genome(self._circuit, self.binding, Path(folder), rng)

    def intervene(self, folds: Mapping[str, float]) -> pd.DataFrame:
        """The change in each cell's expected counts (cell x gene, at average depth) when TFs are scaled.

        ``folds`` maps a TF to the factor on its activity and its RNA: 0 is a knockout, and 1 changes nothing.
        """
        factor = np.ones(len(self.tfs), dtype=np.float32)
        for tf, fold in folds.items():
            if tf not in self.tfs or not 0 <= fold < np.inf:
                raise ValueError(f"Cannot scale {tf!r} by {fold}: give one of .tfs and a fold of 0 or more.")
            factor[self.tfs.index(tf)] = fold
        circuit, activity = self._circuit, self.activity.to_numpy()
        change = np.empty((len(activity), len(circuit.genes)), dtype=np.float32)
        for state, cells in _blocks(self._states, circuit):
            before, after = (circuit.expected(activity[cells] * f, state)[0] for f in (1, factor))
            change[cells] = after - before
        return pd.DataFrame(change, index=self.activity.index, columns=circuit.genes)

    def recovery(
        self,
        *,
        membership: pd.DataFrame | None = None,
        edges: pd.DataFrame | None = None,
        rewiring: pd.Series | None = None,
        binding: pd.DataFrame | None = None,
        drivers: pd.DataFrame | None = None,
    ) -> pd.DataFrame:
        """Score any of these results against the truth. What a result omits counts as ranked last.

        Parameters
        ----------
        membership
            TF x module.
        edges
            ``source, target, weight``; a pair counts with its largest absolute weight.
        rewiring
            By TF, higher where its targets are likelier to change between states.
        binding
            TF x peak scores.
        drivers
            ``group, tf, score``.

        Returns
        -------
        ``what, metric, value``, and the ``chance`` value of an uninformed answer.
        """
        truth, circuit = self.truth, self._circuit
        rows = [
            *([] if membership is None else recovery.modules(membership, truth)),
            *([] if edges is None else recovery.edges(edges, truth, circuit.genes)),
            *([] if rewiring is None else recovery.rewired(rewiring, truth)),
            *([] if binding is None else recovery.binding(binding, truth, circuit.peaks)),
            *([] if drivers is None else recovery.drivers(drivers, truth)),
        ]
        return pd.DataFrame(rows, columns=["what", "metric", "value", "chance"])


def simulate(
    *,
    n_cells: int = 2000,
    n_groups: int = 6,
    n_states: int = 3,
    n_tfs: int = 48,
    n_genes: int = 600,
    n_peaks: int = 3000,
    n_modules: int = 4,
    depth: float = 1.0,
    rng: int | np.random.Generator | None = 0,
) -> Simulation:
    """Simulate a multiome experiment: TF activity, then binding, accessibility, expression and counts.

    Parameters
    ----------
    n_cells, n_groups, n_states
        Cells fall into cell types of unequal size and, independently, into ordered states.
    n_tfs, n_genes, n_peaks
        The RNA matrix has ``n_tfs`` TFs and then ``n_genes`` other genes.
    n_modules
        Sets of TFs that are active together and share targets.
    depth
        A factor on the sequencing depth of both modalities.
    rng
        Seed or generator.
    """
    if n_cells < max(n_groups, n_states) or not depth > 0:
        raise ValueError("n_cells must be at least n_groups and n_states, and depth must be above 0.")
    structure, priors, noise = np.random.default_rng(rng).spawn(3)
    sizes = {"n_tfs": n_tfs, "n_genes": n_genes, "n_peaks": n_peaks, "n_modules": n_modules}
    circuit = build_circuit(n_groups=n_groups, n_states=n_states, **sizes, rng=structure)
    groups, states = draw_groups(n_cells, n_groups, noise), noise.permutation(n_cells) % n_states
    obs = label_cells(groups, states, n_groups, n_states)
    activity = circuit.regulators.activity(groups, noise)
    return Simulation(
        data=as_mudata(*_counts(circuit, activity, states, depth, noise), obs, circuit),
        tfs=list(circuit.tfs),
        tss=circuit.layout.genes.copy(),
        binding=evidence.binding_prior(circuit, priors),
        contacts=evidence.contact_prior(circuit, priors),
        interactions=evidence.interaction_prior(circuit, priors),
        truth=describe(circuit, obs["cell_type"].cat.categories, obs["state"].cat.categories),
        activity=pd.DataFrame(activity, index=obs.index, columns=circuit.tfs),
        _circuit=circuit,
        _states=states,
        _sequence_seed=int(priors.integers(2**32)),
    )


def _blocks(states: np.ndarray, circuit: Circuit) -> Iterator[tuple[int, np.ndarray]]:
    size = max(1, _VALUES_A_BLOCK // sum(circuit.links.shape))
    for state in range(len(circuit.effects)):
        cells = np.flatnonzero(states == state)
        for start in range(0, len(cells), size):
            yield state, cells[start : start + size]


def _counts(
    circuit: Circuit, activity: np.ndarray, states: np.ndarray, depth: float, rng: np.random.Generator
) -> tuple[sparse.csr_array, sparse.csr_array]:
    quality = depth * spread(0.3, len(states), rng)
    rna_depth, atac_depth = (quality * spread(sigma, len(states), rng) for sigma in (0.25, 0.4))
    rna, atac = [], []
    for state, cells in _blocks(states, circuit):
        genes, peaks = circuit.expected(activity[cells], state)
        genes *= rng.standard_gamma(_BURST_SHAPE, genes.shape, dtype=np.float32) / _BURST_SHAPE
        rna.append(sparse.csr_array(rng.poisson(genes * rna_depth[cells, None]), dtype=np.float32))
        atac.append(sparse.csr_array(rng.poisson(peaks * atac_depth[cells, None]), dtype=np.float32))
    row_of_cell = np.argsort(np.argsort(states, kind="stable"))
    return sparse.vstack(rna, format="csr")[row_of_cell], sparse.vstack(atac, format="csr")[row_of_cell]

"""From RNA and ATAC counts to a PECA2 network for each group."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .. import genome
from ..genome.correlation import unit_rows
from ..io import Dataset, Table, read_names
from ..runtime import Workers, blas_threads
from . import peca
from . import priors as prior
from .expression import tf_specificity
from .networks import Networks
from .priors import Priors
from .profiles import Both, Profiles, Pseudobulk

_ENRICHMENT_PEAKS, _ENRICHMENT_SHARE, _ENRICHMENT_WIDTH = 10_000, 0.25, 2000


class Multiome:
    """Holds what a resample of the cells leaves alone: binding, links, and TF-gene correlations."""

    def __init__(
        self,
        dataset: Dataset,
        *,
        tfs: Any,
        tss: Table | None,
        binding: Any,
        priors: Priors,
        rng: int,
        workers: Workers,
    ) -> None:
        assert dataset.atac is not None
        self.dataset, self.rna, self.atac, self.workers = dataset, dataset.rna, dataset.atac, workers
        profiles = Profiles(dataset, rng, workers)
        links = self._candidate_links(tss, priors.links)
        self._read(priors)
        self.binding = genome.resolve_binding(
            binding,
            peaks=self.atac.features,
            tfs=tfs,
            profiles=partial(_binding_profiles, tfs, profiles),
            left_out=dataset.left_out,
            n_threads=workers.n_threads,
        )
        what = "TFs of the binding" if self.binding.motifs is None else "TFs of the motifs"
        self.tf_rows, self.tf_genes = _measured_tfs(self.binding.tfs, what, dataset)
        self.bulk = profiles.bulk
        if priors.links is None:
            links["correlation"] = (
                prior.link_correlations(links, *profiles.for_links) if profiles.for_links else 1.0
            )
        matrices = self._restrict(prior.link_strengths(links))
        self.model = peca.Peca(*matrices, np.exp2(np.abs(self._coexpression(priors.coexpression, profiles))))

    def describe(self, draws: Both | None) -> tuple[Networks, pd.DataFrame]:
        """Return the networks and the ESI, of all cells or of those drawn (counts by RNA and ATAC cell)."""
        bulk = self.bulk if draws is None else Pseudobulk.of(self.dataset, draws, self.workers)
        states = self._states(bulk)
        names = self.rna.features
        networks = Networks(
            groups=self.rna.labels.categories,
            tfs=names[self.tf_genes],
            genes=names[self.genes],
            cres=self.atac.features[self.peaks],
            source=self.model,
            parts=states,
            controls=self.controls,
        )
        return networks, tf_specificity(bulk.rna, self.tf_genes, self.rna)

    def _candidate_links(self, tss: Table | None, table: Table | None) -> pd.DataFrame:
        peaks, left_out = self.atac.features, self.dataset.left_out
        if table is not None:
            return prior.given_links(table, peaks, self.rna, left_out)
        if tss is None:
            raise ValueError(
                "Linking peaks to genes needs tss: a GTF, or a table of gene, chrom, tss, strand."
            )
        return genome.link_peaks(peaks, self.rna, tss, window=prior.WINDOW, left_out=left_out)

    def _read(self, priors: Priors) -> None:
        self.usual_peaks = self.usual_genes = self.controls = None
        if priors.openness is not None:
            self.usual_peaks = prior.usual_openness(
                priors.openness, self.atac.features, self.dataset.left_out
            )
        if priors.expression is not None:
            self.usual_genes = prior.usual_expression(priors.expression, self.rna, self.dataset.left_out)
        if priors.controls is not None:
            self.controls = prior.given_controls(priors.controls, self.rna.features)

    def _restrict(self, links: pd.DataFrame) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Keep the expressed TFs and genes that some open peak joins, and return their I and B."""
        left_out, names = self.dataset.left_out, self.rna.features
        expressed = self._expression(self.bulk).max(axis=0) > 0
        usable = np.zeros(self.atac.shape[1], bool)
        usable[links["peak"][expressed[links["gene"]]]] = True
        usable &= self._openness(self.bulk)[0].any(axis=0)
        binding = self.binding.scores[self.tf_rows]
        kept = expressed[self.tf_genes] & (binding @ usable.astype(np.float32) > 0)
        left_out.add(
            "TFs", "not expressed, or bound to no open peak near a gene", names[self.tf_genes[~kept]]
        )
        self.tf_rows, self.tf_genes, binding = self.tf_rows[kept], self.tf_genes[kept], binding[kept]
        usable &= binding.sum(axis=0) > 0
        links = links[usable[links["peak"]] & expressed[links["gene"]]]
        if links.empty:
            raise ValueError("No expressed TF binds an open peak that is linked to an expressed gene.")
        self.genes, counts = np.unique(links["gene"], return_counts=True)
        self.peaks, columns = np.unique(links["peak"], return_inverse=True)
        left_out.add("genes", "not expressed, or linked to no open and bound peak", names.delete(self.genes))
        structure = columns.astype(np.int32), np.r_[0, np.cumsum(counts)].astype(np.int32)
        shape = len(self.genes), len(self.peaks)
        return sparse.csr_array((links["strength"].to_numpy(), *structure), shape), binding.T.tocsr()[
            self.peaks
        ]

    def _coexpression(self, table: Table | None, profiles: Profiles) -> np.ndarray:
        if table is not None:
            return prior.given_coexpression(
                table, self.rna.features[self.tf_genes], self.rna.features[self.genes]
            )
        if profiles.for_links is None:
            return np.zeros((len(self.genes), len(self.tf_genes)), np.float32)
        genes, tfs = (
            unit_rows(profiles.for_links[0].take(at, axis=1).T) for at in (self.genes, self.tf_genes)
        )
        with blas_threads(1):
            return genes @ tfs.T

    def _expression(self, bulk: Pseudobulk) -> np.ndarray:
        usual = np.median(bulk.log_rna, axis=0) if self.usual_genes is None else self.usual_genes
        return peca.expression(bulk.rna, usual)

    def _openness(self, bulk: Pseudobulk) -> tuple[np.ndarray, np.ndarray]:
        usual = bulk.atac.mean(axis=0) if self.usual_peaks is None else self.usual_peaks
        return peca.openness(bulk.atac, usual), usual

    def _states(self, bulk: Pseudobulk) -> list[peca.GroupState]:
        expression, (openness, usual) = self._expression(bulk), self._openness(bulk)
        tfs = expression[:, self.tf_genes]
        if self.binding.motifs is not None:
            tfs *= self._enrichment((bulk.atac + 0.5) / (usual + 0.5), openness > 0)
        rows = zip(openness.take(self.peaks, axis=1), tfs, expression.take(self.genes, axis=1), strict=True)
        return [peca.GroupState(*row) for row in rows]

    def _enrichment(self, specific: np.ndarray, is_open: np.ndarray) -> np.ndarray:
        """``t`` (group x TF), from each group's most specific narrow peaks."""
        spans = genome.parse_peaks(self.atac.features)
        narrow = (spans["end"] - spans["start"]).to_numpy() < _ENRICHMENT_WIDTH
        count = min(_ENRICHMENT_PEAKS, int(np.ceil(_ENRICHMENT_SHARE * len(spans))))
        targets = []
        for ratios, eligible in zip(specific, is_open & narrow, strict=True):
            at = np.flatnonzero(eligible)
            targets.append(at[np.argsort(-ratios[at], kind="stable")[:count]])
        if not all(map(len, targets)):
            raise ValueError(
                f"Motif enrichment needs open peaks under {_ENRICHMENT_WIDTH} bases in every group."
            )
        scores = self.workers.map(_enrichment, targets, self.binding, label="Motif enrichment")
        # The background is the other peaks, so a TF that many groups use would score 0 and vanish.
        return np.maximum(np.array(list(scores))[:, self.tf_rows], 1)


def _binding_profiles(tfs: Any, profiles: Profiles) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    names = pd.Index(genome.default_tfs() if tfs is None else read_names(tfs, "TF list"))
    genes = _measured_tfs(names, "TFs", profiles.dataset)[1]
    rna, atac = profiles.for_binding
    return profiles.dataset.rna.features[genes], rna[:, genes], atac


def _enrichment(target: np.ndarray, binding: "genome.Binding") -> np.ndarray:
    return genome.motif_enrichment(binding, target)["score"].to_numpy()


def _measured_tfs(tfs: pd.Index, what: str, dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The positions, among ``tfs`` and among the genes, of the TFs that the RNA data has."""
    found = dataset.rna.locate(tfs, what)
    dataset.left_out.add("TFs", "not measured in the RNA data", tfs[found < 0])
    genes, rows = np.unique(found, return_index=True)
    return rows[genes >= 0], genes[genes >= 0]

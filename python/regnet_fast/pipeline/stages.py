"""The stages of the main job: what each depends on, when it can run, and how."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .. import cregulon, genome, io, pp, simic, smogt, walk
from ..genome.sources import Sources
from .result import Drivers

STAGES = ("simic", "cregulon", "drivers", "smogt")
NEEDS_GENOME = (
    "the ATAC data needs --tss, and one of --genome FASTA, --binding FILE and --binding correlation"
)
_BINDING = ("tss", "binding", "genome", "motifs", "motif_tfs")
_SIMIC = ("states", "order", "normalize", "min_r2")


@dataclass
class Job:
    """Checked data and options, and the results so far."""

    data: io.Dataset
    rna: io.Dataset
    multiome: io.Dataset | None
    sources: Sources | None
    options: dict[str, Any]
    compute: dict[str, Any]
    results: dict[str, Any] = field(default_factory=dict)

    def depends_on(self, stage: str) -> tuple[str, ...]:
        """The inputs, beyond the RNA, the TFs and the seed, that a stage's result depends on."""
        modules = ("n_modules", *(("atac", *_BINDING) if self.multiome else _SIMIC))
        return {
            "simic": (*_SIMIC, *(("atac", *_BINDING) if self._binding_adds_tfs else ())),
            "cregulon": modules,
            "drivers": (*modules, "normalize"),
            "smogt": ("atac", *_BINDING, "contacts", "interactions"),
        }[stage]

    def obstacle(self, stage: str) -> str | None:
        """Why the input does not allow a stage, if it does not."""
        if stage == "smogt":
            return self._smogt_obstacle()
        if stage == "simic":
            return None
        if len((self.multiome or self.rna).rna.labels.categories) < 2:
            return "it compares groups, and there is only one"
        if self._network_stage not in self.results and stage != self._network_stage:
            return f"it needs the network of {self._network_stage}, which did not run"
        if stage == "cregulon" and not (self.multiome or self.rna.rna.holds_counts):
            return "it needs raw counts"
        return None

    def runner(self, stage: str) -> Callable[[], io.Result]:
        return {
            "simic": self._simic,
            "cregulon": self._cregulon,
            "drivers": self._drivers,
            "smogt": self._smogt,
        }[stage]

    def _smogt_obstacle(self) -> str | None:
        if self.data.atac is None:
            return "it needs ATAC data"
        if self.multiome is None:
            return NEEDS_GENOME
        if not self.multiome.paired:
            return f"it needs paired data, and {self.multiome.why_unpaired()}"
        return None

    @property
    def _network_stage(self) -> str:
        return "cregulon" if self.multiome else "simic"

    @property
    def _binding_adds_tfs(self) -> bool:
        """Without a TF list, SimiC takes JASPAR's TFs and those of the user's own evidence."""
        return self.options["tfs"] is None and self.sources is not None and self.sources.names_tfs

    @cached_property
    def by_state(self) -> io.Dataset:
        return (
            self.rna
            if self.options["states"] is None
            else io.open_dataset(self.rna, groupby=self.options["states"], counts=False)
        )

    @cached_property
    def _priors(self) -> dict[str, Any]:
        """``tss`` and ``binding``, read or scanned once for both methods."""
        assert self.multiome and self.sources
        return self.sources.read(self.multiome, self.compute["n_threads"])

    def _given(self, *names: str) -> dict[str, Any]:
        return {**{name: self.options[name] for name in names}, **self.compute}

    def _simic(self) -> io.Result:
        groupby = self.options["states"] or self.options["groupby"]
        options = self._given("tfs", "order", "normalize", "min_r2")
        if self._binding_adds_tfs:
            rna = self.by_state.rna
            found = rna.locate([*genome.default_tfs(), *self._priors["binding"].tfs], "TFs")
            options["tfs"] = rna.features[np.unique(found[found >= 0])].tolist()
        return simic.fit(self.by_state, groupby=groupby, **options)

    def _cregulon(self) -> io.Result:
        if self.multiome:
            options = self._given("groupby", "tfs", "n_modules")
            return cregulon.fit(self.multiome, **self._priors, **options)
        network = self.results["simic"].regulations()
        return cregulon.fit_networks(network, expression=self.by_state, **self._given("n_modules"))

    def _drivers(self) -> io.Result:
        n_threads, left_out = self.compute["n_threads"], self.rna.left_out.copy()
        markers = pp.markers(
            self.rna, normalize=self.options["normalize"], n_threads=n_threads, client=self.compute["client"]
        )
        network = io.sum_over_elements(self.results[self._network_stage].regulations())
        if not self.multiome and self.options["states"]:
            network = io.to_decoupler(network)  # the states' networks serve every group
        table = walk.drivers(
            network, markers, left_out=left_out, n_threads=n_threads, device=self.compute["device"]
        )
        return Drivers(
            drivers=table, markers=markers, params={"network": self._network_stage}, left_out=left_out.frame()
        )

    def _smogt(self) -> io.Result:
        options = self._given("tfs", "contacts", "interactions")
        return smogt.fit(self.multiome, **self._priors, **options)

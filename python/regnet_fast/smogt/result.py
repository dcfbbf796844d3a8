"""What a SMOGT fit returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from regnet_fast.genome import locate_peaks
from regnet_fast.io import examples, find_names
from regnet_fast.runtime import blas_threads, require_memory
from regnet_fast.smogt.graph import Graph
from regnet_fast.smogt.network import RELATIONS
from regnet_fast.smogt.pairs import blocks, dots
from regnet_fast.smogt.scoring import Scorer

_CRES_AT_ONCE = 1024


@dataclass(kw_only=True, repr=False)
class SmogtResult(Graph):
    """A hierarchical regulatory network, with the :class:`Graph` that it was learned from.

    Attributes
    ----------
    network
        One row for each edge: ``source``, ``target``, ``weight`` (above 0, at most 1), ``relation``
        (``TF-TF``, ``TF-CRE``, ``CRE-CRE``, ``CRE-TG`` or ``TG-TG``), ``in_prior``, ``correlation``
        (over metacells) and ``attention`` (NaN where none was computed). TF-TF, CRE-CRE and TG-TG
        edges have no direction and are listed once. The target of a CRE-TG edge may be a TF's gene.
    embeddings
        Nodes x 16.
    evidence
        What a score's log odds are summed from: ``relation``, ``evidence``, its ``weight``, and whether
        that was ``fitted`` to held-out prior edges.
    cobinding
        The coefficients behind the evidence of that name.
    history
        By ``step``, the ``training`` loss and the losses with held-out edges.
    converged
        Whether training stopped because the loss on held-out edges no longer fell.
    """

    network: pd.DataFrame
    embeddings: pd.DataFrame
    evidence: pd.DataFrame
    cobinding: np.ndarray
    history: pd.DataFrame
    converged: bool

    def edges(self, relation: str) -> pd.DataFrame:
        """The rows of ``network`` with one relation, such as ``"TF-CRE"``."""
        if relation not in RELATIONS:
            raise ValueError(f"relation must be one of {', '.join(RELATIONS)}, not {relation!r}.")
        return self.network[self.network["relation"] == relation]

    def binding_scores(
        self, tfs: str | Iterable[str] | None = None, *, graph_only: bool = False
    ) -> pd.DataFrame:
        """TF x peak scores from 0 to 1, for every CRE, whether or not the pair is in the network.

        Parameters
        ----------
        tfs
            By default, all of them.
        graph_only
            Give the graph model's own score, the sigmoid of the embeddings' dot product.
        """
        known, cres = self.names("TF"), self.names("CRE")
        wanted = known if tfs is None else pd.Index([tfs] if isinstance(tfs, str) else list(tfs))
        chosen = _found(find_names(wanted, known), wanted, known, "TFs")
        require_memory(8 * len(chosen) * len(cres), "The binding scores", "ask for fewer TFs at a time")
        logits, z = np.empty((len(chosen), len(cres))), self._scorer.embeddings
        with blas_threads(1):
            for part in blocks(len(cres), _CRES_AT_ONCE):
                if graph_only:
                    logits[:, part] = z[chosen] @ z[part + len(known)].T
                else:
                    logits[:, part] = self._scorer.binding(part, chosen).T
        return pd.DataFrame(
            expit(logits, out=logits),
            index=known[chosen].rename("tf"),
            columns=cres.rename("peak"),
            copy=False,
        )

    def contact_scores(
        self, first: Iterable[str], second: Iterable[str], *, graph_only: bool = False
    ) -> np.ndarray:
        """Scores from 0 to 1 for pairs of CREs, given as two lists of names; 0 across chromosomes."""
        cres = self.names("CRE")
        sides = [
            _found(locate_peaks(side, cres), side, cres, "CREs") for side in map(pd.Index, (first, second))
        ]
        if len(sides[0]) != len(sides[1]):
            raise ValueError(
                f"first has {len(sides[0])} CREs and second has {len(sides[1])}: give one of each a pair."
            )
        low, high = np.sort(sides, axis=0)
        if not len(low):
            return np.empty(0)
        z, chroms = (
            self._scorer.embeddings[self.span("CRE")],
            self.nodes["chrom"].to_numpy()[self.span("CRE")],
        )
        logits = dots(z, low, high) if graph_only else self._scorer.contacts(low, high)
        return np.where(chroms[low] == chroms[high], expit(logits.astype(np.float64)), 0)

    def regulations(self) -> pd.DataFrame:
        """TF to gene edges, each through its best CRE: ``source, target, weight, cre``.

        The weight is the TF-CRE weight times the absolute correlation of the CRE with the gene.
        """
        sites, links, index = self.edges("TF-CRE"), self.edges("CRE-TG"), self.nodes.index
        tf, bound, linked, gene = (
            index.get_indexer(edges[end]) for edges in (sites, links) for end in ("source", "target")
        )
        paths = pd.DataFrame({"source": tf, "cre": bound, "weight": sites["weight"].to_numpy()}).merge(
            pd.DataFrame({"cre": linked, "target": gene, "r": links["correlation"].abs().to_numpy()})
        )
        paths["weight"] *= paths["r"]
        paths = paths[(paths["weight"] > 0) & (paths["source"] != paths["target"])]
        best = paths.sort_values("weight", ascending=False, kind="stable").drop_duplicates(
            ["source", "target"]
        )
        table = pd.DataFrame({column: index[best[column]] for column in ("source", "target", "cre")})
        table.insert(2, "weight", best["weight"].to_numpy())
        return table

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ("network", "nodes", "embeddings", "metacells", "markers", "evidence", "history")
        return {name: getattr(self, name) for name in names} | {"regulations": self.regulations()}

    def cell_scores(self) -> dict[str, pd.DataFrame]:
        return {"metacell": self.assignment.to_frame()} if len(self.assignment) else {}

    def feature_scores(self) -> dict[str, pd.DataFrame]:
        return {"embedding": self.embeddings}

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self, np.ascontiguousarray(self.embeddings, np.float32), self.cobinding, self.evidence)


def _found(positions: np.ndarray, wanted: pd.Index, known: pd.Index, what: str) -> np.ndarray:
    if (positions < 0).any():
        raise ValueError(
            f"{examples(wanted[positions < 0])}: not among the network's {what} ({examples(known)})."
        )
    return positions

"""What a SMOGT fit returns. Nothing here needs torch."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regnet_fast.io import Result


@dataclass(kw_only=True, repr=False)
class SmogtResult(Result):
    """A hierarchical regulatory network, with the metacells that it was learned from.

    Attributes
    ----------
    network
        One row for each edge: ``source``, ``target``, ``weight`` (above 0, at most 1), ``relation``
        (``TF-TF``, ``TF-CRE``, ``CRE-CRE``, ``CRE-TG`` or ``TG-TG``), ``in_prior``, ``correlation``
        (over metacells) and ``attention`` (NaN where no message travelled). TF-TF, CRE-CRE and TG-TG
        edges have no direction and are listed once. The target of a CRE-TG edge may be a TF's gene.
    nodes
        Indexed by name: TFs, then CREs in genome order, then other genes. ``type`` (``TF``, ``CRE`` or
        ``TG``), ``measured`` (False for a factor with binding data but no expression), ``chrom``,
        ``start`` and ``end``. For a gene, ``start`` is its TSS; where that is unknown, ``chrom`` is
        empty and ``start`` is -1.
    embeddings
        Nodes x dimensions.
    profiles
        Metacells x nodes, log-normalised float32; zero where a node is not measured.
    metacells
        One row for each metacell: ``group`` (its cells' commonest label), ``n_cells``, and the 2-D
        coordinates ``x`` and ``y``.
    markers
        ``group``, ``gene`` and ``log2fc`` of the marker genes among the nodes; empty with one group.
    history
        The losses along training.
    converged
        Whether training stopped because the hidden edges' loss no longer fell.
    """

    network: pd.DataFrame
    nodes: pd.DataFrame
    embeddings: pd.DataFrame
    profiles: np.ndarray
    metacells: pd.DataFrame
    markers: pd.DataFrame
    history: pd.DataFrame
    converged: bool

    @property
    def expression(self) -> pd.DataFrame:
        """Metacells x measured genes, TFs included."""
        return self._profiles_of((self.nodes["type"] != "CRE") & self.nodes["measured"])

    @property
    def accessibility(self) -> pd.DataFrame:
        """Metacells x CREs."""
        return self._profiles_of(self.nodes["type"] == "CRE")

    def names(self, node_type: str) -> pd.Index:
        """The names of the nodes of one type: ``TF``, ``CRE`` or ``TG``."""
        return self.nodes.index[self.nodes["type"] == node_type]

    def edges(self, relation: str) -> pd.DataFrame:
        """The rows of ``network`` with one relation, such as ``"TF-CRE"``."""
        return self.network[self.network["relation"] == relation]

    def _profiles_of(self, chosen: pd.Series) -> pd.DataFrame:
        keep = chosen.to_numpy()
        return pd.DataFrame(
            self.profiles[:, keep], index=self.metacells.index, columns=self.nodes.index[keep]
        )

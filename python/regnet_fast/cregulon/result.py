"""What a cRegulon fit returns."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..io import Result

MAIN_MEMBER = 0.5
STRONG = 0.1


def _no_edges(*keys: str) -> pd.DataFrame:
    return pd.DataFrame(columns=[*keys, "source", "target"], dtype=str).assign(weight=0.0, p_value=0.0)


@dataclass(kw_only=True, repr=False)
class CRegulonResult(Result):
    """TF modules, the groups that use them, and the genes that they regulate there.

    Attributes
    ----------
    membership
        TF x module. A row sums to about 1, or to 0 for a TF that is in no module.
    association
        Group x module; rows sum to 1. From 0.01 a module is relevant, and from 0.1 strong.
    pairs
        ``module, tf1, tf2, effect, p_value``: the pairs that stand out in each module.
    curve, chosen_by
        ``error, gain, gap`` by number of modules, and what set that number: "gap", "elbow" or "given".
    network
        ``group, source, target, cre, weight, p_value``: each group's strongest edges. A pair has one row for
        each of its CREs, whose weights add up to the pair's score. Networks without CREs have no such column.
    subnetworks
        The same columns and ``module``: the edges from a module's TFs to its genes, where it is strong.
    specificity
        Group x TF expression specificity (ESI), from 0 to 1.
    genes, target_scores
        The networks' genes, and how strongly each module regulates them: (groups, genes, modules).
    cells
        Cell x module scores, where the fit had cells; rows sum to 1.
    stability, tf_stability
        With ``n_resamples``: by module, the ``stability`` (mean cosine to its match in a resample) and the
        ``worst`` cosine; by TF, its main ``module`` and its ``stability`` (how often it stays there).
    """

    membership: pd.DataFrame
    association: pd.DataFrame
    pairs: pd.DataFrame
    curve: pd.DataFrame
    chosen_by: str
    converged: bool
    n_iter: int
    network: pd.DataFrame = field(default_factory=lambda: _no_edges("group"))
    subnetworks: pd.DataFrame = field(default_factory=lambda: _no_edges("group", "module"))
    specificity: pd.DataFrame | None = None
    genes: pd.Index | None = None
    target_scores: np.ndarray | None = None
    cells: pd.DataFrame | None = None
    stability: pd.DataFrame | None = None
    tf_stability: pd.DataFrame | None = None

    @property
    def n_modules(self) -> int:
        return self.membership.shape[1]

    def top_tfs(self, module: str, n: int | None = 20) -> pd.Index:
        """The module's ``n`` leading TFs, or with None all that have any membership."""
        if module not in self.membership:
            raise ValueError(f"There is no module {module!r}; the modules are M1 to M{self.n_modules}.")
        members = self.membership[module].to_numpy()
        return self.membership.index[np.argsort(-members, kind="stable")[: np.count_nonzero(members)][:n]]

    def module_tfs(self, module: str) -> pd.Index:
        """The TFs in the module's pairs, strongest first; without pairs, those that belong mainly to it."""
        tfs = self.top_tfs(module, None)
        paired = self.pairs.loc[self.pairs["module"] == module, ["tf1", "tf2"]].to_numpy().ravel()
        return tfs[tfs.isin(paired) if len(paired) else self.membership.loc[tfs, module] >= MAIN_MEMBER]

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ["membership", "association", "pairs", "curve", "specificity", "stability", "tf_stability"]
        tables = {name: getattr(self, name) for name in names}
        if self.genes is not None:
            tables |= {"network": self.network, "subnetworks": self.subnetworks, "cell_scores": self.cells}
        return {name: table for name, table in tables.items() if table is not None}

    def regulations(self) -> pd.DataFrame:
        return self.network

    def cell_scores(self) -> dict[str, pd.DataFrame]:
        return {} if self.cells is None else {"modules": self.cells}

    def feature_scores(self) -> dict[str, pd.DataFrame]:
        return {"membership": self.membership}

"""What a SimiC fit returns."""

from dataclasses import dataclass

import pandas as pd

from ..io import Result


@dataclass(kw_only=True, repr=False)
class SimicResult(Result):
    """A network for each state, each cell's TF activity, and the TFs that differ between states.

    Attributes
    ----------
    edges
        ``state, source, target, weight``: the weights that pass both filters. After resampling,
        ``frequency`` is the share of resamples that select the edge with the same sign.
    activity
        Cells x TFs, from 0 to 1, under each cell's own state. NaN where a regulon is empty.
    dissimilarity
        One row for each TF, the strongest evidence first. ``n_targets`` is the size of its
        regulon, over all states. ``score`` is the dissimilarity of its activity, and ``null`` the
        mean score of refits to shuffled labels, against which ``score_p_value`` and ``score_fdr``
        test it. ``rewiring`` (a z-score), ``p_value`` and ``fdr`` test whether its weights differ
        between states, on the values before imputation.
    weights
        ``state, source, target, weight``: every weight that is not zero, before the filters.
    targets
        ``state, target, intercept, r2, standard_error, n_tfs, kept``. ``r2`` is adjusted and held
        out; ``n_tfs`` counts TFs after the weight filter; ``kept`` says whether R2 passed.
    states
        Each cell's state. The categories are in the order of the fit.
    ties
        ``state, other, strength``: the pairs of states whose weights were tied.
    cross_validation
        ``lambda1, lambda2, r2, tfs_per_target, converged, chosen``, or None.
    converged
        Whether every regression was certified optimal.
    """

    edges: pd.DataFrame
    activity: pd.DataFrame
    dissimilarity: pd.DataFrame
    weights: pd.DataFrame
    targets: pd.DataFrame
    states: pd.Series
    ties: pd.DataFrame
    cross_validation: pd.DataFrame | None
    converged: bool

    def regulations(self) -> pd.DataFrame:
        """The edges as a network table: ``source, target, weight, group``."""
        return self.edges.rename(columns={"state": "group"})[["source", "target", "weight", "group"]]

    def top_tfs(self, n: int = 10, *, min_targets: int = 5) -> pd.Index:
        """The TFs with the strongest evidence of change, among regulons of ``min_targets`` or more.

        If no regulon is that large, the largest stand in.
        """
        sizes = self.dissimilarity["n_targets"]
        return sizes.index[sizes >= min(min_targets, sizes.max())][:n]

    def tables(self) -> dict[str, pd.DataFrame]:
        names = ["dissimilarity", "edges", "weights", "targets", "activity", "ties", "cross_validation"]
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def cell_scores(self) -> dict[str, pd.DataFrame]:
        return {"activity": self.activity}

    def feature_scores(self) -> dict[str, pd.DataFrame]:
        return {"dissimilarity": self.dissimilarity}

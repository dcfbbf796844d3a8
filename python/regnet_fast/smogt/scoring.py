"""An edge's score: the graph model's logit, weighed together with the edge's own evidence.

The weights that hidden prior edges can teach are fitted to them. The rest are constants.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.kernels._product import sparse_product
from regnet_fast.runtime import Workers
from regnet_fast.smogt.cobinding import fit_cobinding, predictors
from regnet_fast.smogt.graph import Graph
from regnet_fast.smogt.pairs import dots
from regnet_fast.smogt.sampling import HeldOut

Evidence = dict[str, np.ndarray]

# What hidden edges cannot teach, since they come from the prior itself.
_CONSTANT = {
    "TF-CRE": {
        "prior": 5.0,
        "prior_score": 0.4,
        "strong_correlation": 1.0,  # a prior of mostly false sites understates correlation
        "crowding": -1.0,  # a site at a peak that every factor visits is often indirect
        "openness": 0.35,  # sites that the prior's cells lack lie where these cells are open
    },
    "CRE-CRE": {"prior": 4.0, "distance": -1.0},  # contacts grow rarer in proportion to distance
}
# A prior that was made from correlations cannot judge them.
_DERIVED = {
    "TF-CRE": {"correlation": 4.0, "anticorrelation": 0.0, "trend": 0.0},
    "CRE-CRE": {"correlation": 3.0, "trend": 0.0, "prior": 0.0},
}
_FEWEST_EXAMPLES = 10


@dataclass
class Scorer:
    """Log odds for any pair, from a graph and what was learned on it."""

    graph: Graph
    embeddings: np.ndarray
    cobinding: np.ndarray
    weights: pd.DataFrame

    def binding(self, cres: np.ndarray, tfs: np.ndarray) -> np.ndarray:
        """CREs x TFs."""
        z, first = self.embeddings, self.graph.span("CRE").start
        sites = self.graph.binding[cres]
        evidence = _binding_evidence(self.graph, sites, cres, tfs, self.cobinding)
        bound = (sites[:, tfs].toarray() > 0).astype(np.float32)
        others = np.diff(sites.indptr).astype(np.float32)[:, None] - bound
        evidence |= {
            "graph": z[cres + first] @ z[tfs].T,
            "prior": bound - 0.5,
            "prior_score": self._prior_scores[cres][:, tfs].toarray(),
            "crowding": self._crowding_share * np.log((1 + others) / (1 + self._usual_factors)),
            "openness": self.graph.traits[cres, :1] * (1 - bound),
        }
        return self._weigh("TF-CRE", evidence)

    def contacts(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """For CREs of one chromosome, lower first: pair by pair, or all pairs if ``first`` is a column."""
        known = self.graph.contacts
        prior = known[first[:, 0]][:, second].toarray() if first.ndim == 2 else known[first, second]
        evidence = _contact_evidence(self.graph, first, second)
        evidence |= {
            "graph": dots(self.embeddings[self.graph.span("CRE")], first, second),
            "prior": prior - 0.5,
        }
        return self._weigh("CRE-CRE", evidence)

    def _weigh(self, relation: str, evidence: Evidence) -> np.ndarray:
        weights = self._by_relation[relation]
        total = np.full(evidence["graph"].shape, weights["intercept"], np.float32)
        for name, values in evidence.items():
            total += weights[name] * values
        return total

    @cached_property
    def _by_relation(self) -> dict[str, dict[str, float]]:
        groups = self.weights.groupby("relation")
        return {
            name: dict(zip(rows["evidence"], rows["weight"].tolist(), strict=True)) for name, rows in groups
        }

    @property
    def _usual_factors(self) -> float:
        return self.graph.binding.nnz / self.graph.binding.shape[0]

    @cached_property
    def _crowding_share(self) -> float:
        """How much of the variance in the CREs' numbers of factors is beyond chance."""
        variance = float(np.diff(self.graph.binding.indptr).var())
        return 1 - self._usual_factors / max(variance, self._usual_factors)

    @cached_property
    def _prior_scores(self) -> sparse.csr_array:
        """Log scores, standardised among each TF's sites; 0 where they are all alike."""
        scores = self.graph.binding.copy()
        logs, tfs = np.log(scores.data, dtype=np.float64), scores.indices
        counts = np.bincount(tfs).clip(1)
        logs -= (np.bincount(tfs, logs) / counts)[tfs]
        spread = np.sqrt(np.bincount(tfs, logs**2) / counts).clip(1e-3)
        scores.data = (logs / spread[tfs]).clip(-3, 3).astype(np.float32)
        return scores


def calibrate(graph: Graph, embeddings: np.ndarray, held_out: HeldOut, workers: Workers) -> Scorer:
    """Fit the weights so that they tell held-out prior edges from non-edges."""
    cres, z = held_out.cres, held_out.cre_embeddings
    cobinding = fit_cobinding(held_out.seen.binding, graph.traits, workers)

    sites, tfs = held_out.examples["TF-CRE"], np.arange(graph.binding.shape[1])
    for_sites = _binding_evidence(graph, held_out.seen.binding[cres], cres, tfs, cobinding)
    for_sites["graph"] = z @ held_out.tf_embeddings.T
    for_sites = {name: values[sites.target, sites.source] for name, values in for_sites.items()}

    pairs, chroms = held_out.examples["CRE-CRE"], held_out.seen.chroms[cres]
    near = chroms[pairs.target] == chroms[pairs.source]
    first, second = pairs.target[near], pairs.source[near]
    for_pairs = _contact_evidence(graph, cres[first], cres[second]) | {"graph": dots(z, first, second)}

    rows = _weights(graph, "TF-CRE", for_sites, sites.label) + _weights(
        graph, "CRE-CRE", for_pairs, pairs.label[near]
    )
    return Scorer(
        graph, embeddings, cobinding, pd.DataFrame(rows, columns=["relation", "evidence", "weight", "fitted"])
    )


def _binding_evidence(
    graph: Graph, sites: sparse.csr_array, cres: np.ndarray, tfs: np.ndarray, cobinding: np.ndarray
) -> Evidence:
    nodes = cres[:, None] + graph.span("CRE").start
    r = dots(graph.directions, nodes, tfs)
    return {
        "cobinding": sparse_product(predictors(sites, graph.traits[cres]), cobinding.take(tfs, axis=1)),
        "correlation": np.maximum(r, 0),
        "anticorrelation": np.maximum(-r, 0),
        "strong_correlation": np.maximum(np.abs(r) - len(graph.profiles) ** -0.5, 0),
        "trend": dots(graph.trends, nodes, tfs),
    }


def _contact_evidence(graph: Graph, first: np.ndarray, second: np.ndarray) -> Evidence:
    cres = graph.span("CRE")
    start = graph.nodes["start"].to_numpy()[cres]
    return {
        "correlation": dots(graph.directions[cres], first, second),
        "trend": dots(graph.trends[cres], first, second),
        "distance": np.log1p(np.abs(start[first] - start[second]).astype(np.float32) / 100_000),
    }


def _weights(
    graph: Graph, relation: str, evidence: Evidence, label: np.ndarray
) -> list[tuple[str, str, float, bool]]:
    from sklearn.linear_model import LogisticRegression

    constant = _CONSTANT[relation] | (_DERIVED[relation] if relation in graph.derived else {})
    names = [name for name in evidence if name not in constant]
    enough = min(label.sum(), (1 - label).sum()) >= _FEWEST_EXAMPLES
    fitted = np.zeros(len(names) + 1)
    if enough:
        design = np.column_stack([evidence[name] for name in names]).astype(np.float64)
        model = LogisticRegression(class_weight="balanced", solver="newton-cholesky").fit(design, label)
        fitted = np.append(model.coef_, model.intercept_)
    rows = [
        (relation, name, float(weight), bool(enough))
        for name, weight in zip([*names, "intercept"], fitted, strict=True)
    ]
    return rows + [(relation, name, weight, False) for name, weight in constant.items()]

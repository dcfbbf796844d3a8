"""PECA2 and the sub-networks, against plain dense sums over a tiny data set."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regnet_fast as rf
from regnet_fast.cregulon.priors import by_rank, log_quantiles

N_GROUPS, N_TFS, N_GENES, N_PEAKS = 10, 12, 40, 160


class Case:
    def __init__(self):
        random = np.random.default_rng(3)
        self.genes = pd.Index([f"g{i:02}" for i in range(N_GENES)])
        self.starts = 5_000 * np.arange(N_PEAKS)
        self.peaks = pd.Index([f"chr1:{start}-{start + 100}" for start in self.starts])
        self.tss = pd.DataFrame(
            {"gene": self.genes, "chrom": "chr1", "tss": 20_000 * np.arange(N_GENES), "strand": "+"}
        )
        self.binding = random.random((N_TFS, N_PEAKS)) * (random.random((N_TFS, N_PEAKS)) < 0.4)
        self.data, self.cpm = {}, {}
        for name, features, size in (("rna", self.genes, 10), ("atac", self.peaks, 12)):
            labels = np.repeat(np.arange(N_GROUPS), size)
            rates = random.gamma(1, 3, (N_GROUPS, len(features))) * (
                random.random((N_GROUPS, len(features))) < 0.9
            )
            obs = pd.DataFrame({"type": labels.astype(str)}, [f"{name}{i}" for i in range(len(labels))])
            self.data[name] = ad.AnnData(random.poisson(rates[labels]), obs, pd.DataFrame(index=features))
            sums = pd.DataFrame(self.data[name].X).groupby(labels).sum().to_numpy()
            self.cpm[name] = 1e6 * sums / sums.sum(axis=1, keepdims=True)
        self.distance = np.maximum(
            self.starts[:, None] - self.tss["tss"].to_numpy(),
            self.tss["tss"].to_numpy() - self.starts[:, None] - 99,
        ).clip(0)

    def fit(self, **options):
        tf, peak = np.nonzero(self.binding)
        table = pd.DataFrame(
            {"tf": self.genes[tf], "peak": self.peaks[peak], "score": self.binding[tf, peak]}
        )
        defaults = {"groupby": "type", "tss": self.tss, "binding": table, "n_modules": 3, "n_threads": 1}
        return rf.cregulon.fit(self.data, **defaults | options)

    def contributions(self, group, usual_peaks=None, usual_genes=None, coexpression=None, correlation=None):
        """TF x peak x gene terms of the score, and the links of the open peaks."""
        rna, atac = self.cpm["rna"], self.cpm["atac"]
        logs = {
            name: np.log2(1 + np.array([ranked(row, np.sort(x).mean(0)) for row in x]))
            for name, x in self.cpm.items()
        }
        both = np.corrcoef(logs["rna"].T, logs["atac"].T)
        usual_peaks = atac.mean(axis=0) if usual_peaks is None else usual_peaks
        usual_genes = np.median(logs["rna"], axis=0) if usual_genes is None else usual_genes
        coexpression = both[:N_TFS, :N_GENES] if coexpression is None else coexpression
        correlation = (
            both[N_GENES:, :N_GENES] * (self.distance <= 200_000) if correlation is None else correlation
        )
        o = np.nan_to_num(np.log2(1 + atac[group]) ** 2 / (np.log2(1 + usual_peaks) + 0.5)) * (
            atac[group] >= 2
        )
        e = ranked(rna[group], np.sort(usual_genes)) ** 1.5 / (usual_genes + 0.5)
        links = correlation * (correlation >= 0.2) * np.exp(-self.distance / 500_000) * (o > 0)[:, None]
        links *= self.binding.any(axis=0)[:, None]
        return np.einsum(
            "i,g,ig,ir,r,rg->irg", e[:N_TFS], e, 2 ** abs(coexpression), self.binding, o, links
        ), links


def ranked(values, reference):
    low, high = (stats.rankdata(values, method).astype(int) for method in ("min", "max"))
    return np.array([reference[a - 1 : b].mean() for a, b in zip(low, high, strict=True)]) * (values > 0)


@pytest.fixture(scope="module")
def case():
    return Case()


def check_network(case, result, group, **priors):
    terms, links = case.contributions(group, **priors)
    among_best = stats.rankdata(-links, "ordinal", axis=0) <= 10
    shown = terms * among_best
    expected = shown * (terms.sum(axis=1) / np.maximum(shown.sum(axis=1), 1e-300))[:, None]
    edges = result.network[result.network["group"] == str(group)]
    found = np.zeros_like(expected)
    at = [
        names.get_indexer(edges[column])
        for names, column in zip(
            (case.genes, case.peaks, case.genes), ("source", "cre", "target"), strict=True
        )
    ]
    found[tuple(at)] = edges["weight"]
    assert (~among_best & (links > 0)).any()
    np.testing.assert_allclose(found, expected, rtol=1e-4)
    return terms.sum(axis=1), edges, at


def test_scores_triplets_and_p_values_from_unpaired_data(case):
    result = case.fit()
    assert not result.params["paired"]
    for group in (0, 7):
        scores, edges, (tf, _, gene) = check_network(case, result, group)
        n_above = (scores.ravel() > scores[tf, gene][:, None]).sum(axis=1)
        np.testing.assert_allclose(edges["p_value"], (1 + n_above) / scores.size)


def test_every_prior_can_be_a_table(case, tmp_path):
    random = np.random.default_rng(4)
    usual_peaks, usual_genes = random.gamma(2, 2000, N_PEAKS), random.uniform(0, 8, N_GENES)
    coexpression, correlation = random.uniform(-1, 1, (N_TFS, N_GENES)), random.random((N_PEAKS, N_GENES))
    regions = pd.DataFrame({"chrom": "chr1", "start": case.starts + 50, "end": case.starts + 300})
    openness = pd.concat([regions.assign(value=usual_peaks), regions.assign(value=1.0)]).drop(5)
    usual_peaks[5] = np.nan
    openness.to_csv(tmp_path / "openness.bed", sep="\t", header=False, index=False)
    links = regions.merge(case.genes.to_frame(name="gene"), how="cross").assign(
        distance=case.distance.ravel(), correlation=correlation.ravel()
    )
    pairs = pd.MultiIndex.from_product([case.genes[:N_TFS], case.genes], names=["source", "target"]).to_frame(
        False
    )
    priors = rf.cregulon.Priors(
        openness=tmp_path / "openness.bed",
        expression=pd.DataFrame({"gene": case.genes.str.upper(), "value": usual_genes}),
        coexpression=pairs.assign(correlation=coexpression.ravel()),
        links=pd.concat([links, links.assign(distance=10**7, correlation=1.0)]),
        controls=pairs[::3],
    )
    result = case.fit(priors=priors, tss=None)
    given = {"usual_peaks": usual_peaks, "usual_genes": usual_genes, "coexpression": coexpression}
    scores, edges, (tf, _, gene) = check_network(case, result, 2, **given, correlation=correlation)
    null = scores.ravel()[::3]
    np.testing.assert_allclose(
        edges["p_value"], (1 + (null > scores[tf, gene][:, None]).sum(axis=1)) / len(null)
    )
    assert "outside the openness prior" in result.left_out["reason"].tolist()


def test_a_prior_with_swapped_columns_is_refused(case):
    links = pd.DataFrame(
        [["chr1", 0, 9, "g00", 0.5, 900]],
        columns=["chrom", "start", "end", "gene", "distance", "correlation"],
    )
    with pytest.raises(ValueError, match="correlation outside"):
        case.fit(priors={"links": links})


def test_specificity_ignores_depth(case):
    rna = case.cpm["rna"][:, :N_TFS]
    expected = np.clip(rna / ((rna.sum(axis=0) - rna) / (N_GROUPS - 1)) - 0.5, 0, 1)
    deeper = Case()
    deeper.data["rna"].X[:10] *= 7
    np.testing.assert_allclose(deeper.fit().specificity, expected)


def test_tied_genes_share_a_rank_and_zero_stays_zero():
    np.testing.assert_allclose(by_rank(np.array([5, 0, 5, 9, 0]), np.arange(1.0, 6)), [3.5, 0, 3.5, 5, 0])
    np.testing.assert_allclose(log_quantiles(np.array([[1.0, 5], [9, 1]])), [[1, 3], [3, 1]])

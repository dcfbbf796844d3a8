from dataclasses import replace

import igraph
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regnet_fast as rf


def test_dissimilarity_within_clusters(result, counts):
    clusters = counts.obs["batch"].astype(object)
    clusters.iloc[:12], clusters.iloc[12] = "tiny", None
    table = rf.simic.cluster_dissimilarity(result, clusters[::-1])
    assert table.columns.tolist() == ["a", "b"]
    first, second = (
        np.histogram(result.activity["TF1"][(clusters == "b") & (result.states == state)], 100, (0, 1))[0]
        for state in ("early", "late")
    )
    assert table.loc["TF1", "b"] == pytest.approx(
        np.abs(first / first.sum() - second / second.sum()).sum() / 2
    )
    with pytest.raises(ValueError, match="span the states"):
        rf.simic.cluster_dissimilarity(result, counts.obs["state"])


def test_activity_summary(result):
    row = rf.simic.activity_summary(result).query("tf == 'TF4' and state == 'late'").iloc[0]
    scores, grid = result.activity["TF4"][result.states == "late"], np.linspace(0, 1, 100_001)
    below = stats.ecdf(scores).cdf.evaluate(grid)
    assert row["median"] == pytest.approx(np.median(scores))
    assert row["area"] == pytest.approx(below.mean(), abs=1e-4)
    assert row["area_to_median"] == pytest.approx(np.mean(below * (grid <= row["median"])), abs=1e-4)


@pytest.mark.filterwarnings("ignore:.*hub or authority scores")
def test_hubs_and_authorities_equal_igraphs(result):
    edges = result.edges.query("state == 'late'")
    graph = igraph.Graph.TupleList(edges[["source", "target"]].to_numpy(), directed=True)
    scores = rf.simic.centrality(result).query("state == 'late'").set_index(["role", "gene"])["score"]
    for role, score in (("hub", graph.hub_score), ("authority", graph.authority_score)):
        expected = pd.Series(score(weights=edges["weight"].abs().tolist()), graph.vs["name"])
        np.testing.assert_allclose(scores[role], expected.reindex(scores[role].index).fillna(0), atol=1e-8)


def test_states_are_compared_gene_by_gene(result):
    scores = rf.simic.centrality(result)
    table = rf.simic.compare_centrality(scores.sample(frac=1, random_state=0)).set_index("role")
    early, late = (
        scores.query(f"role == 'authority' and state == '{s}'")["score"] for s in ("early", "late")
    )
    assert table.loc["authority", "p_value"] == pytest.approx(stats.wilcoxon(early, late).pvalue, rel=1e-6)
    assert rf.simic.compare_centrality(scores.assign(score=1.0))["fdr"].tolist() == [1, 1]


def test_chip_enrichment_counts_peaks_before_the_tss(result):
    genes = [f"G{j}" for j in range(100)]  # ten targets have no TSS
    tss = pd.DataFrame(
        {"gene": genes, "chrom": "chr1", "tss": 50_000 * np.arange(1, 101), "strand": ["+", "-"] * 50}
    )
    edges = pd.DataFrame(
        {"state": "late", "source": np.repeat(["TF0", "TF1", "TF2"], 20), "target": genes[:60]}
    )
    direction = np.where(tss["strand"] == "+", 1, -1)
    before, after = (tss["tss"] + offset * direction for offset in (-2000, 2000))
    starts = np.r_[before[5:30], after[20:40], before[90:]]
    peaks = pd.DataFrame(
        {"chrom": "chr1", "start": starts, "end": starts + 100, "tf": ["tf0"] * 25 + ["TF1"] * 30}
    )
    table = rf.simic.chip_enrichment(replace(result, edges=edges), peaks, tss=tss)
    assert table["overlap"].to_dict() == {"TF0": 15, "TF1": 0}
    expected = stats.fisher_exact([[15, 5], [10, 70]], alternative="greater")
    assert table.loc["TF0", ["odds_ratio", "p_value"]].tolist() == pytest.approx(list(expected))
    assert table["enriched"].tolist() == [True, False]

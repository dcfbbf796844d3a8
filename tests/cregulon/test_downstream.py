import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score

import regnet_fast as rf
from regnet_fast import cregulon


def test_cell_scores_follow_the_definition_and_the_groups(simulation, result):
    rna = simulation.data["rna"]
    counts = rna.to_df()
    values = np.log1p(1e4 * counts.div(counts.sum(axis=1), axis=0))[result.genes].to_numpy()
    expected = np.einsum("cg,cgl->cl", values, result.target_scores[rna.obs["cell_type"].cat.codes])
    np.testing.assert_allclose(result.cells, expected / expected.sum(axis=1, keepdims=True), rtol=1e-4)
    pd.testing.assert_frame_equal(cregulon.score_cells(result, rna, groupby="cell_type"), result.cells)


def test_unlabelled_cells_score_highest_where_a_module_is_used(simulation, result):
    scores = cregulon.score_cells(result, simulation.data["rna"][:, ::-1][:, 30:])
    best_groups = scores.groupby(simulation.data.obs["cell_type"], observed=True).mean().idxmax()
    assert all(result.association.loc[group, module] > 0.4 for module, group in best_groups.items())


def test_mixtures_average_their_groups(result):
    scores = cregulon.score_mixtures(result, pd.DataFrame({"Type3": [30, 0], "Type1": [10, 5]}, ["a", "b"]))
    a = result.association
    np.testing.assert_allclose(scores, [0.75 * a.loc["Type3"] + 0.25 * a.loc["Type1"], a.loc["Type1"]])
    with pytest.raises(ValueError, match="not groups of the fit: other"):
        cregulon.score_mixtures(result, pd.DataFrame({"other": [1]}))


def test_transition_scores(planted_result):
    x, scores = planted_result.membership, cregulon.transition_scores(planted_result, n_top=9)
    forward = {(a, b): x.nlargest(9, a)[b].mean() for a in x for b in x}
    assert len(scores) == 12
    for row in scores.itertuples():
        assert row.forward == pytest.approx(forward[row.source, row.target])
        assert row.transition == pytest.approx((row.forward + forward[row.target, row.source]) / 2)


@pytest.fixture
def cells():
    """200 modules, of which only the first rises from day 2 to day 10, and only in group b."""
    obs = pd.DataFrame({"day": np.tile([10, 2, 2], 80), "group": np.repeat(["a", "b"], 120)})
    scores = pd.DataFrame(np.random.default_rng(0).normal(0.3, 0.05, (240, 200)))
    scores.loc[(obs["day"] == 10) & (obs["group"] == "b"), 0] += 0.1
    return scores, obs


def test_differential_degree(cells):
    scores, obs = cells
    table = cregulon.differential_degree(scores, obs["day"][::-1], 2, 10)
    low, high = scores.groupby(obs["day"])[0].mean()
    assert table.loc[0, "degree"] == pytest.approx((high - low) * high / low)
    assert table.loc[0, "fdr"] < 1e-3
    assert (table["p_value"][1:] < 0.05).mean() < 0.13
    with pytest.raises(ValueError, match="No cell is labelled 3"):
        cregulon.differential_degree(scores, obs["day"], 2, 3)


def test_differential_degree_finds_no_more_than_chance_in_random_labels():
    rng = np.random.default_rng(0)
    scores, labels = pd.DataFrame(rng.gamma(2, size=(400, 10_000))), pd.Series(np.arange(400) < 150)
    p_values = cregulon.differential_degree(scores, labels, True, False)["p_value"]
    assert 0.04 < (p_values < 0.05).mean() < 0.06
    assert (p_values < 0.001).mean() < 0.002


def test_change_over_time_agrees_with_a_t_test(cells):
    scores, obs = cells
    table = cregulon.change_over_time(
        scores, obs["day"], groups=obs["group"], n_permutations=4000, n_threads=1
    )
    early, late = (scores[(obs["day"] == day) & (obs["group"] == "b")] for day in (2, 10))
    found = table[table["group"] == "b"]
    assert set(zip(table["start"], table["end"], strict=True)) == {(2, 10)}
    np.testing.assert_allclose(found["change"], late.mean() - early.mean())
    np.testing.assert_allclose(found["p_value"], stats.ttest_ind(early, late).pvalue, atol=0.035)
    assert found["p_value"].min() == 1 / 4001
    threaded = cregulon.change_over_time(
        scores, obs["day"], groups=obs["group"], n_permutations=4000, n_threads=3
    )
    pd.testing.assert_frame_equal(table, threaded, check_exact=True)


def test_time_points_are_never_ordered_by_the_alphabet(cells):
    scores, obs = cells
    days = "day" + obs["day"].astype(str)
    with pytest.raises(ValueError, match="have no order"):
        cregulon.change_over_time(scores, days)
    assert cregulon.change_over_time(scores, days, order=["day2", "day10"], n_permutations=9)["change"][0] > 0


def test_pair_recovery_agrees_with_scikit_learn(planted, planted_result):
    tfs, x = planted.membership.index, planted_result.membership.to_numpy()
    first, second = np.triu_indices(len(tfs), 1)
    together = (planted.membership @ planted.membership.T).to_numpy()[first, second] > 0.9
    chance = np.random.default_rng(0).random(len(first)) < 0.1
    pairs = pd.DataFrame({"tf1": tfs[second], "tf2": tfs[first].str.lower()})
    known = {"true": pairs[together], "random": pairs[chance]}
    table = cregulon.pair_recovery(planted_result, known, group="group1", n_repeats=50)
    effects = np.einsum("il,jl->ij", x * planted_result.association.loc["group1"].to_numpy(), x)[
        first, second
    ]
    for name, truth in (("true", together), ("random", chance)):
        assert table.loc[name, "aupr_ratio"] == pytest.approx(
            average_precision_score(truth, effects) / truth.mean()
        )
    assert table["aupr_ratio"].sort_values().index.tolist() == ["random", "combined", "true"]
    assert chance.sum() < table.loc["combined", "n_pairs"] <= 2 * chance.sum()


def test_modules_are_enriched_in_their_planted_tfs_and_targets(simulation, result, tmp_path):
    truth, lines = simulation.truth, []
    for module, members in truth.membership.items():
        tfs = members.index[members > 0]
        targets = truth.weights.loc[truth.weights["source"].isin(members.index[members == 1]), "target"]
        lines.append("\t".join([module, "planted", *tfs, *targets.unique()]))
    (tmp_path / "sets.gmt").write_text("\n".join(lines))
    table = cregulon.gene_set_enrichment(result, tmp_path / "sets.gmt")
    best = table.sort_values("p_value").drop_duplicates(["module", "kind"])
    matches = rf.metrics.match_modules(truth.membership, result.membership)["match"]
    assert len(best) == 2 * result.n_modules
    assert matches[best["set"]].tolist() == best["module"].tolist()
    with pytest.raises(ValueError, match="name no TF or gene"):
        cregulon.gene_set_enrichment(result, {"set": ["unknown"]})


def test_annot_finds_the_atlas_modules_in_rna_alone(simulation, tmp_path):
    truth, rna = simulation.truth, simulation.data["rna"]
    found = cregulon.annot(rna, truth.membership, max_cells=600)
    means = found.cells.groupby(rna.obs["cell_type"], observed=True).mean()
    assert found.converged and len(found.cells) == rna.n_obs
    assert np.corrcoef(means.to_numpy().ravel(), truth.association.to_numpy().ravel())[0, 1] > 0.8
    found.save(tmp_path / "saved")
    pd.testing.assert_frame_equal(rf.load(tmp_path / "saved").cells, found.cells)
    with pytest.raises(ValueError, match="n_programmes"):
        cregulon.annot(rna, truth.membership, n_programmes=9)


def test_annot_keeps_many_modules_apart_with_any_seed():
    sizes = {"n_groups": 12, "n_modules": 8, "n_tfs": 100, "n_genes": 1000, "n_peaks": 4000}
    simulation = rf.datasets.simulate(n_cells=1500, rng=4, **sizes)
    truth, rna = simulation.truth, simulation.data["rna"]
    for seed in range(3):
        cells = cregulon.annot(rna, truth.membership, rng=seed).cells
        means = cells.groupby(rna.obs["cell_type"], observed=True).mean()
        assert np.corrcoef(means.to_numpy().ravel(), truth.association.to_numpy().ravel())[0, 1] > 0.9

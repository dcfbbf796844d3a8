import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regnet_fast as rf
from regnet_fast.cregulon.edges import _largest


def fit_networks(networks, expression, **options):
    return rf.cregulon.fit_networks(networks, expression=expression, n_threads=1, **options)


def edge_tables(planted):
    return {
        group: network.rename_axis(index="source", columns="target").stack().reset_index(name="weight")
        for group, network in planted.networks.items()
    }


def assert_same_modules(first, second):
    assert first.n_modules == second.n_modules
    assert rf.metrics.match_modules(first.membership, second.membership)["cosine"].min() > 0.9999


def test_planted_networks_give_their_modules(planted, planted_result):
    assert planted_result.n_modules == 4
    assert rf.metrics.match_modules(planted.membership, planted_result.membership)["cosine"].min() > 0.98


def test_signed_edges_by_state_as_simic_gives_them(planted, planted_result):
    edges = pd.concat(edge_tables(planted), names=["state", None]).reset_index(level=0)
    edges["weight"] *= np.random.default_rng(0).choice([-1, 1], len(edges))
    assert_same_modules(fit_networks(edges, planted.expression), planted_result)


@pytest.mark.parametrize("columns", [["TF", "target", "importance"], ["source", "target", "coef_mean"]])
def test_one_file_for_each_group_from_other_tools(planted, planted_result, tmp_path, columns):
    for group, table in edge_tables(planted).items():
        table.set_axis(columns, axis=1).to_csv(tmp_path / f"{group}.csv", index=False)
    planted.expression.to_csv(tmp_path / "expression.tsv", sep="\t")
    files = {group: tmp_path / f"{group}.csv" for group in planted.networks}
    assert_same_modules(fit_networks(files, tmp_path / "expression.tsv"), planted_result)


def test_triplets_that_repeat_a_pairs_score_count_it_once(planted, planted_result):
    """SCENIC+ has a row for each region, and on each of them the whole TF-gene importance."""
    tables = {}
    for group, table in edge_tables(planted).items():
        rows = pd.concat([table.assign(Region="chr1:1-2"), table[::3].assign(Region="chr1:5-6")])
        tables[group] = rows.rename(columns={"source": "TF", "target": "Gene", "weight": "importance_TF2G"})
    result = fit_networks(tables, planted.expression)
    assert_same_modules(result, planted_result)
    assert set(result.network["cre"]) == {"chr1:1-2", "chr1:5-6"}
    assert result.network["weight"].sum() == pytest.approx(planted_result.network["weight"].sum(), rel=1e-4)


def test_a_fits_own_network_can_be_refitted_with_its_cells(simulation, result):
    again = fit_networks(result.network, simulation.data, groupby="cell_type", n_resamples=2)
    assert rf.metrics.match_modules(result.membership, again.membership)["cosine"].min() > 0.97
    pd.testing.assert_frame_equal(again.specificity, result.specificity, check_like=True)
    assert again.cells.shape == (1200, again.n_modules)
    assert again.stability["stability"].min() > 0.9


def test_a_pseudobulk_anndata_in_another_order_and_case(planted, planted_result):
    expression = planted.expression[::-1].rename(columns=str.lower)
    assert_same_modules(fit_networks(planted.networks, ad.AnnData(expression)), planted_result)


def test_constant_and_unshared_names_are_left_out_before_the_csi(planted, planted_result):
    networks = {
        group: network.reindex([*network.index, "idle"], fill_value=0).assign(silent=0)
        for group, network in planted.networks.items()
    }
    networks["group2"] = networks["group2"].assign(extra=1.0)[::-1]
    result = fit_networks(networks, planted.expression)
    pd.testing.assert_frame_equal(result.membership, planted_result.membership, atol=1e-3)
    assert {"idle", "silent", "extra"} <= set(result.left_out["examples"])


def test_subnetworks_follow_the_definition(planted, planted_result):
    result, found = planted_result, set()
    for group, network in planted.networks.items():
        logs = np.log2(1 + network.to_numpy(float))
        z = np.maximum(stats.zscore(logs, axis=0) + stats.zscore(logs, axis=1), 0) / 2
        t = result.association.loc[group].to_numpy()[:, None] * (result.membership.to_numpy().T @ z)
        t = (t - t.min()) / np.ptp(t)
        strong = network > np.quantile(network, 0.99)
        for module, row in zip(result.membership, t, strict=True):
            if result.association.loc[group, module] >= 0.1:
                kept = (stats.norm.sf(stats.zscore(row)) <= 0.05) | (row >= 0.95)
                edges = strong.loc[result.module_tfs(module), kept].stack()
                found |= {(group, module, *pair) for pair in edges.index[edges]}
    assert len(found) > 100
    assert set(result.subnetworks[["group", "module", "source", "target"]].itertuples(index=False)) == found


def test_the_network_keeps_each_groups_strongest_edges(planted):
    network = fit_networks(planted.networks, None, max_edges=25).regulations()
    for group, scores in planted.networks.items():
        edges = network[network["group"] == group]
        assert list(zip(edges["source"], edges["target"], strict=True)) == list(
            scores.stack().nlargest(25).index
        )


@pytest.mark.parametrize("seed", range(6))
def test_largest_values_with_ties_and_zeros(seed):
    random = np.random.default_rng(seed)
    values = random.poisson(10.0 ** random.integers(-3, 3), 200_000).astype(np.float32)
    count = int(10 ** random.uniform(0, 5.4))
    order = np.argsort(-values, kind="stable")[:count]
    np.testing.assert_array_equal(_largest(values, count), order[values[order] > 0])


def test_bad_networks_and_expression_are_refused(planted):
    networks, expression, table = planted.networks, planted.expression, edge_tables(planted)["group1"]
    for given, levels, options, message in [
        (table, expression, {}, "one network for each group"),
        (table.assign(group="a"), expression, {}, "only one group, 'a'"),
        ({"group1": table}, expression, {}, "only one group"),
        ({**networks, "group1": -networks["group1"]}, expression, {}, "group1.*must not be negative"),
        ({group: network[:3] for group, network in networks.items()}, expression, {}, "Only 3 TFs"),
        (dict.fromkeys(networks, pd.DataFrame(np.ones((5001, 3)))), None, {}, "must be the rows"),
        (networks, expression.T, {}, "transposed"),
        (networks, expression[1:], {}, r"lacks some groups \(group1\)"),
        (networks, expression.add_prefix("x"), {}, "none of the networks' TFs"),
        (networks, expression - 1, {}, "negative"),
        (networks, expression, {"n_resamples": 2}, "needs cells"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit_networks(given, levels, **options)


def test_the_five_tf_example_is_often_recovered():
    cosines = []
    for seed in range(20):
        planted = rf.datasets.five_tf_networks(rng=seed)
        result = fit_networks(planted.networks, planted.expression, n_modules=2, n_starts=10)
        cosines.append(rf.metrics.match_modules(planted.membership, result.membership)["cosine"].mean())
    assert np.mean(np.array(cosines) >= 0.9) >= 0.4

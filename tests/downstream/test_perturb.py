from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import regnet_fast as rf
from regnet_fast.smogt.field import cell_vectors, grid_vectors


@pytest.fixture
def enhancer(model):
    """The strongest CRE of a well-predicted gene, and that gene."""
    edges = model.subnetwork(model.genes["r"].nlargest(10).index).query("relation == 'CRE-TG'")
    return edges.loc[edges["weight"].idxmax(), ["source", "target"]].tolist()


def test_a_fold_of_one_changes_exactly_nothing(model, enhancer):
    same = rf.smogt.perturb(model, {"TF01": 1, enhancer[0]: 1.0}, rounds=3)
    assert same.change.shape[1] > 10
    assert not same.change.to_numpy().any() and not same.field[["dx", "dy"]].to_numpy().any()
    assert not rf.pl.perturbation_field(same).patches


@pytest.mark.parametrize("fold", [0, 3])
def test_predictions_follow_the_simulators_interventions(sim, model, fold):
    mean, r = sim.data["rna"].to_df().mean(), []
    for tf in sim.tfs[::3]:
        true = (sim.intervene({tf: fold}).mean() / mean).drop(sim.tfs)
        r.append(
            true.corr(rf.smogt.perturb(model, {tf: fold}).change.mean().reindex(true.index, fill_value=0))
        )
    assert np.mean(r) > 0.6


def test_the_fold_is_on_counts_and_is_not_compounded_by_rounds(result, model):
    once, thrice = (rf.smogt.perturb(model, {"TF01": 2, "TF02": 0}, rounds=n).change for n in (1, 3))
    before = result.expression
    np.testing.assert_allclose(
        np.expm1(before["TF01"] + thrice["TF01"]), 2 * np.expm1(before["TF01"]), rtol=1e-4
    )
    np.testing.assert_array_equal(thrice["TF02"], -before["TF02"])
    assert set(once) < set(thrice)


def test_a_knocked_out_cre_lowers_its_gene_and_passes_no_tf_on(model, enhancer):
    cre, gene = enhancer
    closed, halved = (rf.smogt.perturb(model, {cre: fold}).change[gene] for fold in (0, 0.5))
    assert closed.mean() < halved.mean() < 0

    tf = model.subnetwork(gene).query("relation == 'TF-CRE'")["source"].iloc[0]
    every_cre = dict.fromkeys(model.subnetwork(gene, min_weight=0).query("relation == 'CRE-TG'")["source"], 0)
    alone, together = (rf.smogt.perturb(model, every_cre | more).change[gene] for more in ({}, {tf: 5}))
    np.testing.assert_array_equal(alone, together)


def test_losing_its_drivers_moves_a_group_towards_the_others(sim, model, tmp_path):
    group = sim.truth.association.max(axis=1).idxmax()  # one that shares no module, so stands apart
    folds = dict.fromkeys(sim.truth.drivers.query("group == @group")["tf"], 0)
    rf.smogt.perturb(model, folds).save(tmp_path / "knockout")
    knockout = rf.load(tmp_path / "knockout")
    field = knockout.field
    own = field[field["group"] == group]
    outward = field[["x", "y"]].mean() - own[["x", "y"]].mean()
    assert (own[["dx", "dy"]].to_numpy() @ outward > 0).mean() > 0.7
    assert rf.pl.perturbation_field(knockout).patches
    assert len(rf.pl.perturbation_genes(knockout, n_top=7).get_xticklabels()) == 7
    knockout.write_tables(tmp_path)
    assert pd.read_csv(tmp_path / "perturbed_genes.tsv", sep="\t")["gene"][0] in folds


def test_the_field_matches_a_plain_loop_and_the_grid_hides_empty_places():
    rng = np.random.default_rng(0)
    expression, change, places = rng.random((30, 8)), rng.normal(size=(30, 8)), rng.random((30, 2))
    vectors = cell_vectors(expression, change, places)
    for cell in range(30):
        steps = places - places[cell]
        near = np.argsort(np.hypot(*steps.T))[1:8]
        odds = np.exp(
            [np.corrcoef(change[cell], expression[j] - expression[cell])[0, 1] / 0.05 for j in near]
        )
        np.testing.assert_allclose(
            vectors[cell], (odds / odds.sum() - 1 / 7) @ (steps[near] / np.hypot(*steps[near].T)[:, None])
        )

    line = np.repeat(np.linspace(0, 100, 500)[:, None], 2, axis=1)
    grid = grid_vectors(line, np.tile([1.0, -2.0], (500, 1)))[2]
    np.testing.assert_allclose(grid[12, 12], [1, -2])
    assert np.isnan(grid[0, -1]).all()


@pytest.mark.parametrize(
    ("folds", "cause"),
    [
        ({}, "one or more"),
        ({"Gene001": 0}, "not a TF"),
        ({"TF01": -1}, "0 or more"),
        ({"TF01": 0, "tf01": 2}, "twice"),
    ],
)
def test_bad_folds_are_refused(model, folds, cause):
    with pytest.raises(ValueError, match=cause):
        rf.smogt.perturb(model, folds)


def test_annotated_data_keeps_every_result_and_can_be_written(sim, result, model, tmp_path):
    data, modules = sim.data.copy(), rf.smogt.comodules(replace(result, network=result.edges("CRE-CRE")[:50]))
    for part in (result, model, modules, rf.smogt.perturb(model, {"TF01": 0})):
        part.annotate(data)
    data.write(tmp_path / "data.h5mu")
    again = rf.read(tmp_path / "data.h5mu")
    assert {"smogt", "biostream", "comodules", "perturbation"} <= set(again.uns)
    assert again["atac"].varm["comodules"]["module"].dropna().to_dict() == modules.cres["module"].to_dict()

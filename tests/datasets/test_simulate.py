import mudata
import numpy as np
import pandas as pd
import pytest

from regnet_fast import datasets, genome

SMALL = {"n_tfs": 16, "n_genes": 100, "n_peaks": 500, "n_modules": 3, "n_groups": 4}


@pytest.fixture(scope="module")
def sim():
    return datasets.simulate()


def correlations(first, second):
    """Pearson's r of each pair of columns."""
    first, second = (
        np.asarray(v - v.mean(axis=0)) / np.maximum(np.asarray(v.std(axis=0)), 1e-9) for v in (first, second)
    )
    return first.T @ second / len(first)


def test_counts_are_sparse_whole_and_uneven(sim):
    for name, density in [("rna", 0.4), ("atac", 0.15)]:
        counts = sim.data[name].X.toarray()
        assert (counts == counts.astype(int)).all() and 0.05 < (counts > 0).mean() < density
        assert counts.sum(axis=1).std() > 0.3 * counts.sum(axis=1).mean()
        assert sim.data[name].obs.equals(sim.data.obs)
    assert sim.data.obs["state"].cat.ordered


def test_a_seed_fixes_everything():
    first, again, other = (datasets.simulate(n_cells=60, **SMALL, rng=seed) for seed in (1, 1, 2))
    assert (first.data["atac"].X != again.data["atac"].X).nnz == 0 and first.binding.equals(again.binding)
    assert (first.data["atac"].X != other.data["atac"].X).nnz > 0


def test_the_prior_misses_true_sites_and_holds_false_ones(sim):
    where = sim.binding.merge(sim.truth.binding, how="outer", indicator=True)["_merge"].value_counts(
        normalize=True
    )
    assert min(where["both"], where["left_only"]) > 0.35 and where["right_only"] > 0.05
    assert 0.5 < sim.truth.binding["active"].mean() < 0.8


def test_only_active_sites_move_their_peaks(sim):
    """Within a type and a state, a TF's own noise shows in the peaks where it acts."""
    atac = sim.data["atac"].to_df()
    by = [sim.data.obs["cell_type"], sim.data.obs["state"]]
    within = [f - f.groupby(by, observed=True).transform("mean") for f in (np.log(sim.activity), atac)]
    sites = sim.truth.binding
    r = correlations(*within)[
        sim.activity.columns.get_indexer(sites["tf"]), atac.columns.get_indexer(sites["peak"])
    ]
    assert r[sites["active"]].mean() > max(0.02, 2 * r[~sites["active"]].mean())


def test_only_rewired_tfs_change_their_weights(sim):
    weights = sim.truth.weights.pivot(index=["source", "target"], columns="state", values="weight").fillna(0)
    changed = weights[weights["S1"] != weights["S3"]]
    assert sorted(changed.index.unique("source")) == sim.truth.rewired
    np.testing.assert_allclose(weights["S2"], (weights["S1"] + weights["S3"]) / 2, atol=1e-5)


def test_drivers_are_among_their_groups_most_specific_tfs(sim):
    means = sim.data["rna"].to_df()[sim.tfs].groupby(sim.data.obs["cell_type"], observed=True).mean()
    ranks = (means / means.mean()).rank(axis=1, ascending=False)
    assert np.median([ranks.loc[group, tf] for group, tf in sim.truth.drivers.to_numpy()]) <= 2


def test_links_and_contacts_fit_the_genome(sim):
    peaks, genes = sim.data["atac"].var_names, sim.data["rna"].var_names
    near = genome.link_peaks(peaks, genes, sim.tss, window=200_000)
    assert set(zip(sim.truth.links["peak"], sim.truth.links["gene"], strict=True)) <= set(
        zip(peaks[near["peak"]], genes[near["gene"]], strict=True)
    )
    pairs = genome.contact_pairs(sim.contacts, peaks).apply(lambda column: peaks[column])
    assert 0.65 < len(pairs.merge(sim.truth.cre_pairs)) / len(sim.truth.cre_pairs) < 0.9


def test_a_knockout_moves_exactly_the_tfs_targets_against_their_weights(sim):
    assert not sim.intervene({"TF01": 1}).to_numpy().any()
    change = sim.intervene({"TF01": 0})[sim.data.obs["state"] == "S1"].mean()
    weights = sim.truth.weights.query("source == 'TF01' and state == 'S1'").set_index("target")["weight"]
    assert set(change.index[change != 0]) == {"TF01", *weights.index}
    assert (np.sign(change[weights.index]) == -np.sign(weights)).all()
    with pytest.raises(ValueError, match="Sox2"):
        sim.intervene({"Sox2": 0})


@pytest.mark.parametrize(
    "sizes", [{"n_tfs": 5}, {"n_peaks": 10**6}, {"n_cells": 2}, {"n_states": 0}, {"depth": 0}]
)
def test_impossible_sizes_are_named(sizes):
    with pytest.raises(ValueError, match=next(iter(sizes))):
        datasets.simulate(**sizes)


def test_the_truth_recovers_itself_and_noise_scores_chance(sim):
    truth, rng = sim.truth, np.random.default_rng(0)
    tfs, peaks = truth.membership.index, sim.data["atac"].var_names
    perfect = sim.recovery(
        membership=truth.membership.iloc[::-1, ::-1],
        edges=truth.weights,
        rewiring=pd.Series(1.0, index=truth.rewired),
        binding=truth.binding.pivot(index="tf", columns="peak", values="active"),
        drivers=truth.drivers.assign(score=1.0),
    )
    np.testing.assert_allclose(perfect["value"], 1)
    pairs = pd.MultiIndex.from_product([tfs, sim.data["rna"].var_names], names=["source", "target"]).to_frame(
        index=False
    )
    noise = sim.recovery(
        membership=pd.DataFrame(rng.random((len(tfs), 4)), index=tfs),
        edges=pairs.assign(weight=rng.random(len(pairs))),
        rewiring=pd.Series(0.0, index=tfs),
        binding=pd.DataFrame(rng.random((len(tfs), len(peaks))), index=tfs, columns=peaks),
        drivers=pd.DataFrame({"group": ["Type1"], "tf": "other", "score": 1.0}),
    )
    np.testing.assert_allclose(noise["value"], noise["chance"], rtol=0.15)


def test_a_missed_module_scores_zero(sim):
    planted = sim.truth.membership
    assert sim.recovery(membership=planted[["M4", "M1"]])["value"].item() == pytest.approx(0.5)


def test_an_atlas_is_a_valid_file_with_its_planted_structure(tmp_path):
    options = {"n_cells": 5000, **SMALL, "values_a_cell": 40}
    atlas = datasets.write_atlas(tmp_path / "a.h5mu", **options, n_threads=1)
    again = datasets.write_atlas(tmp_path / "b.h5mu", **options, n_threads=2)
    with datasets.cells.quiet_mudata():
        data, twin = mudata.read_h5mu(atlas.data), mudata.read_h5mu(again.data)
    for name, width in [("rna", 116), ("atac", 500)]:
        counts = data[name].X
        counts.check_format()
        assert (
            counts.shape == (5000, width)
            and counts.has_canonical_format
            and (counts != twin[name].X).nnz == 0
        )
        assert counts.nnz / 5000 == pytest.approx(40, rel=0.15)
    means = (
        data["rna"]
        .to_df()[atlas.tfs.read_text().split()]
        .groupby(data.obs["cell_type"], observed=True)
        .mean()
    )
    assert all(
        means[tf].idxmax() == group
        for group, tf in atlas.truth.drivers.drop_duplicates("tf", keep=False).to_numpy()
    )
    assert len(genome.resolve_binding(atlas.binding, peaks=data["atac"].var_names, tfs=atlas.tfs).tfs) == 16
    assert len(genome.read_tss(atlas.tss)) == 116


def test_an_edge_outside_simics_benchmark_is_not_scored_as_another():
    edge = pd.DataFrame({"state": [0], "source": "TF01", "target": "TF02", "weight": 1.0})
    with pytest.raises(ValueError, match="from TF01 to TF02"):
        datasets.simic_benchmark(n_cells=5).agreement(edge)

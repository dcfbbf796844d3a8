import sys

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

import regnet_fast as rf


def assert_same(first, second):
    for name, table in first.tables().items():
        pd.testing.assert_frame_equal(table, second.tables()[name], check_exact=True)


def test_prepared_values_are_magics(counts, prepared):
    values = prepared.to_anndata()
    np.testing.assert_array_equal(values.X, rf.pp.magic(counts, genes=values.var_names).X)
    assert values.var["is_tf"].sum() == 16


def test_activity_follows_from_the_tables(result, prepared):
    y = pd.DataFrame(prepared.y, prepared.cells, prepared.targets)
    for state in ("early", "late"):
        weights, edges, kept = (
            table[table["state"] == state]
            for table in (result.weights, result.edges, result.targets.query("kept"))
        )
        scale = np.sqrt((weights["weight"] ** 2).groupby(weights["target"]).sum() / 15) * np.sqrt(
            (y**2).sum()
        )
        strength = edges.pivot(index="source", columns="target", values="weight").abs() / scale
        strength = strength.reindex(index=prepared.tfs, columns=kept["target"]).fillna(0)
        ranks = rankdata(y.loc[result.states == state, kept["target"]], axis=1)
        expected = ranks @ strength.T / (len(kept) * strength.sum(axis=1))
        np.testing.assert_allclose(result.activity[result.states == state], expected, rtol=1e-4)
    sizes = result.edges.groupby("source")["target"].nunique()
    assert result.dissimilarity["n_targets"].to_dict() == sizes.to_dict()


@pytest.mark.parametrize("sampled", [False, True])
def test_threads_blocks_files_and_a_cluster_give_one_result(make_counts, tfs, tmp_path, monkeypatch, sampled):
    distributed = pytest.importorskip("distributed")
    counts = make_counts(n_cells=360, states=("a", "b", "c"))
    options = {"groupby": "state", "tfs": tfs, "n_targets": 40, "n_resamples": 2, "lambda2": [0.1, 0.01]}
    if sampled:
        monkeypatch.setattr(sys.modules["regnet_fast.pp.components"], "MAX_SAMPLE", 200)
        options["sample_size"] = 300
    expected = rf.simic.fit(counts, n_threads=1, **options)
    counts.write_h5ad(tmp_path / "counts.h5ad")
    monkeypatch.setattr(rf.settings, "block_mb", 0.05)
    assert_same(expected, rf.simic.fit(tmp_path / "counts.h5ad", n_threads=3, **options))
    with distributed.Client(
        n_workers=2, processes=False, protocol="inproc", dashboard_address=None
    ) as client:
        assert_same(expected, rf.simic.fit(tmp_path / "counts.h5ad", client=client, **options))


def test_steps_equal_one_call_and_dense_equals_sparse(counts, tfs, result):
    dense = anndata.AnnData(counts.X.toarray().astype(int), obs=counts.obs, var=counts.var)
    assert_same(result, rf.simic.fit(dense, groupby="state", tfs=[tf.lower() for tf in tfs], n_resamples=4))


def test_imputed_values_can_be_given(prepared, tfs, result):
    options = {"normalize": False, "impute": False, "n_permutations": 0}
    again = rf.simic.fit(prepared.to_anndata(), groupby="state", tfs=tfs, **options)
    pd.testing.assert_frame_equal(again.weights, result.weights)


def test_what_is_not_fitted_is_counted(counts, tfs):
    result = rf.simic.fit(
        counts, groupby="state", tfs=[*tfs, "Absent"], n_tfs=10, n_targets=30, n_permutations=0
    )
    assert result.activity.shape[1] == 10
    assert result.targets["target"].nunique() == 30
    assert not result.targets["target"].isin(tfs).any()
    assert result.left_out["count"].tolist()[:3] == [1, 6, 80]


def test_saving_and_annotating_with_awkward_labels(make_counts, tfs, tmp_path):
    counts = make_counts(n_cells=400, n_targets=40, states=("NK/T", "../x", "=1+1", "γδ T"))
    result = rf.simic.fit(counts, groupby="state", tfs=tfs, n_permutations=0, lambda1=[0.1, 0.01])
    result.save(tmp_path / "fit")
    loaded = rf.load(tmp_path / "fit")
    assert_same(result, loaded)
    pd.testing.assert_series_equal(loaded.states, result.states)
    assert set(loaded.regulations()["group"]) == set(counts.obs["state"])
    loaded.annotate(counts)
    counts.write_h5ad(tmp_path / "annotated.h5ad")
    written = anndata.read_h5ad(tmp_path / "annotated.h5ad").obsm["simic_activity"]
    np.testing.assert_array_equal(written, result.activity)


def test_a_state_without_good_targets_is_reported(make_counts, tfs):
    counts = make_counts(n_cells=600, n_targets=30, states=("a", "b", "c"))
    counts.X = np.sqrt(counts.X.toarray())
    counts.X[::3, 16:] = np.random.default_rng(0).random((200, 30))
    result = rf.simic.fit(counts, groupby="state", tfs=tfs, normalize=False, impute=False, min_r2=0.2)
    assert result.left_out.query("what == 'states'")["examples"].tolist() == ["a"]
    assert result.activity.isna().all(axis=1).equals(result.states == "a")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_r2": 0.9999}, r"No target passes the R2 filter.*best held-out.*Lower min_r2"),
        ({"impute": False, "min_r2": 0.95}, "let the values be imputed"),
        ({"max_cells_per_group": 20, "lambda1": 1e-5}, "undefined.*larger states"),
        ({"lambda1": 1e6}, "every TF's weight to zero"),
        ({"lambda1": 0}, "lambda1"),
        ({"lambda2": -1}, "lambda2"),
        ({"n_permutations": 5}, "at least 19"),
        ({"n_targets": 0}, "n_targets"),
        ({"n_tfs": 2.5}, "whole number"),
        ({"top_share": 0}, "top_share"),
        ({"top_share": 0.001}, "less than one target"),
        ({"rank_by": "size"}, "rank_by"),
        ({"groupby": None}, "groupby="),
        ({"order": ["early", "lat"]}, "unknown state 'lat'"),
        ({"min_cells": 500}, "Too few cells"),
        ({"tfs": ["Sox2"]}, "Sox2"),
    ],
)
def test_errors_name_cause_and_remedy(counts, tfs, options, message):
    with pytest.raises(ValueError, match=message):
        rf.simic.fit(counts, **{"groupby": "state", "tfs": tfs, **options})


def test_errors_about_the_data(counts, tfs, prepared):
    with pytest.raises(ValueError, match="targets="):
        rf.simic.fit(counts, groupby="state", tfs=counts.var_names)
    with pytest.raises(ValueError, match="normalize=False"):
        rf.simic.fit(prepared.to_anndata(), groupby="state", tfs=tfs)
    with pytest.raises(ValueError, match="pass n_tfs to prepare"):
        rf.simic.fit(prepared, n_tfs=3)

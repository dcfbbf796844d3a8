import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import stats

import regnet_fast as rf
from regnet_fast.runtime import settings

EVERYTHING = {"n_markers": None, "min_log2fc": -np.inf, "max_fdr": 1}


@pytest.fixture
def adata():
    rng = np.random.default_rng(0)
    labels = np.repeat(["NK/T", "b", "c"], [40, 70, 90])
    rates = np.full((200, 50), 2.0)
    rates[labels == "NK/T", :3] *= 4
    rates[labels == "b", 3:5] *= 4
    rates[:, -1] = 0
    counts = rng.poisson(rates * rng.uniform(0.5, 2, (200, 1)))
    obs = pd.DataFrame({"type": labels}, index=[f"c{i}" for i in range(200)])
    return AnnData(counts, obs=obs, var=pd.DataFrame(index=[f"g{i}" for i in range(50)]))


def logged(adata):
    return np.log1p(1e4 * adata.X / adata.X.sum(axis=1, keepdims=True))


def test_the_planted_markers_are_found(adata):
    table = rf.pp.markers(adata, groupby="type", min_log2fc=1.5)
    assert table.groupby("group")["gene"].apply(set).to_dict() == {
        "NK/T": {"g0", "g1", "g2"},
        "b": {"g3", "g4"},
    }


def test_streamed_sums_give_welchs_test(adata, monkeypatch):
    monkeypatch.setattr(settings, "block_mb", 0.005)
    table = rf.pp.markers(adata, groupby="type", n_threads=2, **EVERYTHING)
    ours = table[table["group"] == "b"].set_index("gene").loc[adata.var_names[:-1]]
    inside, values = (adata.obs["type"] == "b").to_numpy(), logged(adata)[:, :-1]
    expected = stats.ttest_ind(values[inside], values[~inside], equal_var=False)
    np.testing.assert_allclose(ours["t"], expected.statistic, atol=1e-4)
    np.testing.assert_allclose(ours["p_value"], expected.pvalue, rtol=1e-3)
    np.testing.assert_allclose(ours["pct_out"], (values[~inside] > 0).mean(axis=0))


def test_profiles_and_log_values_give_the_same_table(adata):
    expected = rf.pp.markers(adata, groupby="type")
    from_profiles = rf.pp.profile_markers(logged(adata), adata.obs["type"], adata.var_names)
    from_logs = rf.pp.markers(AnnData(logged(adata), adata.obs, adata.var), groupby="type", normalize=False)
    for table in (from_profiles, from_logs):
        pd.testing.assert_frame_equal(table, expected, rtol=1e-3)


def test_a_group_of_one_profile_is_judged_by_the_spread_of_the_rest():
    values = np.random.default_rng(0).normal(2, 0.1, (30, 200))
    values[0, 7] += 2
    table = rf.pp.profile_markers(values, ["rare"] + ["common"] * 29, range(200), min_log2fc=0)
    assert table[["group", "gene"]].to_numpy().tolist() == [["rare", 7]]


def test_one_group_and_scaled_values_are_refused(adata):
    with pytest.raises(ValueError, match="two or more groups"):
        rf.pp.markers(adata)
    with pytest.raises(ValueError, match="log scale"):
        rf.pp.markers(AnnData(logged(adata) - 5, adata.obs), groupby="type", normalize=False)
    with pytest.raises(ValueError, match="log scale"):
        rf.pp.profile_markers(np.exp(logged(adata)), adata.obs["type"], adata.var_names)

import numpy as np
import pandas as pd
import pytest

from regnet_fast.bench import accuracy
from regnet_fast.bench.accuracy import baselines, problems, runner


def test_every_method_beats_chance_on_a_small_simulation(monkeypatch):
    monkeypatch.delitem(runner.METHODS, "SMOGT")  # its own tests train it
    monkeypatch.delitem(runner.METHODS, "boosted trees")
    table = accuracy.summary(accuracy.run(quick=True)).droplevel(["data", "metric"])
    assert set(table.index.unique("task")) == {
        "edges",
        "modules",
        "rewiring",
        "drivers",
        "binding",
        "contacts",
    }
    informed = table.drop("random", level="method")
    assert (informed["value"] > informed["chance"]).all()
    noise = table.loc[[("edges", "random"), ("binding", "random"), ("contacts", "random")]]
    np.testing.assert_allclose(noise["value"], noise["chance"], rtol=0.25)
    assert (noise["seed_stability"] < 0.2).all()
    assert table.loc[("edges", "correlation"), "seed_stability"] == 1


def test_trees_find_a_nonlinear_regulator_and_never_the_target_itself():
    pytest.importorskip("lightgbm")
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)), columns=list("ABCD"))
    gains = baselines._tree_gains("D", values.assign(D=values["B"].abs()), values.columns, 0)
    assert gains.idxmax() == "B" and "D" not in gains


def test_agreement_is_the_share_of_the_best_that_stay():
    first = pd.Series(np.arange(100.0))
    second = first.mask(first >= 97, -1)[::-1]
    assert runner.agreement("rewiring", first, second, pd.Index([])) == pytest.approx(0.7)


def test_the_h1_prior_has_its_known_score(real_data):
    problem = problems._h1(real_data)
    answers = baselines.by_priors(problem.inputs, 0, 1)
    assert len(problem.inputs.tfs) == 14
    assert problem.judges["binding"](answers["binding"])[1:] == pytest.approx((0.427, 0.264), abs=0.001)

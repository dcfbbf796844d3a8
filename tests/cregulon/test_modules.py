import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regnet_fast as rf
from regnet_fast.cregulon.curve import Curve
from regnet_fast.cregulon.expression import per_million, specificity
from regnet_fast.cregulon.pairs import fit_gamma
from regnet_fast.cregulon.starts import best_start
from regnet_fast.runtime import Workers


def modules_of(planted, **options):
    names = {"tfs": planted.membership.index, "groups": planted.association.index}
    return rf.cregulon.find_modules(planted.effects, **names, n_threads=1, **options)


@pytest.mark.parametrize(
    "n_modules, n_groups, noise", [(2, 2, 0.05), (5, 4, 0), (9, 17, 0.05), (20, 12, 0.03)]
)
def test_planted_modules_and_their_number_are_found(n_modules, n_groups, noise):
    planted = rf.datasets.planted_effects(
        n_modules=n_modules, n_groups=n_groups, n_tfs=10 * n_modules, noise=noise, rng=50
    )
    result = modules_of(planted)
    matches = rf.metrics.match_modules(planted.membership, result.membership)
    assert (result.n_modules, result.chosen_by, result.converged) == (n_modules, "gap", True)
    assert matches["cosine"].min() > 0.97
    # The noise has a positive mean, which gives every module a little association in every group.
    found = result.association[matches["match"]]
    assert np.corrcoef(np.ravel(found), np.ravel(planted.association))[0, 1] > 0.99
    assert (np.diff(result.curve["error"]) < 1e-6).all()


def test_a_gap_between_strong_and_weak_modules_is_passed_over():
    gains = np.array([18, 15, 15, 4.9, 4, 3.6, 2.8, 2.3, 2, 1.4, 1.3, 1.2, 1.1, 1, 1, 1]) / 100
    table = pd.DataFrame({"error": 1 - gains.cumsum(), "gain": gains, "gap": gains / np.r_[gains[1:], 1]})
    size, rule = Curve(table.set_axis(range(1, 17)), {}).choose()
    assert size >= 6 and rule == "elbow"


def test_giving_the_chosen_number_changes_nothing():
    planted = rf.datasets.planted_effects(n_modules=6, n_groups=5, n_tfs=60)
    pd.testing.assert_frame_equal(modules_of(planted).membership, modules_of(planted, n_modules=6).membership)


@pytest.mark.parametrize("scale", [1e-30, 1 / 3, 1e60])
def test_the_scale_of_the_effects_does_not_matter(scale):
    effects = rf.datasets.planted_effects(n_modules=3, n_groups=4, n_tfs=30).effects.astype(float)
    plain, scaled = (rf.cregulon.find_modules(values).membership for values in (effects, scale * effects))
    pd.testing.assert_frame_equal(plain, scaled, atol=1e-3)


def test_a_tf_in_no_module_gets_no_membership():
    planted = rf.datasets.planted_effects(n_modules=3, n_groups=4, n_tfs=30, noise=0)
    result = rf.cregulon.find_modules(np.pad(planted.effects, ((0, 0), (0, 8), (0, 8))) + 0.02)
    assert result.n_modules == 3
    assert not result.membership[30:].any(axis=None)


def test_noise_has_no_gap_and_the_seed_alone_sets_the_result():
    noise = np.random.default_rng(0).random((3, 45, 45))
    one, two = (rf.cregulon.find_modules(noise + noise.mT, n_threads=n) for n in (1, 3))
    assert one.chosen_by == "elbow"
    pd.testing.assert_frame_equal(one.membership, two.membership, check_exact=True)


def test_the_start_is_as_good_as_scikit_learns():
    from scipy.optimize import nnls
    from sklearn.decomposition import NMF

    mean = rf.datasets.planted_effects(n_modules=6, n_groups=8, n_tfs=60).effects.mean(axis=0)
    start = best_start(mean, 6, n_starts=12, rng=0, workers=Workers(1))
    ours = np.linalg.norm([nnls(start, column)[1] for column in mean.T])
    theirs = min(
        NMF(6, init="random", max_iter=2000, random_state=s).fit(mean).reconstruction_err_ for s in range(3)
    )
    assert ours <= theirs * 1.001


def test_too_few_steps_are_reported(caplog):
    result = modules_of(rf.datasets.planted_effects(n_modules=3, n_tfs=30), max_iter=2)
    assert not result.converged
    assert "did not converge" in caplog.text


def test_more_modules_than_the_effects_hold_stay_finite():
    result = rf.cregulon.find_modules(np.ones((2, 6, 6)), n_modules=5)
    assert np.isfinite(result.membership).all(axis=None)
    np.testing.assert_allclose(result.association.sum(axis=1), 1)


@pytest.mark.parametrize(
    "effects, options, message",
    [
        (np.ones((1, 5, 5)), {}, "only one group"),
        (np.ones((5, 5)), {}, "shape"),
        (np.zeros((2, 5, 5)), {}, "is zero"),
        (-np.ones((2, 5, 5)), {}, "negative"),
        (np.full((2, 5, 5), np.nan), {}, "finite"),
        (np.triu(np.ones((2, 5, 5))), {}, "symmetric"),
        (np.ones((2, 5, 5)), {"tfs": list("abcdd")}, "5 distinct names"),
        (np.ones((2, 5, 5)), {"n_modules": 6}, "only 5 TFs"),
        (np.ones((2, 5, 5)), {"n_modules": 0}, "n_modules"),
        (np.ones((2, 5, 5)), {"n_modules": 2.5}, "whole number"),
    ],
)
def test_bad_effects_are_refused(effects, options, message):
    with pytest.raises(ValueError, match=message):
        rf.cregulon.find_modules(effects, **options)


def test_golden_specificity_and_pseudobulk(golden):
    case = np.load(golden / "cregulon" / "esi_12x45.npz")
    cells = pd.DataFrame(case["counts"].T).groupby(case["labels"])
    np.testing.assert_allclose(specificity(cells.mean().to_numpy(), cells.size().to_numpy()), case["ESI"].T)
    np.testing.assert_allclose(per_million(cells.sum().to_numpy(), cells.size().index, "RNA"), case["CPM"].T)


@pytest.mark.parametrize("shape", [1.5, 3, 12])
def test_the_gamma_fit_is_as_likely_as_scipys(shape):
    values = 0.1 + np.random.default_rng(1).gamma(shape, 0.05, 4005)
    ours, theirs = (
        stats.gamma.logpdf(values, *found).sum() for found in (fit_gamma(values), stats.gamma.fit(values))
    )
    assert ours >= theirs - 1e-3


def test_a_shape_under_one_pins_the_location():
    values = np.random.default_rng(1).gamma(0.4, 1, 2000)
    shape, location, _ = fit_gamma(values)
    assert 0.35 < shape < 0.45
    assert 0 < values.min() - location < 1e-4


def test_a_module_of_equals_has_no_pairs():
    membership = pd.DataFrame({"even": np.ones(40), "sharp": np.r_[np.ones(5), np.zeros(35)]})
    pairs = rf.cregulon.significant_pairs(membership)
    assert set(pairs["module"]) == {"sharp"}
    assert sorted(zip(pairs["tf1"], pairs["tf2"], strict=True)) == [
        (i, j) for i in range(5) for j in range(i + 1, 5)
    ]


def test_matching_is_one_to_one():
    reference = pd.DataFrame(np.eye(3), list("xyz"), list("abc"))
    matches = rf.metrics.match_modules(reference, pd.DataFrame({"p": [3, 4], "q": [0, 2]}, ["y", "x"]))
    assert matches["match"].tolist()[:2] == ["q", "p"]
    np.testing.assert_allclose(matches["cosine"], [1, 0.6, 0])

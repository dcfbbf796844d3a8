import pickle

import numpy as np
import pytest

from regnet_fast import kernels
from regnet_fast.bench.cases.factorize import planted_effects, random_start


def by_definition(effects, x, a, n_iter):
    for _ in range(n_iter):
        overlap = x.T @ x
        new_x = (
            x
            * sum(c @ x * row for c, row in zip(effects, a, strict=True))
            / (1e-3 + x @ (overlap * (a.T @ a)))
        )
        a = a * np.array([np.diag(x.T @ c @ x) for c in effects]) / (1e-3 + a @ overlap**2)
        a = a / np.maximum(a.sum(axis=1, keepdims=True), 1e-300)
        x = new_x / np.maximum(np.linalg.norm(new_x, axis=0), 1e-300)
        x = x / (x.sum(axis=1, keepdims=True) + 1e-3)
    return x, a, sum(np.square(c - x * row @ x.T).sum() for c, row in zip(effects, a, strict=True))


def assert_follows_definition(effects, x0, a0, n_iter, device):
    fit = kernels.factorize(effects, x0, a0, max_iter=n_iter, tol=0, device=device)
    x, a, loss = by_definition(effects, x0, a0, n_iter)
    np.testing.assert_allclose(fit.x, x, rtol=1e-4, atol=1e-7)
    np.testing.assert_allclose(fit.a, a, rtol=1e-4, atol=1e-7)
    assert fit.loss == pytest.approx(loss, rel=1e-5, abs=1e-6 * np.square(effects).sum())
    assert (fit.n_iter, fit.converged) == (n_iter, False)
    return fit


def assert_identical(fit, other):
    np.testing.assert_array_equal(fit.x, other.x)
    np.testing.assert_array_equal(fit.a, other.a)
    assert (fit.loss, fit.n_iter, fit.converged) == (other.loss, other.n_iter, other.converged)


def test_golden(device, golden):
    saved = np.load(golden / "cregulon" / "fit_40x4x3.npz")
    fit = kernels.factorize(
        saved["C"], saved["X0"], np.full((4, 3), 1 / 3), max_iter=int(saved["n_iter"]), tol=0, device=device
    )
    np.testing.assert_allclose(fit.x, saved["X"], atol=1e-5)
    np.testing.assert_allclose(fit.a, saved["A"], atol=1e-5)


@pytest.mark.parametrize(
    "shape",
    [(1, 1, 1), (2, 3, 5), (3, 32, 2), (5, 33, 7), (2, 95, 13), (1, 270, 4), (2, 21, 67), (131, 9, 3)],
)
def test_steps_follow_the_definition(device, shape):
    assert_follows_definition(planted_effects(*shape), *random_start(*shape), 3, device)


@pytest.mark.parametrize("seed", range(12))
def test_random_problems_with_zeros_everywhere(device, seed):
    random = np.random.default_rng(seed)
    k, m, n_modules = random.integers(1, 6), random.integers(1, 70), seed + 1
    active = random.random((k, m)) < random.choice([0, 0.3, 1], (k, 1))
    upper = np.triu(random.random((k, m, m)) * (random.random((k, m, m)) < 0.5))
    effects = (upper + upper.mT) * active[:, None] * active[:, :, None]
    x0, a0 = (random.random((n, n_modules)) * (random.random((n, n_modules)) < 0.8) for n in (m, k))
    fit = assert_follows_definition(effects, x0, a0, 4, device)
    assert not fit.x[x0 == 0].any() and not fit.a[a0 == 0].any()
    assert not fit.a[~active.any(axis=1)].any()


def test_group_too_large_for_one_task(device):
    assert_follows_definition(planted_effects(1, 1070, 2), *random_start(1, 1070, 2), 1, device)


def test_no_steps_gives_the_loss_of_the_start(device):
    assert_follows_definition(planted_effects(3, 20, 2), *random_start(3, 20, 2), 0, device)


def test_no_effects_gives_zeros(device):
    fit = kernels.factorize(np.zeros((2, 5, 5)), *random_start(2, 5, 2), device=device)
    assert fit.converged and fit.loss == 0 and not fit.x.any() and not fit.a.any()


def test_recovers_exact_modules(device):
    x, a = np.eye(2).repeat(6, axis=0), np.array([[0.9, 0.1], [0.2, 0.8], [0.5, 0.5]])
    effects = x * a[:, None] @ x.T
    fit = kernels.factorize(effects, x + 0.4, np.full((3, 2), 0.5), device=device)
    assert fit.converged and fit.n_iter < 1000
    np.testing.assert_allclose(fit.x, x, atol=0.03)
    np.testing.assert_allclose(fit.a, a, atol=0.03)


def test_stops_after_five_calm_steps():
    problem = planted_effects(6, 60, 4), *random_start(6, 60, 4)
    fit = kernels.factorize(*problem, tol=1e-4)
    losses = np.array([kernels.factorize(*problem, max_iter=n, tol=0).loss for n in range(fit.n_iter + 1)])
    calm = np.abs(np.diff(losses)) <= 1e-4 * losses[1:]
    assert fit.converged and fit.loss == losses[-1]
    assert np.flatnonzero(np.convolve(calm, np.ones(5), "valid") == 5).tolist() == [fit.n_iter - 5]
    assert not kernels.factorize(*problem, tol=1e-4, max_iter=fit.n_iter - 1).converged


def test_each_start_of_a_batch_equals_its_lone_fit(device):
    effects = kernels.PackedEffects(planted_effects(3, 35, 3))
    starts = [random_start(3, 35, n_modules, rng) for rng, n_modules in enumerate([3, 1, 7, 2, 14, 3])]
    options = {"max_iter": 14, "tol": 0.01, "device": device}
    fits = kernels.factorize_many(effects, starts, **options)
    assert len({fit.n_iter for fit in fits}) > 1
    for fit, start in zip(fits, starts, strict=True):
        assert_identical(fit, kernels.factorize(effects, *start, **options))


@pytest.mark.parametrize("n_starts", [1, 30])
def test_any_number_of_threads_gives_the_same(n_starts):
    effects = planted_effects(7, 300, 9)
    starts = [random_start(7, 300, 9, rng) for rng in range(n_starts)]
    one, *others = (kernels.factorize_many(effects, starts, max_iter=5, n_threads=n) for n in (1, 2, 5))
    for fits in others:
        for pair in zip(one, fits, strict=True):
            assert_identical(*pair)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        iter,
        np.float32,
        np.asfortranarray,
        lambda c: pickle.loads(pickle.dumps(kernels.PackedEffects(c))),
    ],
)
def test_any_form_of_the_effects_gives_the_same(convert):
    effects, start = planted_effects(3, 25, 2), random_start(3, 25, 2)
    assert_identical(kernels.factorize(convert(effects), *start), kernels.factorize(effects, *start))


def test_packed_effects_describe_themselves():
    effects = planted_effects(3, 25, 2)
    packed = kernels.PackedEffects(effects)
    assert packed.shape == effects.shape
    assert packed.energy == pytest.approx(np.square(effects).sum(), rel=1e-6)
    assert kernels.factorize_many(packed, []) == []


@pytest.mark.parametrize(
    ("value", "message"), [(np.nan, "finite"), (np.inf, "finite"), (-1e-3, "negative"), (9.0, "symmetric")]
)
def test_one_bad_effect_is_found_wherever_it_is(device, value, message):
    random = np.random.default_rng(0)
    for i, j in (random.choice(41, 2, replace=False) for _ in range(20)):
        effects = planted_effects(2, 41, 2)
        effects[1, i, j] = value
        with pytest.raises(ValueError, match=rf"effects\[1\] must .*{message}"):
            kernels.factorize(effects, *random_start(2, 41, 2), device=device)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"effects": np.ones((4, 4))}, r"shape \(K, M, M\)"),
        ({"effects": np.ones((2, 4, 5))}, r"shape \(K, M, M\)"),
        ({"effects": [np.eye(4), np.eye(5)]}, r"effects\[1\] must have shape \(4, 4\)"),
        ({"effects": []}, "empty"),
        ({"effects": None}, "real numbers"),
        ({"effects": -np.ones((2, 4, 4))}, "negative"),
        ({"effects": np.full((2, 4, 4), 1e200)}, "range of float32"),
        ({"x0": np.ones((5, 3))}, r"x0 must have shape \(4, L\)"),
        ({"x0": np.ones((4, 0))}, "empty"),
        ({"x0": -np.ones((4, 3))}, r"x0\[0, 0\] is -1"),
        ({"x0": np.full((4, 3), 1e30)}, "overflowed"),
        ({"a0": np.ones((2, 2))}, r"a0 must have shape \(2, 3\)"),
        ({"a0": np.full((2, 3), np.nan)}, "a0 must be finite"),
        ({"max_iter": -1}, "max_iter"),
        ({"max_iter": 2.5}, "max_iter"),
        ({"tol": np.nan}, "tol"),
    ],
)
def test_bad_input(change, message):
    arguments = {"effects": np.ones((2, 4, 4)), "x0": np.ones((4, 3)), "a0": np.ones((2, 3))} | change
    with pytest.raises(ValueError, match=message):
        kernels.factorize(**arguments)

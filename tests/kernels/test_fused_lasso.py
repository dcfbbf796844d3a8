from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from regnet_fast.bench.baselines.fused_lasso import Problem, lars, proximal_gradient
from regnet_fast.kernels import fused_lasso

SOLVERS = ["auto", "active_set", "bcd"]


def make(rng, n_states, n_features, n_targets, *, n_cells=60, noise=1.0, edit=None, **penalties):
    """Features share three factors and a mean; less ``noise`` makes them nearly collinear."""
    loadings = rng.normal(size=(3, n_features))
    weights = rng.normal(size=(n_features, n_targets)) * (rng.random((n_features, n_targets)) < 0.3)
    x = [
        0.5 + 0.3 * rng.normal(size=(n_cells, 3)) @ loadings + noise * rng.normal(size=(n_cells, n_features))
        for _ in range(n_states)
    ]
    y = [a @ (weights * rng.normal(1, 0.3, weights.shape)) + rng.normal(size=(n_cells, n_targets)) for a in x]
    if edit:
        edit(x, y)
    return Problem.from_cells(x, y, **{"lambda1": 0.1, "lambda2": 0.05, **penalties})


def solve(problem, **options):
    if options.get("solver") == "active_set" and options.get("device") == "cuda":
        pytest.skip("the active set runs on the CPU only")
    return fused_lasso(**vars(problem), **options)


def assert_certified(problem, fit, allowed=True, tol=1e-6):
    gap = problem.certify(fit.weights, allowed)[1]
    assert fit.converged
    assert gap.max() <= tol + 1e-10
    np.testing.assert_allclose(fit.gap, gap, atol=2e-8)


def best_of_all_signs(problem):
    hessian, cross = problem.hessian(), problem.cross.ravel()
    for signs in map(np.array, product([-1, 0, 1], repeat=len(cross))):
        on, weights = signs != 0, np.zeros(len(cross))
        weights[on] = np.linalg.solve(hessian[on][:, on], (cross - problem.lambda1 / 2 * signs)[on])
        yield problem.certify(weights.reshape(problem.cross.shape))[0][0], list(weights)


@pytest.mark.parametrize("solver", SOLVERS)
def test_matches_exhaustive_search(device, solver):
    problem = make(np.random.default_rng(0), 2, 3, 1, lambda1=0.2, ridge=0.1)
    fit = solve(problem, solver=solver, tol=1e-12, device=device)
    expected = np.array(min(best_of_all_signs(problem))[1])
    assert 0 < np.count_nonzero(expected) < expected.size
    np.testing.assert_allclose(fit.weights.ravel(), expected, rtol=1e-8)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 7, 17), (3, 33, 3), (1, 67, 2), (5, 4, 67)])
def test_reaches_the_optimum_of_a_plain_solver(device, solver, shape):
    problem = make(np.random.default_rng(sum(shape)), *shape, n_cells=200, lambda1=0.3)
    fit = solve(problem, solver=solver, tol=1e-10, device=device)
    assert_certified(problem, fit)
    np.testing.assert_allclose(fit.weights, proximal_gradient(problem, 1e-10), atol=1e-4)


@pytest.mark.parametrize("lambda1", [1e-1, 1e-3, 1e-6])
@pytest.mark.parametrize("n_states", [1, 2, 4])
def test_matches_lars_on_nearly_collinear_features(n_states, lambda1):
    pytest.importorskip("sklearn")
    problem = make(np.random.default_rng(2), n_states, 21, 4, noise=0.01, lambda1=lambda1, lambda2=1e-3)
    fit = solve(problem)
    assert_certified(problem, fit)
    np.testing.assert_allclose(fit.weights, lars(problem, 4), atol=1e-4)


def test_the_torch_peer_solves_the_same_problem():
    problem = make(np.random.default_rng(13), 3, 8, 5, ridge=0.1)
    weights = proximal_gradient(problem, 1e-10, xp=pytest.importorskip("torch"), device="cpu")
    np.testing.assert_allclose(weights, solve(problem, tol=1e-10).weights, atol=1e-7)


def duplicate_features(x, y):
    for a in x:
        a[:, 1] = a[:, 2] = a[:, 0]
        a[:, 3] = a[:, 4] - a[:, 0]


def silence_some(x, y):
    x[0][:, 0] = x[1][:] = 0
    for a, b in zip(x, y, strict=True):
        a[:, 1] = b[:, 0] = 0


def fit_perfectly(x, y):
    for a, b in zip(x, y, strict=True):
        b[:] = a[:, : b.shape[1]]


@pytest.mark.parametrize("solver", ["auto", "bcd"])
@pytest.mark.parametrize("lambda2", [0, 0.1])
@pytest.mark.parametrize("edit", [duplicate_features, silence_some, fit_perfectly])
def test_singular_gram_matrices(device, solver, lambda2, edit):
    problem = make(np.random.default_rng(3), 2, 9, 3, edit=edit, lambda2=lambda2)
    assert_certified(problem, solve(problem, solver=solver, device=device))


@pytest.mark.parametrize("seed", [*range(150), 1237, 1268, 2226])  # the last three drift for long
def test_any_problem_ends_certified(seed):
    rng = np.random.default_rng(seed)
    n_states, n_features = rng.choice([2, 2, 3, 9]), rng.integers(5, 45)
    ties = rng.random((n_states, n_states)) * (rng.random((n_states, n_states)) < rng.choice([0.3, 1]))
    problem = make(
        rng,
        n_states,
        n_features,
        3,
        n_cells=rng.choice([1, 4, 20, 200]),
        noise=rng.choice([1, 0.01, 0]),
        edit=rng.choice([None, duplicate_features, silence_some, fit_perfectly]),
        lambda1=10 ** rng.uniform(-4, 0),
        lambda2=rng.choice([0, 1e-5, 1e-2, 10]),
        ridge=rng.choice([0, 0, 0.01]),
        coupling=ties + ties.T,
    )
    allowed = rng.random((n_features, 3)) < rng.choice([0.8, 1])
    start = rng.normal(size=problem.cross.shape) if seed % 3 == 0 else None
    fit = solve(problem, allowed=allowed, start=start, solver="active_set")
    assert_certified(problem, fit, allowed)
    assert not fit.weights[:, ~allowed].any()


@pytest.mark.parametrize("lambda2", [1e-3, 1])
def test_many_states_all_tied(lambda2):
    problem = make(
        np.random.default_rng(4), 54, 30, 3, noise=0.1, lambda2=lambda2, coupling=np.ones((54, 54))
    )
    assert_certified(problem, solve(problem))


@pytest.mark.parametrize("noise", [1, 0.05])
def test_large_dense_solutions_pass_down_the_chain(noise):
    problem = make(np.random.default_rng(5), 2, 530, 2, n_cells=900, noise=noise, lambda1=1e-3)
    fit = solve(problem)
    assert_certified(problem, fit)
    assert np.mean(fit.weights != 0) > 0.5


@pytest.mark.parametrize("solver", SOLVERS)
def test_mask_start_and_uneven_ties(device, solver):
    rng = np.random.default_rng(6)
    problem = make(rng, 3, 6, 5, coupling=np.array([[9, 1, 0.5], [1, 0, 2], [0.5, 2, 0]]))
    allowed, start = rng.random((6, 5)) < 0.6, rng.normal(size=(3, 6, 5))
    allowed[:, 0] = False
    given = start.copy()
    fit = solve(problem, allowed=allowed, start=start, solver=solver, device=device)
    assert_certified(problem, fit, allowed)
    assert not fit.weights[:, ~allowed].any()
    np.testing.assert_array_equal(start, given)


@pytest.mark.parametrize("solver", SOLVERS)
def test_result_depends_neither_on_threads_nor_on_other_targets(device, solver):
    problem = make(np.random.default_rng(7), 3, 20, 70, n_cells=200, lambda1=0.3)
    whole = solve(problem, solver=solver, n_threads=1, device=device).weights
    part = replace(problem, cross=problem.cross[..., 5:], energy=problem.energy[5:])
    np.testing.assert_array_equal(
        solve(part, solver=solver, n_threads=3, device=device).weights, whole[..., 5:]
    )


@pytest.mark.parametrize("scale", [1e-50, 1e50])
@pytest.mark.parametrize("solver", SOLVERS)
def test_units_do_not_matter(scale, solver):
    problem = make(np.random.default_rng(8), 2, 12, 4)
    scaled = replace(
        problem, **{name: value * scale for name, value in vars(problem).items() if name != "coupling"}
    )
    np.testing.assert_allclose(solve(scaled, solver=solver).weights, solve(problem).weights, atol=1e-5)


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_a_small_gpu_takes_the_targets_in_batches(device, monkeypatch):
    problem = make(np.random.default_rng(11), 2, 8, 21, n_cells=200, lambda1=0.3)
    whole = solve(problem, device=device)
    monkeypatch.setenv("REGNET_FAST_CUDA_MB", "0.006")
    np.testing.assert_array_equal(solve(problem, device=device).weights, whole.weights)
    monkeypatch.setenv("REGNET_FAST_CUDA_MB", "0.001")
    with pytest.raises(RuntimeError, match="out of memory"):
        solve(problem, device=device)


def test_stragglers_end_certified(device):
    problem = make(np.random.default_rng(12), 1, 10, 2, noise=1e-3, lambda1=1e-6)
    assert_certified(problem, solve(problem, device=device))


def test_says_when_it_did_not_converge():
    problem = make(np.random.default_rng(9), 1, 10, 2, noise=1e-5, lambda1=1e-9)
    fit = solve(problem, solver="bcd")
    assert not fit.converged
    np.testing.assert_allclose(fit.gap, problem.certify(fit.weights)[1], rtol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lambda1": 0}, "lambda1 must be positive"),
        ({"lambda2": -1}, "lambda2"),
        ({"ridge": np.nan}, "ridge"),
        ({"tol": 0}, "tol"),
        ({"solver": "lars"}, "solver"),
        ({"gram": np.ones((2, 3, 4))}, "gram must have shape"),
        ({"gram": np.full((2, 3, 3), np.nan)}, "gram must be finite"),
        ({"gram": np.triu(np.ones((2, 3, 3)))}, "symmetric"),
        ({"gram": 2 - np.array([np.eye(3)] * 2)}, "positive semi-definite"),
        ({"gram": np.zeros((2, 3, 3))}, "negative squared error"),
        ({"energy": np.zeros(4)}, "negative squared error"),
        ({"energy": np.ones(5)}, "energy must have shape"),
        ({"cross": np.ones((2, 3, 0))}, "empty"),
        ({"coupling": [[0, 1], [0, 0]]}, "symmetric"),
        ({"coupling": [[0, -1], [-1, 0]]}, "negative"),
        ({"allowed": np.ones((3, 4))}, "booleans"),
        ({"start": np.ones((3, 4))}, "start must have shape"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        fused_lasso(**vars(make(np.random.default_rng(10), 2, 3, 4)) | change)

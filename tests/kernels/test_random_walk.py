import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import splu

from regnet_fast.bench.baselines.random_walk import steps_needed, torch_steps
from regnet_fast.kernels import random_walk


def normalised(weights):
    weights = sparse.csr_array(weights)
    return (weights @ sparse.diags_array(1 / np.maximum(weights.sum(axis=0), 1e-300))).tocsr()


def graph(rng, n, degree=3.0, reach=None):
    """Directed, with dead ends and self loops. With ``reach``, edges join only nodes that near."""
    to = rng.integers(n, size=int(n * degree))
    source = (
        rng.integers(n, size=to.size) if reach is None else (to + rng.integers(-reach, reach, to.size)) % n
    )
    return normalised(sparse.coo_array((rng.random(to.size), (to, source)), shape=(n, n)))


def one_hot(n, nodes):
    return sparse.csc_array((np.ones(len(nodes)), (nodes, np.arange(len(nodes)))), shape=(n, len(nodes)))


def assert_within_tolerance(transition, restarts, *, restart=0.7, tol=1e-6, outputs=None, **options):
    walk = random_walk(transition, restarts, restart=restart, tol=tol, outputs=outputs, **options)
    system = sparse.eye_array(transition.shape[0]) - (1 - restart) * transition.astype(float)
    dense = restarts.toarray() if sparse.issparse(restarts) else restarts
    # Pivots on the diagonal never subtract in the solve, so even the tiniest scores are exact.
    factors = splu(system.tocsc(), diag_pivot_thresh=0, permc_spec="MMD_AT_PLUS_A")
    exact = restart * factors.solve(dense.astype(float))[slice(None) if outputs is None else outputs]
    assert walk.converged
    assert walk.scores.shape == exact.shape
    assert np.all(np.abs(walk.scores - exact).sum(axis=0) <= tol * exact.sum(axis=0))
    return walk


def test_a_path_is_walked_along_its_arrows(device):
    walk = random_walk(sparse.eye_array(3, k=-1), np.eye(3), device=device)
    np.testing.assert_allclose(walk.scores, [[0.7, 0, 0], [0.21, 0.7, 0], [0.063, 0.21, 0.7]], rtol=1e-6)


@pytest.mark.parametrize(("n", "n_seeds"), [(1, 1), (2, 9), (37, 33), (130, 70)])
@pytest.mark.parametrize(("dtype", "tol"), [(np.float32, 1e-6), (np.float64, 1e-6), (np.float32, 1e-11)])
def test_matches_a_direct_solve(device, n, n_seeds, dtype, tol):
    rng = np.random.default_rng(n)
    restarts = rng.random((n, n_seeds)) * (rng.random((n, n_seeds)) < 0.3)
    walk = assert_within_tolerance(graph(rng, n).astype(dtype), restarts, tol=tol, device=device)
    assert walk.scores.dtype == (dtype if tol >= 1e-6 else np.float64)


@pytest.mark.parametrize("tol", [1e-3, 1e-10])
@pytest.mark.parametrize("outputs", [[5], [7, 7, 0, 59, 3]])
def test_more_seeds_than_outputs(device, outputs, tol):
    rng = np.random.default_rng(1)
    restarts = sparse.random_array((60, 75), density=0.03, rng=rng)
    assert_within_tolerance(graph(rng, 60), restarts, outputs=outputs, tol=tol, device=device)


@pytest.mark.parametrize("seed", range(120))
def test_any_graph_is_within_tolerance(seed):
    rng = np.random.default_rng(seed)
    reach = rng.choice([None, 2, 8])
    n = rng.choice([5, 60, 400])
    transition = graph(rng, n, rng.choice([0.7, 1.5, 6]), reach) * rng.choice([1, 1, 0.5])
    if seed % 4 == 0:
        transition.data[::5] = 0
    restarts = one_hot(n, rng.integers(n, size=rng.choice([1, 12, 70]))) * 10.0 ** rng.integers(-60, 60)
    assert_within_tolerance(
        transition,
        restarts,
        restart=rng.choice([0.005, 0.15, 0.7, 0.7, 0.9, 1]),
        tol=rng.choice([1e-2, 1e-4, 1e-6, 1e-6, 1e-10]),
        outputs=rng.integers(n, size=rng.choice([1, 4, n])) if seed % 3 else None,
    )


@pytest.mark.parametrize("n_outputs", [3, 4000])
def test_stages_in_sequence(device, n_outputs):
    rng = np.random.default_rng(2)
    blocks = sparse.block_diag([graph(rng, n, 5, 4) for n in (30, 2200, 1, 500, 1800)])
    onward = sparse.tril(graph(rng, blocks.shape[0], 1), k=-2300)
    outputs = np.arange(blocks.shape[0])[-n_outputs:]
    restarts = one_hot(blocks.shape[0], np.tile(np.arange(30), 2)[: 60 if n_outputs == 3 else 3])
    assert_within_tolerance(normalised(blocks + onward), restarts, outputs=outputs, tol=1e-3, device=device)


def test_outputs_too_far_for_float32(device):
    path = normalised(sparse.eye_array(70, k=1) + sparse.eye_array(70, k=-1))
    walk = assert_within_tolerance(path, one_hot(70, [0, 68]), outputs=[69], device=device)
    assert 0 < walk.scores[0, 0] < 1e-50


def test_a_hub_does_not_lose_its_small_terms(device):
    n = 200_000 if device == "cpu" else 3000
    leaves, hub = np.arange(1, n), np.zeros(n - 1, int)
    star = normalised(sparse.coo_array((np.ones(2 * n - 2), (np.r_[leaves, hub], np.r_[hub, leaves]))))
    walk = random_walk(star.astype(np.float32), one_hot(n, [0]), outputs=[0], device=device)
    assert walk.scores[0, 0] == pytest.approx(0.7 / (1 - 0.3**2), rel=1e-6)


def test_shuffled_layers():
    rng = np.random.default_rng(3)
    order = np.r_[np.arange(20), 20 + rng.permutation(9980)]
    transition = graph(rng, 10_000, 8, 6)[order][:, order]
    assert_within_tolerance(transition, one_hot(10_000, [0, 5000]), layers=[20, 0, 9980])


@pytest.mark.parametrize("form", ["csc", "coo", "lil", "dok", "bsr", "wide", "matrix"])
def test_every_sparse_format_gives_the_same(form):
    def convert(matrix):
        if form == "wide":
            matrix = matrix.tocsr(copy=True)
            matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
            return matrix
        return sparse.csr_matrix(matrix) if form == "matrix" else matrix.asformat(form)

    transition, restarts = graph(np.random.default_rng(4), 30).sorted_indices(), one_hot(30, [1, 2])
    expected = random_walk(transition, restarts.toarray()).scores
    np.testing.assert_array_equal(
        random_walk(convert(transition), convert(restarts.astype(bool))).scores, expected
    )


def test_threads_do_not_change_the_result(device):
    rng = np.random.default_rng(5)
    n = 3000 if device == "cpu" else 50
    transition, restarts = graph(rng, n), one_hot(n, rng.integers(n, size=100))
    one, three = (random_walk(transition, restarts, n_threads=n, device=device).scores for n in (1, 3))
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
@pytest.mark.parametrize(("n_seeds", "n_outputs"), [(70, 100), (99, 40)])
def test_a_small_gpu_takes_the_walks_in_batches(device, monkeypatch, n_seeds, n_outputs):
    job = graph(np.random.default_rng(7), 100), one_hot(100, np.arange(n_seeds))
    options = {"outputs": np.arange(n_outputs), "tol": 1e-3, "device": device}
    whole = assert_within_tolerance(*job, **options)
    monkeypatch.setenv("REGNET_FAST_CUDA_MB", "0.08")
    np.testing.assert_array_equal(random_walk(*job, **options).scores, whole.scores)
    monkeypatch.setenv("REGNET_FAST_CUDA_MB", "0.02")
    with pytest.raises(RuntimeError, match="out of memory"):
        random_walk(*job, **options)


@pytest.mark.filterwarnings("ignore:Sparse CSR tensor support is in beta")
def test_the_torch_peer_takes_the_same_walk():
    pytest.importorskip("torch")
    transition = graph(np.random.default_rng(8), 50).astype(np.float32)
    seeds, outputs = np.array([3, 9]), np.arange(5, 50)
    n_steps = steps_needed(transition, seeds, outputs, 1e-6)
    ours = random_walk(transition, one_hot(50, seeds), outputs=outputs).scores
    np.testing.assert_allclose(
        torch_steps(transition, seeds, outputs, n_steps, device="cpu"), ours, atol=1e-6
    )


def test_repeated_entries_add_up(device):
    twice = sparse.csr_array(([0.25, 0.25, 0.5], [1, 1, 0], [0, 2, 3]), shape=(2, 2))
    assert_within_tolerance(twice, twice, device=device)


def test_matches_multixrank(device, golden):
    folder = golden / "walk" / "hummus_target_genes"
    to, source, chance = np.loadtxt(folder / "expected_transition.tsv", skiprows=1, unpack=True)
    expected = np.loadtxt(folder / "expected_scores.tsv", skiprows=1, usecols=3)
    transition = sparse.coo_array((chance, (to.astype(int), source.astype(int))), shape=expected.shape * 2)
    walk = random_walk(transition, one_hot(len(expected), [2]), tol=1e-12, device=device)
    np.testing.assert_allclose(walk.scores[:, 0], expected, atol=1e-10)


def test_says_when_it_did_not_converge(device):
    walk = random_walk(graph(np.random.default_rng(6), 20), np.ones((20, 1)), max_iter=2, device=device)
    assert (walk.n_iter, walk.converged) == (2, False)


def test_a_tolerance_below_rounding_is_not_claimed():
    assert not random_walk(sparse.eye_array(1), [[1]], restart=1e-3, tol=1e-14).converged


def broken(form, part, place, value):
    matrix = sparse.eye_array(3, format=form)
    getattr(matrix, part)[place] = value
    return matrix


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transition": np.eye(3)}, "sparse"),
        ({"transition": sparse.eye_array(3, 4)}, "square"),
        ({"transition": sparse.eye_array(3, dtype=complex)}, "real numbers"),
        ({"transition": broken("csr", "data", 1, 1.5)}, "Column 1 of transition sums to 1.5"),
        ({"transition": broken("csr", "data", 1, -0.5)}, "negative"),
        ({"transition": broken("csr", "data", 1, np.nan)}, "finite"),
        ({"transition": broken("csr", "indices", 1, 3)}, "broken"),
        ({"transition": broken("csc", "indices", 1, -1)}, "broken"),
        ({"transition": broken("csr", "indptr", 1, 9)}, "broken"),
        ({"transition": broken("csc", "indptr", 3, 9)}, "broken"),
        ({"transition": broken("coo", "row", 1, 10**6)}, "broken"),
        ({"restarts": broken("csc", "indices", 0, 10**6)}, "broken"),
        ({"restarts": np.ones(3)}, "shape"),
        ({"restarts": sparse.eye_array(4)}, "shape"),
        ({"restarts": -np.eye(3)}, "negative"),
        ({"restart": 0}, "restart"),
        ({"restart": 1.1}, "restart"),
        ({"tol": 0}, "tol"),
        ({"outputs": [3]}, "outputs"),
        ({"outputs": [True, False, True]}, "outputs"),
        ({"outputs": []}, "empty"),
        ({"layers": [1, 1]}, "layers"),
        ({"layers": [4, -1]}, "layers"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        random_walk(**{"transition": sparse.eye_array(3), "restarts": np.eye(3)} | change)

import numpy as np
import pytest
from scipy import sparse

from regnet_fast import kernels

SHAPES = [(1, 1), (1, 9), (7, 1), (5, 63), (33, 65), (97, 130), (130, 1100), (200, 2049)]


@pytest.fixture(params=kernels.info()["instruction_sets"], autouse=True)
def instruction_set(request):
    with kernels.use_instruction_set(request.param):
        yield


def random_scores(shape, scale=1.0):
    random = np.random.default_rng(shape)
    scores = scale * random.lognormal(0, 2, shape) * (random.random(shape) < 0.4)
    scores[len(scores) // 2] = 0
    scores[:, -1] = 0
    return scores.astype(np.float32)


def z_scores(values, axis):
    spread = np.where(np.ptp(values, axis, keepdims=True) > 0, values.std(axis, keepdims=True), np.inf)
    return (values - values.mean(axis, keepdims=True)) / spread


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("scale", [1e-12, 1, 1e20])
@pytest.mark.parametrize("shape", SHAPES)
def test_standardize_agrees_with_numpy(shape, scale, order):
    scores = random_scores(shape, scale)
    logs = np.log1p(scores.astype(float))
    found = kernels.standardize(np.asarray(scores, order=order))
    np.testing.assert_allclose(found.z, np.maximum(z_scores(logs, 0) + z_scores(logs, 1), 0) / 2, atol=2e-5)
    np.testing.assert_allclose(found.row_sd, logs.std(axis=1), rtol=1e-5)
    np.testing.assert_allclose(found.column_sd, logs.std(axis=0), rtol=1e-5)


def test_a_constant_matrix_has_no_spread():
    found = kernels.standardize(np.full((13, 1001), 0.3))
    assert not (found.z.any() or found.row_sd.any() or found.column_sd.any())


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e-9])
@pytest.mark.parametrize("column", [0, 36])
def test_standardize_names_a_bad_value(value, column):
    scores = np.ones((3, 37))
    scores[2, column] = value
    with pytest.raises(ValueError, match=rf"scores\[2, {column}\]"):
        kernels.standardize(scores)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", SHAPES)
def test_correlate_rows_agrees_with_numpy(shape, order):
    values = np.log1p(random_scores(shape))
    values[0] = 0.7
    values[-1] *= -1
    z = z_scores(values.astype(float), 1)
    found = kernels.correlate_rows(np.asarray(values, order=order))
    np.testing.assert_allclose(found, z @ z.T / shape[1], atol=2e-6)
    np.testing.assert_array_equal(found, found.T)


def test_correlate_rows_refuses_nan():
    with pytest.raises(ValueError, match="finite"):
        kernels.correlate_rows([[1, np.nan], [1, 2]])


def test_golden_z_and_correlations(golden):
    case = np.load(golden / "cregulon" / "csi_60x300.npz")
    z = kernels.standardize(case["R"]).z
    np.testing.assert_allclose(z, case["Z"], atol=1e-5)
    np.testing.assert_allclose(kernels.correlate_rows(z), case["P"], atol=1e-6)
    np.testing.assert_allclose(kernels.csi(kernels.correlate_rows(z)), case["CSI"], atol=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
def test_weighted_product_agrees_with_numpy(shape):
    left, right = random_scores((shape[0], 40)), random_scores((40, shape[1]))
    weights, column_weights = random_scores(shape) + 1, np.arange(shape[1])
    found = kernels.weighted_product(sparse.csr_array(left), sparse.csc_array(right), weights, column_weights)
    np.testing.assert_allclose(found, left.astype(float) @ right * weights * column_weights, rtol=1e-5)


@pytest.mark.parametrize("part, value", [("indices", 3), ("indices", -1), ("indptr", 9), ("indptr", -1)])
@pytest.mark.parametrize("side", [0, 1])
def test_weighted_product_refuses_a_broken_matrix(part, value, side):
    pair = [sparse.eye_array(3, format="csr"), sparse.eye_array(3, format="csr")]
    getattr(pair[side], part)[1] = value
    with pytest.raises(ValueError, match="outside its shape"):
        kernels.weighted_product(*pair, np.ones((3, 3)), np.ones(3))

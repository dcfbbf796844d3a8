from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from regnet_fast import kernels


@pytest.fixture(params=kernels._core.instruction_sets(), autouse=True)
def instruction_set(request):
    with kernels.use_instruction_set(request.param):
        yield


def random_problem(seed):
    rng = np.random.default_rng(seed)
    n_inputs, n_units, n_samples = rng.integers(1, 6), rng.integers(1, 7), rng.choice([1, 31, 64, 131])
    mask = np.tri(n_units, n_inputs + n_units, n_inputs - 1) * (
        rng.random((n_units, n_inputs + n_units)) < 0.6
    )
    mask[-1, n_inputs + n_units - 2] = 1
    matrix = sparse.csr_array(mask * rng.normal(size=mask.shape))
    floors = np.r_[-rng.random(n_units - 1), -np.inf]
    net = kernels.SparseNet(matrix.indptr, matrix.indices, matrix.data, floors)
    return net, rng.normal(size=(n_inputs, n_samples)), rng.normal(size=n_samples)


def plain_output(net, weights, inputs):
    values = list(inputs)
    for first, end, floor in zip(net.offsets, net.offsets[1:], net.floors, strict=False):
        values.append(np.maximum(weights[first:end] @ np.array(values)[net.sources[first:end]], floor))
    return values[-1]


@pytest.mark.parametrize("seed", range(8))
def test_training_is_adam_on_numerical_gradients(seed):
    net, inputs, targets = random_problem(seed)
    np.testing.assert_allclose(net.run(inputs), plain_output(net, net.weights, inputs), atol=1e-4)
    scales = np.linspace(0.1, 1, len(net.weights))

    def loss(z):
        return np.mean((plain_output(net, net.weights + scales * z, inputs) - targets) ** 2) + 0.1 * z @ z

    z, mean, square = np.zeros((3, len(scales)))
    for step in range(1, 6):
        slope = np.array([loss(z + nudge) - loss(z - nudge) for nudge in 1e-7 * np.eye(len(z))]) / 2e-7
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
        rate = 0.05 * np.interp((step - 0.5) / 5, [0, 0.1, 1], [0, 1, 0])
        z -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-4)
    trained = net.train(inputs, targets, scales=scales, penalty=0.1, rate=0.05, steps=5)
    np.testing.assert_allclose(trained.weights, net.weights + scales * z, atol=1e-4)


def test_one_linear_unit_reaches_the_ridge_solution():
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(5, 200)), rng.normal(size=200)
    net = kernels.SparseNet(np.array([0, 5]), np.arange(5), np.zeros(5), np.array([-np.inf]))
    trained = net.train(inputs, targets, scales=np.ones(5), penalty=0.3, rate=0.05, steps=300)
    expected = np.linalg.solve(inputs @ inputs.T / 200 + 0.3 * np.eye(5), inputs @ targets / 200)
    np.testing.assert_allclose(trained.weights, expected, atol=1e-5)


@pytest.mark.parametrize(
    "change",
    [
        {"sources": [0, 2]},
        {"sources": [-1, 0]},
        {"offsets": [0, 9, 2]},
        {"offsets": [0, 1]},
        {"weights": [1, np.nan]},
        {"floors": [0, np.nan]},
    ],
)
def test_a_broken_network_is_refused(change):
    net = kernels.SparseNet([0, 1, 2], [0, 1], [2.0, 3.0], [0, -np.inf])
    assert net.run([[-1, 1]]).tolist() == [0, 6]
    with pytest.raises(ValueError):
        replace(net, **change).run([[-1, 1]])

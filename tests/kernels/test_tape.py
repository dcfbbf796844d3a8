"""Each operation of the tape against NumPy in float64, and its gradient against differences."""

import numpy as np
import pytest
from scipy import special

from regnet_fast import kernels
from regnet_fast.kernels._tape import Tape


@pytest.fixture(params=kernels._core.instruction_sets(), autouse=True)
def instruction_set(request):
    with kernels.use_instruction_set(request.param):
        yield


def check(on_tape, in_numpy, *shapes, scale=1):
    rng = np.random.default_rng(0)
    arrays = [rng.normal(0, scale, shape).astype(np.float32).astype(float) for shape in shapes]
    expected = in_numpy(*arrays)
    slope = rng.normal(size=expected.shape)

    def run(n_threads):
        tape = Tape(n_threads)
        for _ in range(2):  # the second time on used memory
            inputs = [tape.tensor(array, tracked=True) for array in arrays]
            # Two uses of each input, whose gradients must add up.
            first, second = on_tape(tape, *inputs), on_tape(tape, *inputs)
            gradients = tape.gradients([(first, slope / 4), (second, slope / 4), (first, slope / 2)], inputs)
        return tape.array(first), *gradients

    found, *gradients = run(1)
    np.testing.assert_equal(run(3), (found, *gradients))
    np.testing.assert_allclose(found, expected, atol=2e-5 * np.abs(expected).max(initial=0.1))
    for array, gradient in zip(arrays, gradients, strict=True):
        way, sides = rng.normal(size=array.shape), []
        for step in (1e-7, -1e-7):
            sides.append((in_numpy(*(x + step * way if x is array else x for x in arrays)) * slope).sum())
        error = (gradient * way).sum() - (sides[0] - sides[1]) / 2e-7
        assert abs(error) <= 1e-5 + 2e-4 * np.linalg.norm(gradient)


@pytest.mark.parametrize("rows", [0, 1, 7, 8, 11, 500])
@pytest.mark.parametrize(("inner", "width"), [(1, 1), (36, 64), (17, 45), (96, 130)])
def test_linear_on_threads(rows, inner, width):
    check(Tape.linear, lambda x, w, b: x @ w + b, (rows, inner), (inner, width), (1, width))
    check(lambda t, x, w: t.linear(x, t.transpose(w)), lambda x, w: x @ w.T, (rows, inner), (width, inner))


@pytest.mark.parametrize("shape", [(0, 4), (3, 5), (700, 32)])
def test_elementwise_on_threads(shape):
    check(Tape.relu, lambda x: x.clip(0), shape)
    check(Tape.abs, np.abs, shape)
    check(Tape.elu, lambda x: np.where(x > 0, x, np.expm1(x.clip(max=0))), shape)
    check(Tape.normalize, lambda x: x / np.linalg.norm(x, axis=1, keepdims=True), shape)
    check(lambda t, a, b: t.scale(t.add(a, b), -0.3), lambda a, b: -0.3 * (a + b), shape, shape)
    check(Tape.blend, lambda a, b, gate: a + special.expit(gate) * (b - a), shape, shape, (1, 1))


@pytest.mark.parametrize("softmax", [True, False])
@pytest.mark.parametrize(
    ("n_targets", "n_sources", "width", "density", "scale"),
    [
        (700, 150, 32, 0.05, 1),
        (7, 50, 70, 1, 0.3),
        (1, 1, 8, 1, 1),
        (5, 4, 8, 0, 1),
        (0, 4, 8, 1, 1),
        (30, 30, 8, 0.3, 6),
    ],
)
def test_attention_on_threads(n_targets, n_sources, width, density, scale, softmax):
    mask = np.random.default_rng(n_targets).random((n_targets, n_sources)) < density

    def weights(queries, keys):
        products = queries @ keys.T
        return mask * (
            special.softmax(np.where(mask, products, -1e30), axis=1) if softmax else np.abs(products)
        )

    def attend(tape, *inputs):
        return tape.attend(tape.edges(*np.nonzero(mask), mask.shape), *inputs, softmax)

    shapes = (n_targets, width), (n_sources, width), (n_sources, width)
    check(lambda *args: attend(*args)[0], lambda q, k, v: weights(q, k) @ v, *shapes, scale=scale)
    check(lambda *args: attend(*args)[1], lambda q, k, v: weights(q, k)[mask][None], *shapes, scale=scale)


def test_extreme_values():
    tape = Tape(1)
    x = tape.tensor(np.array([[-1e30, -100, -1e-3, 0, 1e30]]))
    np.testing.assert_allclose(
        tape.array(tape.elu(x)), [[-1, -1, np.expm1(-1e-3), 0, 1e30]], rtol=1e-6, atol=2e-7
    )
    edges = tape.edges(np.array([0, 0, 1, 1, 1]), np.zeros(5), (2, 1))
    np.testing.assert_allclose(tape.array(tape.softmax(edges, x)), [[0, 1, 0, 0, 1]], atol=1e-30)
    assert not tape.array(tape.normalize(tape.tensor(np.zeros((2, 3))))).any()


def test_what_does_not_fit_is_refused():
    tape = Tape(1)
    x, edges = tape.tensor(np.ones((3, 4))), tape.edges(np.array([0, 1]), np.array([1, 1]), (2, 3))
    for operation, inputs in [
        (tape.linear, (x, x)),
        (tape.add, (x, tape.transpose(x))),
        (tape.blend, (x, x, x)),
        (tape.dots, (edges, x, x)),
        (tape.softmax, (edges, x)),
        (tape.gather, (edges, x, x)),
    ]:
        with pytest.raises(ValueError, match="do not fit"):
            operation(*inputs)
    for targets, sources, message in [
        ([1, 0], [0, 0], "sorted"),
        ([0], [3], "outside"),
        ([-1], [0], "outside"),
    ]:
        with pytest.raises(ValueError, match=message):
            tape.edges(np.array(targets), np.array(sources), (2, 3))

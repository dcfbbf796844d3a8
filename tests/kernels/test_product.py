import numpy as np
import pytest
from scipy import sparse

from regnet_fast import kernels
from regnet_fast.kernels._product import multiply_in_place, sparse_product


@pytest.mark.parametrize("instruction_set", kernels._core.instruction_sets())
@pytest.mark.parametrize("width", [1, 16, 33, 110, 250])
def test_the_product_is_scipys_at_any_thread_count(instruction_set, width):
    rng = np.random.default_rng(width)
    matrix = sparse.random_array(rng.integers(1, 400, 2), density=0.02, format="csr", rng=rng)
    dense = rng.normal(size=(matrix.shape[1], width))
    with kernels.use_instruction_set(instruction_set):
        product = sparse_product(matrix, dense)
        np.testing.assert_array_equal(sparse_product(matrix, dense, 3), product)
    np.testing.assert_allclose(product, matrix @ dense, atol=1e-5)


@pytest.mark.parametrize("instruction_set", kernels._core.instruction_sets())
@pytest.mark.parametrize(("width", "n_times"), [(1, 1), (17, 2), (64, 3), (150, 4)])
def test_repeated_products_in_place_are_scipys_at_any_thread_count(instruction_set, width, n_times):
    rng = np.random.default_rng(width)
    matrix = sparse.random_array((600, 600), density=0.005, format="csr", rng=rng)
    order, values = rng.permutation(600), rng.random((600, width), np.float32)
    expected, threaded = sparse.linalg.matrix_power(matrix, n_times) @ values[order], values.copy()
    with kernels.use_instruction_set(instruction_set):
        multiply_in_place(matrix, n_times, order, values, 1)
        multiply_in_place(matrix, n_times, order, threaded, 3)
    np.testing.assert_allclose(values[order], expected, rtol=1e-5)
    np.testing.assert_array_equal(threaded, values)


def test_shapes_must_fit():
    with pytest.raises(ValueError, match="Cannot multiply"):
        sparse_product(sparse.eye_array(3, format="csr"), np.ones((2, 2)))

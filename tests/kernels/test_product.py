import numpy as np
import pytest
from scipy import sparse

from regnet_fast import kernels
from regnet_fast.kernels._product import sparse_product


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


def test_shapes_must_fit():
    with pytest.raises(ValueError, match="Cannot multiply"):
        sparse_product(sparse.eye_array(3, format="csr"), np.ones((2, 2)))

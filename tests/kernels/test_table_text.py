import numpy as np
import pytest

from regnet_fast.kernels._core import TableText


def test_the_text_is_pythons():
    rng = np.random.default_rng(0)
    special = [0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 9999999.5, 1e7, 1e-4, 9.9999995e-5, 0.5, 1234567.5]
    any_bits = rng.integers(-(2**63), 2**63, 3000).view(float)
    reals = np.concatenate([special, any_bits, rng.normal(size=3000) * 10.0 ** rng.integers(-6, 9, 3000)])
    integers, texts = rng.integers(-(2**63), 2**63, len(reals)), ["", "γδ T", "100%s"]
    places = rng.integers(3, size=len(reals))
    found = TableText([texts, None, None]).rows([places, reals, integers], len(reals))
    rows = zip(places, reals.tolist(), integers, strict=True)
    assert found.decode() == "".join(
        f"{texts[place]}\t{real:.7g}\t{integer}\n" for place, real, integer in rows
    )


def test_columns_must_fit():
    with pytest.raises(IndexError):
        TableText([["a"]]).rows([np.array([-1])], 1)
    with pytest.raises(ValueError, match="wrong shape"):
        TableText([None]).rows([np.zeros(2)], 3)
    with pytest.raises(TypeError, match="int64 or float64"):
        TableText([None]).rows([np.zeros(2, np.float32)], 2)

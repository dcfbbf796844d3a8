import numpy as np
import pytest
from scipy import sparse

from regnet_fast import kernels
from regnet_fast.bench.cases.csi import correlations


def by_definition(corr, margin=0.05):
    thresholds = corr - margin
    rows = [
        ((row < limit[:, None]) & (corr < limit[:, None])).sum(axis=1)
        for row, limit in zip(corr, thresholds, strict=True)
    ]
    return np.array(rows) / len(corr)


def mirrored(values):
    return np.triu(values) + np.triu(values, 1).T


def test_golden(device, golden):
    saved = np.load(golden / "cregulon" / "csi_60x300.npz")
    np.testing.assert_array_equal(kernels.csi(saved["P"], device=device), saved["CSI"])


@pytest.mark.parametrize("n", [1, 2, 3, 17, 63, 64, 65, 131, 257])
def test_counts_are_exact(device, n):
    corr = correlations(n, rng=n)
    np.testing.assert_array_equal(kernels.csi(corr, device=device), by_definition(corr))


AWKWARD_VALUES = {
    "ties on the threshold": lambda random, shape: random.integers(-20, 21, shape) * 0.05,
    "constant": lambda random, shape: np.full(shape, 0.3),
    "signed zeros": lambda random, shape: random.choice([0.0, -0.0, 0.05], shape),
    "neighbouring floats": lambda random, shape: (
        random.choice([0.25, 0.3], shape) + random.integers(-3, 4, shape) * 2.0**-54
    ),
    "every magnitude": lambda random, shape: (
        random.normal(size=shape) * 10.0 ** random.integers(-300, 300, shape)
    ),
    "widest range": lambda random, shape: random.uniform(-1, 1, shape) * np.finfo(float).max,
    "denormal": lambda random, shape: random.integers(0, 50, shape) * 5e-324,
    "outliers": lambda random, shape: np.where(random.random(shape) < 0.002, 1e12, random.random(shape)),
}


@pytest.mark.parametrize("margin", [0, 0.05])
@pytest.mark.parametrize("kind", AWKWARD_VALUES)
def test_awkward_values(device, kind, margin):
    corr = mirrored(AWKWARD_VALUES[kind](np.random.default_rng(1), (70, 70)))
    np.testing.assert_array_equal(kernels.csi(corr, margin, device=device), by_definition(corr, margin))


def test_duplicate_tfs_get_equal_rows(device):
    order = np.r_[np.arange(30), 4, 4]
    result = kernels.csi(correlations(30)[np.ix_(order, order)], device=device)
    np.testing.assert_array_equal(result[30], result[4])
    assert result[30].any()


def test_rounding_differences_between_triangles_follow_the_upper_one(device):
    upper = mirrored(np.random.default_rng(0).integers(0, 9, (40, 40)) / 8)
    rounded = upper - np.tril(np.full_like(upper, 1e-9), -1)
    np.testing.assert_array_equal(kernels.csi(rounded, 0, device=device), by_definition(upper, 0))


def test_stack(device):
    stack = np.stack([correlations(37, rng) for rng in range(3)])
    np.testing.assert_array_equal(kernels.csi(stack, device=device), [by_definition(corr) for corr in stack])


def test_any_number_of_threads_gives_the_same():
    corr = correlations(450)
    expected = by_definition(corr)
    for n_threads in (1, 2, 7):
        np.testing.assert_array_equal(kernels.csi(corr, n_threads=n_threads), expected)


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        np.float32,
        lambda c: c.astype(">f8"),
        lambda c: c[::2, ::2],
        lambda c: c > 0,
    ],
)
def test_any_layout_and_type(convert):
    corr = convert(correlations(21))
    np.testing.assert_array_equal(kernels.csi(corr), by_definition(np.array(corr, dtype=float)))


@pytest.mark.parametrize("place", [(0, 0), (3, 30), (30, 3), (36, 35), (36, 36)])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_non_finite_value_is_named(device, place, value):
    corr = correlations(37)
    corr[place] = value
    with pytest.raises(ValueError, match=rf"corr\[{place[0]}, {place[1]}\] is {value}"):
        kernels.csi(corr, device=device)


@pytest.mark.parametrize(
    ("corr", "options", "message"),
    [
        (np.ones((3, 4)), {}, r"shape \(M, M\), not \(3, 4\)"),
        (np.ones(3), {}, "shape"),
        (np.ones((0, 0)), {}, "empty"),
        (np.eye(3, dtype=complex), {}, "real numbers"),
        (sparse.eye_array(3), {}, "dense array"),
        (np.ma.masked_equal(np.eye(3), 0), {}, "masked"),
        (np.tri(40), {}, r"symmetric, but corr\[0, 1\] is 0.0 and its mirror image is 1.0"),
        (np.broadcast_to(0.0, (40_000, 40_000)), {}, "at most 32,767"),
        (np.eye(3), {"margin": np.nan}, "margin"),
        (np.eye(3), {"margin": -0.1}, "margin"),
        (np.eye(3), {"n_threads": 0}, "n_threads"),
        (np.eye(3), {"device": "gpu"}, "'cpu' or 'cuda'"),
    ],
)
def test_bad_input(corr, options, message):
    with pytest.raises(ValueError, match=message):
        kernels.csi(corr, **options)

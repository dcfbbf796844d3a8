"""The GPU's peers for csi and factorize, run on the CPU."""

import numpy as np
import pytest

from regnet_fast import kernels
from regnet_fast.bench.baselines.csi import csi_torch
from regnet_fast.bench.baselines.factorize import factorize_torch
from regnet_fast.bench.cases.csi import correlations
from regnet_fast.bench.cases.factorize import planted_effects, random_start

pytest.importorskip("torch")


def test_csi():
    stack = np.stack([correlations(33, rng) for rng in range(2)])
    np.testing.assert_array_equal(csi_torch(stack, device="cpu"), kernels.csi(stack))


def test_factorize():
    effects, starts = planted_effects(4, 31, 3), [random_start(4, 31, 3, rng) for rng in range(2)]
    fits = kernels.factorize_many(effects, starts, max_iter=9, tol=0)
    for fit, (x, a, loss) in zip(fits, factorize_torch(effects, starts, 9, device="cpu"), strict=True):
        np.testing.assert_allclose(fit.x, x, atol=1e-5)
        np.testing.assert_allclose(fit.a, a, atol=1e-5)
        assert fit.loss == pytest.approx(loss, rel=1e-5)

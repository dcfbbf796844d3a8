from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse

from regnet_fast import kernels
from regnet_fast.bench.cases.csi import correlations
from regnet_fast.bench.cases.factorize import planted_effects, random_start

STATUS = kernels.info()["cuda"]
needs_cuda = pytest.mark.skipif(STATUS != "available", reason=f"CUDA: {STATUS}")


def small_csi(**options):
    return kernels.csi(np.stack([correlations(21, rng) for rng in range(3)]), **options)


def small_factorize(**options):
    starts = [random_start(3, 37, 9, rng) for rng in range(8)]
    fits = kernels.factorize_many(planted_effects(3, 37, 4), starts, max_iter=2, **options)
    return np.stack([fit.x for fit in fits])


def small_fused_lasso(**options):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 90, 35)), random.normal(size=(2, 90, 5))
    moments = x.mT @ x / 90, x.mT @ y / 90, np.square(y).sum(axis=(0, 1)) / 90
    return kernels.fused_lasso(*moments, lambda1=0.1, lambda2=0.1, tol=1e-10, **options).weights


def small_random_walk(**options):
    weights = np.random.default_rng(0).random((45, 45)) ** 9
    transition = sparse.csr_array(np.where(weights > 0.05, weights / weights.sum(axis=0), 0))
    return kernels.random_walk(transition, np.eye(45)[:, :7], **options).scores


each_kernel = pytest.mark.parametrize(
    "run", [small_csi, small_factorize, small_fused_lasso, small_random_walk]
)


@needs_cuda
@each_kernel
def test_small_case_agrees_with_the_cpu(run):
    np.testing.assert_allclose(run(device="cuda"), run(device="cpu"), atol=1e-5)


@needs_cuda
@each_kernel
def test_cuda_repeats_exactly_from_any_thread(run):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: run(device="cuda"), range(2))
    np.testing.assert_array_equal(first, second)


@needs_cuda
@pytest.mark.parametrize(("run", "megabytes"), [(small_csi, "0.02"), (small_factorize, "0.13")])
def test_cuda_splits_work_that_does_not_fit(run, megabytes, monkeypatch):
    whole = run(device="cuda")
    monkeypatch.setenv("REGNET_FAST_CUDA_MB", megabytes)
    np.testing.assert_array_equal(run(device="cuda"), whole)


@needs_cuda
@each_kernel
@pytest.mark.parametrize(("cap", "message"), [("0.001", "out of memory"), ("plenty", "positive number")])
def test_cuda_names_a_lack_of_memory(run, cap, message, monkeypatch):
    monkeypatch.setenv("REGNET_FAST_CUDA_MB", cap)
    with pytest.raises(RuntimeError, match=message):
        run(device="cuda")


@each_kernel
def test_unavailable_cuda_raises_with_the_cause(run, monkeypatch):
    if kernels.info()["cuda_device"] == "emulated on the CPU":
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    status = kernels.info()["cuda"]
    if status == "available":
        pytest.skip("this machine has a card")
    assert status.startswith(("not built", "no driver", "no device", "unusable"))
    with pytest.raises(RuntimeError) as error:
        run(device="cuda")
    assert status in str(error.value)
    assert np.isfinite(run()).all()


def test_instruction_set_is_the_widest_unless_chosen():
    widest = kernels.info()["instruction_sets"][-1]
    with kernels.use_instruction_set("baseline"):
        assert kernels.info()["instruction_set"] == "baseline"
    assert kernels.info()["instruction_set"] == widest
    with pytest.raises(ValueError, match=widest), kernels.use_instruction_set("avx1024"):
        pass

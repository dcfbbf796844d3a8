"""One suite for every backend: each instruction set, and CUDA on a card or through the shim."""

import pytest

from regnet_fast import kernels


@pytest.fixture(params=[*kernels.info()["instruction_sets"], "cuda"])
def device(request):
    """The ``device`` argument, with the test run once on each backend. Select with ``-k cuda``."""
    if request.param != "cuda":
        with kernels.use_instruction_set(request.param):
            yield "cpu"
    elif (status := kernels.info()["cuda"]) != "available":
        pytest.skip(f"CUDA: {status}")
    else:
        yield "cuda"

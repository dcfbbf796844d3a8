import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which the repository does not hold."""
    folder = Path(os.environ.get("REGNET_FAST_DATA", "")).resolve()
    if not (folder / "paired").is_dir():
        pytest.skip("REGNET_FAST_DATA does not name the folder of real data")
    return folder


@pytest.fixture(scope="session")
def golden():
    """Generated inputs with the outputs of the original programs."""
    return Path(__file__).parent / "golden"

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse

import regnet_fast as rf


def barcodes(n, rng):
    return ["".join(letters) + "-1" for letters in rng.choice(list("ACGT"), (n, 16))]


@pytest.fixture
def rna():
    rng = np.random.default_rng(0)
    obs = pd.DataFrame({"kind": rng.choice(["NK/T", "B", "γδ T"], 90)}, index=barcodes(90, rng))
    var = pd.DataFrame(index=[f"Gene{i}" for i in range(37)])
    return AnnData(sparse.csr_matrix(rng.poisson(0.6, (90, 37)).astype(np.float32)), obs=obs, var=var)


@pytest.fixture
def atac(rna):
    rng = np.random.default_rng(1)
    var = pd.DataFrame(index=[f"chr1:{i}000-{i}500" for i in range(1, 51)])
    return AnnData(sparse.csr_matrix(rng.poisson(0.3, (90, 50))), obs=rna.obs[[]], var=var)


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(rf.settings, "block_mb", 0.002)

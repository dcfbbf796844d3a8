import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse

import regnet_fast as rf

N_TFS, N_REWIRED = 16, 3


def rewired_counts(seed=0, n_cells=900, n_targets=110, states=("early", "late"), n_rewired=N_REWIRED):
    """Counts in which the first TFs have other targets in the last state."""
    rng = np.random.default_rng(seed)
    codes = np.arange(n_cells) % len(states)
    programmes = rng.normal(size=(n_cells, 4))[:, np.arange(N_TFS) % 4]
    level = np.exp(0.4 * rng.normal(size=(n_cells, N_TFS)) + 0.5 * programmes)
    before = np.zeros((N_TFS, n_targets))
    for target in range(n_targets):
        before[rng.choice(N_TFS, 2, replace=False), target] = rng.uniform(0.5, 1.5, 2)
    after = before.copy()
    after[:n_rewired] = rng.permuted(before[:n_rewired], axis=1)
    means = np.where(codes[:, None] == len(states) - 1, level @ after, level @ before) + 0.3
    counts = rng.poisson(np.c_[5 * level, 2 * means * rng.lognormal(0, 0.5, n_targets)])
    genes = [f"TF{i}" for i in range(N_TFS)] + [f"G{j}" for j in range(n_targets)]
    obs = pd.DataFrame(
        {
            "state": pd.Categorical.from_codes(codes, states),
            "batch": np.where(rng.random(n_cells) < 0.5, "a", "b"),
        },
        [f"cell{i}" for i in range(n_cells)],
    )
    return AnnData(sparse.csr_matrix(counts.astype(np.float32)), obs=obs, var=pd.DataFrame(index=genes))


@pytest.fixture(scope="session")
def make_counts():
    return rewired_counts


@pytest.fixture(scope="session")
def counts():
    return rewired_counts()


@pytest.fixture(scope="session")
def tfs():
    return [f"TF{i}" for i in range(N_TFS)]


@pytest.fixture(scope="session")
def prepared(counts, tfs):
    return rf.simic.prepare(counts, groupby="state", tfs=tfs)


@pytest.fixture(scope="session")
def result(prepared):
    return rf.simic.fit(prepared, n_resamples=4)

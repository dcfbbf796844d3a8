"""The labels of simulated cells, and the MuData that holds their counts."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from .circuit import Circuit, numbered

if TYPE_CHECKING:
    from mudata import MuData


def draw_groups(count: int, n_groups: int, rng: np.random.Generator) -> np.ndarray:
    """Shuffled group codes. No group is empty, and the largest is up to three times the smallest."""
    shares = rng.uniform(1, 3, n_groups)
    sizes = 1 + rng.multinomial(count - n_groups, shares / shares.sum())
    return rng.permutation(np.repeat(np.arange(n_groups), sizes))


def label_cells(groups: np.ndarray, states: np.ndarray, n_groups: int, n_states: int) -> pd.DataFrame:
    """The ``obs`` table of cells with these codes."""
    columns = {
        "cell_type": pd.Categorical.from_codes(groups, numbered("Type", n_groups)),
        "state": pd.Categorical.from_codes(states, numbered("S", n_states), ordered=True),
    }
    return pd.DataFrame(columns, index=numbered("cell", len(groups)))


@contextmanager
def quiet_mudata() -> Iterator[None]:
    """Hide mudata 0.3's notice, at every update, that 0.4 has other defaults."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=FutureWarning, module="mudata")
        yield


def as_mudata(rna: sparse.csr_array, atac: sparse.csr_array, obs: pd.DataFrame, circuit: Circuit) -> MuData:
    """Wrap counts, with the labels in each modality and at the top."""
    import mudata
    from anndata import AnnData

    genes = pd.DataFrame({"is_tf": circuit.genes.isin(circuit.tfs)}, index=circuit.genes)
    modalities = {
        "rna": AnnData(sparse.csr_matrix(rna), obs=obs.copy(), var=genes),
        "atac": AnnData(sparse.csr_matrix(atac), obs=obs.copy(), var=pd.DataFrame(index=circuit.peaks)),
    }
    with quiet_mudata():
        data = mudata.MuData(modalities)
    data.obs, data.var = obs.copy(), data.var[[]]
    return data

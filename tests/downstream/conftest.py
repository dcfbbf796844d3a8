import pytest

import regnet_fast as rf


@pytest.fixture(scope="package")
def sim():
    return rf.datasets.simulate(
        n_cells=1500, n_groups=4, n_tfs=24, n_genes=200, n_peaks=1000, depth=3, rng=11
    )


@pytest.fixture(scope="package")
def result(sim):
    priors = {
        "tss": sim.tss,
        "binding": sim.binding,
        "contacts": sim.contacts,
        "interactions": sim.interactions,
    }
    return rf.smogt.fit(sim.data, groupby="cell_type", max_steps=60, **priors)


@pytest.fixture(scope="package")
def model(result):
    return rf.smogt.biostream(result, n_threads=1)

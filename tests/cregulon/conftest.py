import pytest

import regnet_fast as rf


@pytest.fixture(scope="package")
def simulation():
    return rf.datasets.simulate(n_cells=1200, rng=21)


@pytest.fixture(scope="package")
def fit(simulation):
    """``rf.cregulon.fit`` on the simulation, with any argument replaced."""

    def run(data=simulation.data, **options):
        defaults = {
            "groupby": "cell_type",
            "tss": simulation.tss,
            "binding": simulation.binding,
            "n_threads": 1,
        }
        return rf.cregulon.fit(data, **defaults | options)

    return run


@pytest.fixture(scope="package")
def result(fit):
    return fit()


@pytest.fixture(scope="package")
def planted():
    return rf.datasets.planted_networks(n_modules=4, n_groups=5, n_tfs=40, n_genes=400, rng=21)


@pytest.fixture(scope="package")
def planted_result(planted):
    return rf.cregulon.fit_networks(planted.networks, expression=planted.expression, n_threads=1)

from types import SimpleNamespace

import pytest

import regnet_fast as rf
from regnet_fast.cli import main

HOSTILE = ["NK/T", "../x", "<b>", "=1+1", "γδ T", "$\\x$"]


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A small simulation on disk, whose labels would do harm if they were not kept as text."""
    folder = tmp_path_factory.mktemp("input")
    simulation = rf.datasets.simulate(
        n_cells=600, n_tfs=24, n_genes=150, n_peaks=500, n_modules=3, depth=2, rng=5
    )
    for obs in (simulation.data.obs, *(part.obs for part in simulation.data.mod.values())):
        obs["cell_type"] = obs["cell_type"].cat.rename_categories(HOSTILE)
    simulation.data.write_h5mu(folder / "data.h5mu")
    (folder / "tfs.txt").write_text("\n".join(simulation.tfs))
    simulation.tss.to_csv(folder / "tss.csv", index=False)
    simulation.binding.to_csv(folder / "binding.csv", index=False)
    options = {"tfs": folder / "tfs.txt", "tss": folder / "tss.csv", "binding": folder / "binding.csv"}
    flags = [text for name, path in options.items() for text in (f"--{name}", str(path))]
    return SimpleNamespace(
        path=folder / "data.h5mu",
        data=simulation.data,
        labels=HOSTILE,
        options={"groupby": "cell_type", **options},
        command=["run", str(folder / "data.h5mu"), "--groupby", "cell_type", "--threads", "1", *flags],
    )


@pytest.fixture(scope="session")
def finished(files, tmp_path_factory):
    """The folder of one uninterrupted run."""
    out = tmp_path_factory.mktemp("run") / "out"
    assert main([*files.command, "--out", str(out)]) == 0
    return out


@pytest.fixture(scope="session")
def result(files, finished):
    return rf.run(files.path, out=finished, **files.options)


@pytest.fixture(scope="session")
def tables():
    def read(folder):
        return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("[a-z]*/*.tsv")}

    return read

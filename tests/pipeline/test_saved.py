"""Results saved in every format version keep opening, whole.

``python tests/pipeline/test_saved.py`` writes the samples of a new version. Never rewrite older ones.
"""

import dataclasses
import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regnet_fast as rf
from regnet_fast.io.archive import FORMAT_VERSION
from regnet_fast.runtime import Workers

SAMPLES = Path(__file__).parent / "saved"


def summarize(value):
    """Each field's shape, with the sum of its numbers or the length of its text."""
    if dataclasses.is_dataclass(value):
        return {field.name: summarize(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, pd.DataFrame):
        return [
            summarize(part)
            for part in (
                value.index,
                value.columns,
                value.select_dtypes("number").to_numpy(float),
                value.select_dtypes(exclude="number").to_numpy(object),
            )
        ]
    if sparse.issparse(value):
        return summarize(value.toarray())
    if hasattr(value, "shape") and value.shape:
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            return f"{array.shape}: {np.nansum(array, dtype=float):.8g}"
        return f"{array.shape}: {sum(len(str(item)) for item in array.ravel() if not pd.isna(item))} letters"
    return json.loads(json.dumps(value, default=lambda item: item.tolist()))


@pytest.mark.parametrize(
    "path", sorted(SAMPLES.glob("*/*.regnet")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_sample_opens_whole(path, tmp_path):
    result = rf.load(path)
    assert summarize(result) == json.loads((path.parent / "contents.json").read_text())[path.stem]
    result.write_tables(tmp_path)
    assert len(list(tmp_path.glob("*.tsv"))) == len({*result.tables(), "left_out"})


def test_every_kind_of_result_has_a_current_sample():
    packages = (rf.cregulon, rf.pipeline, rf.pp, rf.simic, rf.smogt, rf.walk)
    public = [getattr(package, name) for package in packages for name in dir(package)]
    kinds = {kind.__name__ for kind in public if isinstance(kind, type) and issubclass(kind, rf.io.Result)}
    inside_a_run = {"SimicResult", "CRegulonResult", "Drivers", "SmogtResult"}
    assert kinds - inside_a_run == {path.stem for path in (SAMPLES / f"v{FORMAT_VERSION}").glob("*.regnet")}


def make_results():
    sim = rf.datasets.simulate(
        n_cells=200, n_groups=3, n_states=2, n_tfs=12, n_genes=40, n_peaks=120, n_modules=2, depth=3
    )
    options = {"groupby": "cell_type", "tfs": sim.tfs, "tss": sim.tss, "binding": sim.binding}
    with tempfile.TemporaryDirectory() as folder:
        run = rf.run(sim.data, out=folder, min_r2=0.2, **options)
    model, network = rf.smogt.biostream(run.smogt), rf.smogt.as_multilayer(run.smogt)
    return [
        run,
        model,
        rf.smogt.perturb(model, {sim.tfs[0]: 0}),
        rf.smogt.comodules(run.smogt),
        rf.smogt.build_graph(sim.data, **options),
        rf.smogt.target_genes(run.smogt),
        rf.walk.rank(network, [run.smogt.names("TG")[0]]),
        rf.cregulon.annot(sim.data["rna"], run.cregulon),
        rf.pp.metacells(rf.io.open_dataset(sim.data, atac=True), workers=Workers(1)),
    ]


def write_samples(folder):
    results = {type(result).__name__: result for result in make_results()}
    folder.mkdir(parents=True)
    for name, result in results.items():
        result.save(folder / name)
        with (
            zipfile.ZipFile(folder / name) as saved,
            zipfile.ZipFile(folder / f"{name}.regnet", "w", zipfile.ZIP_DEFLATED) as small,
        ):
            for member in saved.namelist():
                small.writestr(member, saved.read(member))
        (folder / name).unlink()
    (folder / "contents.json").write_text(json.dumps({name: summarize(r) for name, r in results.items()}))


if __name__ == "__main__":
    write_samples(SAMPLES / f"v{FORMAT_VERSION}")

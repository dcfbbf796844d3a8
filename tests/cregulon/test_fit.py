from dataclasses import fields

import mudata
import numpy as np
import pandas as pd
import pytest

import regnet_fast as rf


def assert_same(first, second):
    for field in fields(first):
        ours, theirs = getattr(first, field.name), getattr(second, field.name)
        if isinstance(ours, pd.DataFrame):
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    np.testing.assert_array_equal(first.target_scores, second.target_scores)


def cosine(simulation, result):
    return rf.metrics.match_modules(simulation.truth.membership, result.membership)["cosine"].mean()


def test_modules_from_counts_and_a_genome(simulation, fit, tmp_path):
    fasta, motifs = simulation.write_genome(tmp_path)
    result = fit(binding=rf.genome.scan_motifs(simulation.data["atac"].var_names, fasta, motifs=motifs))
    assert result.params["binding"] == "motifs"
    assert result.n_modules in (4, 5)  # the TFs that are active everywhere share targets too
    assert cosine(simulation, result) > 0.9


def test_groups_get_their_main_module_and_true_edges(simulation, result):
    truth = simulation.truth
    matches = rf.metrics.match_modules(truth.membership, result.membership)["match"]
    assert result.association.idxmax(axis=1).tolist() == matches[truth.association.idxmax(axis=1)].tolist()
    true_edges = pd.MultiIndex.from_frame(truth.weights[["source", "target"]]).unique()
    found = pd.MultiIndex.from_frame(result.subnetworks[["source", "target"]]).unique()
    assert found.isin(true_edges).mean() > 5 * len(true_edges) / (len(truth.membership) * len(result.genes))


def test_correlation_binding_is_recorded(simulation, fit):
    result = fit(binding="correlation", tfs=simulation.tfs)
    assert result.params["binding"] == "correlation"
    assert cosine(simulation, result) > 0.8


def test_unpaired_cells_need_only_labels(simulation, fit):
    data = {"rna": simulation.data["rna"][:700], "atac": simulation.data["atac"][700:]}
    assert cosine(simulation, fit(data, n_resamples=1)) > 0.9
    with pytest.raises(ValueError, match="needs paired cells"):
        fit(data, binding="correlation", tfs=simulation.tfs)


def test_streamed_from_disk_on_threads(simulation, fit, result, tmp_path, monkeypatch):
    simulation.data.write(tmp_path / "data.h5mu")
    monkeypatch.setattr(rf.settings, "block_mb", 0.3)
    assert_same(fit(tmp_path / "data.h5mu", n_threads=3), result)


def test_a_dask_cluster_gives_the_same_result(fit):
    distributed = pytest.importorskip("distributed")
    options = {"n_modules": 6, "n_resamples": 1, "n_starts": 20}
    with distributed.Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        assert_same(fit(client=client, **options), fit(**options))


def test_true_modules_are_stable_and_surplus_ones_less_so(simulation, fit):
    result, surplus = fit(n_resamples=4), fit(n_resamples=4, n_modules=12)
    assert result.stability["worst"].min() > 0.95
    assert surplus.stability["worst"].min() < 0.9
    in_one_module = simulation.truth.membership.max(axis=1) == 1
    assert result.tf_stability["stability"][in_one_module].min() == 1
    assert surplus.tf_stability["stability"].mean() < result.tf_stability["stability"].mean()


def test_odd_labels_are_saved_annotated_and_written(simulation, fit, tmp_path):
    names = ["NK/T", "../x", "<b>", "=1+1", "$x$", "γδ T"]
    parts = {name: part.copy() for name, part in simulation.data.mod.items()}
    for part in parts.values():
        part.obs["label"] = part.obs["cell_type"].cat.rename_categories(names)
    data = mudata.MuData(parts)
    result = fit(data, groupby="label")
    assert result.association.index.tolist() == names
    result.save(tmp_path / "saved")
    assert_same(rf.load(tmp_path / "saved"), result)
    result.annotate(data)
    data.write(tmp_path / "annotated.h5mu")
    np.testing.assert_array_equal(data.obsm["cregulon_modules"], result.cells)
    rf.cregulon.write_results_folder(result, tmp_path / "Results")
    written = list((tmp_path / "Results" / "Annotation").iterdir())
    assert len(written) == len(result.subnetworks[["group", "module"]].drop_duplicates())
    assert {path.name for path in tmp_path.iterdir()} == {"saved", "annotated.h5mu", "Results"}


def test_errors_name_their_cause(simulation, fit):
    data, tss = simulation.data, simulation.tss
    for options, message in [
        ({"data": data[data.obs["cell_type"] == "Type2"]}, "only one group, 'Type2'"),
        ({"data": data["rna"]}, "ATAC data is needed"),
        ({"binding": None}, "correlation"),
        ({"tss": None}, "needs tss"),
        ({"tss": tss.assign(tss=tss["tss"] + 10**8)}, "genome builds"),
        ({"tfs": ["nothing"]}, "None of the TFs"),
        ({"target_p": 2}, "target_p"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit(**options)


def test_motifs_of_other_tfs_are_refused(simulation, fit, tmp_path):
    fasta, _ = simulation.write_genome(tmp_path)
    binding = rf.genome.scan_motifs(simulation.data["atac"].var_names, fasta, tfs=["GATA1", "SOX2"])
    with pytest.raises(ValueError, match="none of the TFs of the motifs"):
        fit(binding=binding)

"""Names, labels and pairs, as users bring them."""

import numpy as np
import pandas as pd
import pytest

from regnet_fast.io import find_names, gather, open_dataset


def dropped(dataset):
    return {(row.what, row.reason): row.count for row in dataset.left_out.frame().itertuples()}


@pytest.mark.parametrize(
    ("in_rna", "in_atac"),
    [
        ("{b}-1", "{b}-1"),
        ("s{s}_{b}-1", "{b}-1_s{s}"),
        ("s{s}#{b}-1", "{b}-s{s}"),
        ("{b}-1", "s{s}_{b}"),
        ("{b}-1", "{b}.1"),
    ],
)
def test_cells_are_paired_by_name(rna, atac, in_rna, in_atac):
    expected = atac.X.toarray()
    parts = [{"b": name[:16], "s": i % 2} for i, name in enumerate(rna.obs_names)]
    rna.obs_names, atac.obs_names = [in_rna.format(**p) for p in parts], [in_atac.format(**p) for p in parts]
    order = np.random.default_rng(0).permutation(85)
    dataset = open_dataset({"rna": rna, "atac": atac[order]}, groupby="kind", atac=True)
    assert dataset.paired
    np.testing.assert_array_equal(dataset.atac.to_csr().toarray(), expected[:85])
    assert dropped(dataset) == {("RNA cells", "no ATAC cell of that name"): 5}


def test_one_barcode_in_two_samples_is_two_cells(rna, atac):
    rna.obs_names, atac.obs_names = "liver_" + rna.obs_names, "lung_" + atac.obs_names
    with pytest.raises(ValueError, match=r"RNA has liver_.*ATAC has lung_"):
        open_dataset({"rna": rna, "atac": atac}, groupby="kind", atac=True)


def test_unpaired_data_shares_only_labels(rna, atac):
    atac.obs["kind"] = ["B", "NK/T", "other"] * 30
    rna.obs_names = atac.obs_names = [str(i) for i in range(90)]
    dataset = open_dataset({"rna": rna, "atac": atac}, groupby="kind", atac=True)
    assert not dataset.paired
    assert list(dataset.rna.labels.categories) == list(dataset.atac.labels.categories) == ["B", "NK/T"]
    assert dataset.atac.shape[0] == 60
    with pytest.raises(ValueError, match="SMOGT needs paired data"):
        dataset.require_pairs("SMOGT")


def test_missing_labels_and_small_groups_are_counted(rna, caplog):
    rna.obs["kind"] = [None] * 4 + ["rare"] * 3 + list(rna.obs["kind"][7:])
    dataset = open_dataset(rna, groupby="kind")
    assert dataset.rna.shape[0] == 83
    assert sorted(dropped(dataset).values()) == [1, 3, 4]
    again = open_dataset(dataset, groupby="kind")
    assert dropped(again) == dropped(dataset)
    assert caplog.text.count("Left out") == 3


def test_numbers_and_orders_of_labels_are_kept(rna):
    rna.obs["hour"] = [12, 6, 24] * 30
    rna.obs["stage"] = pd.Categorical(["late", "early"] * 45, ["late", "early"], ordered=True)
    assert list(open_dataset(rna, groupby="hour").rna.labels.categories) == [6, 12, 24]
    labels = open_dataset(rna, groupby="stage").rna.labels
    assert labels.ordered
    assert list(labels.categories) == ["late", "early"]


def test_cap_keeps_pairs_and_repeats(rna, atac):
    first, second = (
        open_dataset({"rna": rna, "atac": atac}, groupby="kind", atac=True, max_cells_per_group=12)
        for _ in range(2)
    )
    assert first.rna.labels.value_counts().tolist() == [12, 12, 12]
    assert first.rna.cells.equals(second.rna.cells)
    np.testing.assert_array_equal(first.atac.to_csr().toarray(), atac[first.rna.cells].X.toarray())


def test_transposed_matrices_are_named(rna):
    with pytest.raises(ValueError, match="transposed"):
        open_dataset(rna.T)
    rna.obs_names = [f"cell{i}" for i in range(90)]
    with pytest.raises(ValueError, match="transposed"):
        open_dataset(rna.T).rna.locate(["Gene1"], "TFs")
    with pytest.raises(ValueError, match="transposed"):
        open_dataset(rna.T, groupby="kind")


def test_ids_symbols_case_and_repeats(rna):
    rna.var["gene_symbols"] = ["Gene0", "Gene0", *rna.var_names[2:]]
    rna.var_names = [f"ENSMUSG{i:011d}.2" for i in range(37)]
    modality = open_dataset(rna).rna
    assert list(modality.features[:3]) == ["Gene0", "Gene0-1", "Gene2"]
    assert modality.locate(["GENE0", "ENSMUSG00000000005", "absent"], "TFs").tolist() == [0, 5, -1]
    with pytest.raises(ValueError, match=r"none of the TFs \(dl, twi\).*Gene0"):
        modality.locate(["dl", "twi"], "TFs")


def test_case_is_ignored_only_where_it_is_unambiguous():
    assert find_names(["Dl", "dl", "DL", "TWI"], ["dl", "Dl", "twi"]).tolist() == [1, 0, -1, 2]


def test_samples_that_share_barcodes_stay_apart(rna, tmp_path):
    rna.write_h5ad(tmp_path / "liver.h5ad")
    rna[:, 2:].copy().write_h5ad(tmp_path / "lung.h5ad")
    files = [tmp_path / "liver.h5ad", tmp_path / "lung.h5ad"]
    dataset = open_dataset(files, groupby="file")
    assert dataset.rna.shape == (180, 35)
    assert dropped(dataset) == {("genes", "not in every input"): 2}

    names = [f"{cell}_{organ}" for organ in ("lung", "liver") for cell in rna.obs_names]
    pd.DataFrame({"type": ["a"] * 90 + ["b"] * 90}, index=names).to_csv(tmp_path / "labels.csv")
    labelled = open_dataset(gather(files, labels=tmp_path / "labels.csv"), groupby="type")
    assert list(labelled.rna.labels) == ["b"] * 90 + ["a"] * 90


def test_errors_name_what_is_there(rna, atac):
    with pytest.raises(ValueError, match=r"no column 'type'.*kind"):
        open_dataset(rna, groupby="type")
    with pytest.raises(ValueError, match="ATAC data is needed"):
        open_dataset(rna, atac=True)
    with pytest.raises(ValueError, match="only peaks"):
        open_dataset(atac)
    with pytest.raises(ValueError, match="no layer 'umi'"):
        open_dataset(rna, layer="umi")

import numpy as np
import pandas as pd
import pytest

from regnet_fast.genome import correlation, resolve_binding
from regnet_fast.io import LeftOut

PEAKS = ["chr1:100-200", "chr1:300-400", "chr2:100-200"]
TABLE = pd.DataFrame(
    [
        ("Sox2", "1_100_200", 0.5),
        ("SOX2", "1_100_200", 2.5),
        ("Myc", "2_100_200", 1.5),
        ("Jun", "3_1_2", 1.0),
    ],
    columns=["tf", "peak", "score"],
)


def sites(binding):
    return binding.to_frame().to_numpy().tolist()


def test_a_table_keeps_the_largest_score_and_counts_what_it_drops():
    left_out = LeftOut()
    binding = resolve_binding(TABLE, peaks=PEAKS, left_out=left_out)
    assert (binding.kind, sites(binding)) == ("table", [["Sox2", PEAKS[0], 2.5], ["Myc", PEAKS[2], 1.5]])
    assert left_out.frame()[["what", "count"]].to_numpy().tolist() == [["binding sites", 1], ["TFs", 1]]


def test_a_table_from_a_spreadsheet_gives_the_same(tmp_path):
    path = tmp_path / "binding.csv"
    text = "Sites\r\n\r\n" + TABLE.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False)
    path.write_bytes(text.encode("utf-8-sig"))
    assert sites(resolve_binding(path, peaks=PEAKS)) == sites(resolve_binding(TABLE, peaks=PEAKS))


def test_the_tf_list_sets_order_and_spelling():
    assert list(resolve_binding(TABLE, peaks=PEAKS, tfs=["MYC", "Pax6", "sox2"]).tfs) == ["MYC", "sox2"]


def test_a_binding_is_aligned_with_other_peaks():
    binding = resolve_binding(TABLE, peaks=PEAKS)
    assert resolve_binding(binding, peaks=PEAKS) is binding
    assert sites(resolve_binding(binding, peaks=["5-1-2", "2-100-200"])) == [["Myc", "2-100-200", 1.5]]


def test_intervals_come_as_a_table_a_bed_file_or_a_file_for_each_tf(tmp_path):
    (tmp_path / "all.bed").write_text(
        "track name=x\n1\t150\t301\tA:K562\t0\t.\n2\t0\t100\tB:H1\t0\t.\n2\t0\t101\tB\t0\t.\n"
    )
    (tmp_path / "a.bed").write_text("chr1 150 301\n")
    (tmp_path / "b.narrowPeak").write_text("chr2\t0\t101\tpeak_1\t870\t.\t5.2\n")
    table = pd.DataFrame({"TF": ["A", "B"], "chr": [1, 2], "start": [150, 0], "end": [301, 101]})
    for source in (table, tmp_path / "all.bed", {"A": tmp_path / "a.bed", "B": tmp_path / "b.narrowPeak"}):
        binding = resolve_binding(source, peaks=PEAKS)
        assert binding.kind == "intervals"
        assert sites(binding) == [["A", PEAKS[0], 1], ["A", PEAKS[1], 1], ["B", PEAKS[2], 1]]


@pytest.mark.parametrize(
    ("binding", "options", "message"),
    [
        (None, {}, r"tf, peak.*ChIP-seq.*scan_motifs.*correlation"),
        (TABLE.assign(score=-1), {}, "negative"),
        (TABLE.assign(score=np.nan), {}, "missing"),
        (TABLE.assign(score=0), {}, "score above 0"),
        (TABLE.assign(peak="chr1:101-200"), {}, "none of the data's peaks.*chr1:101-200.*chr1:100-200"),
        (TABLE[["tf"]], {}, "tf and peak, or"),
        (TABLE.assign(peak=None), {}, "4 rows.*no peak"),
        (TABLE, {"tfs": ["Pax6"]}, "None of the TFs.*Pax6.*Sox2"),
        (pd.DataFrame({"tf": ["A"], "chrom": "1", "start": 9, "end": 5}), {}, "not intervals"),
        (pd.DataFrame({"tf": ["A"], "chrom": "1", "start": 5, "end": 9}), {}, "genome build"),
        (pd.DataFrame({"name": ["."], "chrom": "1", "start": 5, "end": 900}), {}, "must be TFs"),
    ],
)
def test_unusable_binding_names_the_cause(binding, options, message):
    with pytest.raises(ValueError, match=message):
        resolve_binding(binding, peaks=PEAKS, **options)


def test_a_misspelled_choice_lists_the_choices():
    with pytest.raises(FileNotFoundError, match='"correlation"'):
        resolve_binding("corelation", peaks=PEAKS)


@pytest.mark.parametrize("cap", [15, 1000])
def test_correlation_keeps_each_tfs_best_peaks_across_blocks(monkeypatch, cap):
    monkeypatch.setattr(correlation, "PEAKS_A_TF", cap)
    monkeypatch.setattr(correlation, "_VALUES_A_BLOCK", 1500)
    rng = np.random.default_rng(0)
    expression, accessibility = rng.random((25, 4)), rng.random((25, 500))
    expected = np.maximum(np.corrcoef(expression.T, accessibility.T)[:3, 4:] - 0.2, 0)
    expected[:, 7] = 0
    expected[(-expected).argsort(axis=1).argsort(axis=1) >= cap] = 0
    expression[:, 3] = accessibility[:, 7] = 0.1
    options = {"peaks": map(str, range(500)), "profiles": lambda: (list("ABCD"), expression, accessibility)}
    binding = resolve_binding("correlation", **options, n_threads=2)
    assert (binding.kind, list(binding.tfs)) == ("correlation", list("ABC"))
    np.testing.assert_allclose(binding.scores.toarray(), expected, atol=1e-5)

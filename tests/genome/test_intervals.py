import numpy as np
import pandas as pd
import pytest

from regnet_fast import genome
from regnet_fast.io import LeftOut


def random_intervals(rng, count, longest):
    start = rng.integers(0, 300, count)
    end = start + rng.integers(1, longest, count)
    return pd.DataFrame({"chrom": rng.choice(["chr1", "chr2", "chrX"], count), "start": start, "end": end})


@pytest.mark.parametrize("contig", ["chr1", "1", "Chr1L", "chrUn_KI270742v1", "scaffold_12-3", "HLA-A*01:01"])
@pytest.mark.parametrize("form", ["{}:5-20", "{}-5-20", "{}_5_20"])
def test_peak_names_are_parsed_from_the_right(contig, form):
    assert genome.parse_peaks([form.format(contig)]).iloc[0].tolist() == [contig, 5, 20]


@pytest.mark.parametrize(
    "name", ["Sox10", "chr1:20-5", "chr1:5", "1-2", ":1-2", "chr1:-2", "é:1:2", "chr1:1-" + "9" * 30]
)
def test_a_name_that_is_no_interval_is_shown(name):
    with pytest.raises(ValueError, match=f"1 of 2 peak names are not intervals, such as {name}"):
        genome.parse_peaks(["chr1:1-2", name])


def test_contigs_match_only_where_unambiguous():
    known = ["1", "MT", "KI270742.1", "chr2", "2", "Chr1L"]
    names = ["chr1", "chrM", "chrUn_KI270742v1", "chr2", "2", "Chr2", "chr1l", "chr9"]
    assert genome.match_contigs(names, known).tolist() == [0, 1, 2, 3, 4, -1, 5, -1]


def test_peaks_are_located_in_any_spelling():
    peaks = pd.Index(["chr1:1-5", "odd", "chr2:1-5"])
    names = ["2_1_5", "odd", "other", "chr1-1-5", "chr1:1-6", "chr3:1-5"]
    assert genome.locate_peaks(names, peaks).tolist() == [2, 1, -1, 0, -1, -1]


@pytest.mark.parametrize("seed", range(5))
def test_overlaps_agree_with_testing_every_pair(seed):
    rng = np.random.default_rng(seed)
    peaks, others = random_intervals(rng, 60, 20), random_intervals(rng, 80, 100)
    expected = [
        [i, j]
        for i, a in enumerate(peaks.itertuples())
        for j, b in enumerate(others.itertuples())
        if a.chrom == b.chrom and a.start < b.end and b.start < a.end
    ]
    names = [f"{p.chrom[3:]}:{p.start}-{p.end}" for p in peaks.itertuples()]
    assert genome.overlap_peaks(names, others).to_numpy().tolist() == expected


PEAKS = ["chr1:100-200", "chr1:300-400", "chr1:5000-5100", "chr2:100-200"]
LOOPS = [
    "chr1 0 1000 chr1 5000 6000",
    "chr2 0 150 chr1 0 150",
    "chr1 5050 5060 chr1 0 101",
    "chr1 0 10 chr1 0 999",
]


@pytest.mark.parametrize(
    "header", ["", "chrom1 start1 end1 chrom2 start2 end2\n", "#chr1 x1 x2 chr2 y1 y2\n"]
)
def test_contacts_pair_every_peak_of_both_anchors(tmp_path, header):
    path, left_out = tmp_path / "loops.bedpe", LeftOut()
    path.write_text((header + "\n".join(LOOPS)).replace(" ", "\t"))
    assert genome.contact_pairs(path, PEAKS, left_out=left_out).to_numpy().tolist() == [
        [0, 2],
        [0, 3],
        [1, 2],
    ]
    assert left_out.frame()["count"].tolist() == [1]


def test_contacts_may_name_peaks():
    table = pd.DataFrame(
        {"Peak1": ["chr2_100_200", "chr1_100_200"], "Peak2": ["chr1_300_400", "chr1_100_200"]}
    )
    assert genome.contact_pairs(table, PEAKS).to_numpy().tolist() == [[1, 3]]
    with pytest.raises(ValueError, match="None of the 1 contacts joins"):
        genome.contact_pairs(table[1:], PEAKS)

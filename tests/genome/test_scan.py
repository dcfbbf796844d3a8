import struct

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regnet_fast as rf
from regnet_fast import genome
from regnet_fast.io import LeftOut

CHR1 = "CCCC" + "GATTACAG" + "CCCC" + "ctgtaatc" + "CC" + "GATTNCAG" + "N" * 14
PEAKS = ["1:0-26", "1:4-12", "1:5-34", "1:26-60"]


def motif(name, tfs, word):
    return genome.Motif(name, tfs, 0.01 + 0.96 * np.eye(4)[["ACGT".index(base) for base in word]])


MOTIFS = [motif("long", ("A", "B"), "GATTACAG"), motif("short", ("B",), "CCCCG")]


@pytest.fixture
def fasta(tmp_path):
    (tmp_path / "genome.fa").write_text(f">chr1 first\n{CHR1[:30]}\n{CHR1[30:]}\n")
    return tmp_path / "genome.fa"


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    sim = rf.datasets.simulate(n_cells=50, n_tfs=16, n_genes=100, n_peaks=800)
    path, motifs = sim.write_genome(tmp_path_factory.mktemp("genome"))
    return sim, lambda **options: genome.scan_motifs(sim.data, path, motifs=motifs, **options)


def test_scores_follow_the_formula(fasta):
    binding = genome.scan_motifs(PEAKS, fasta, motifs=MOTIFS)
    sums = 1.36 * np.array([[16, 8, 8, 0], [5, 0, 0, 0]])  # ln(4 * 0.97) for each matching base
    by_motif = np.log1p(sums / (sums.mean(axis=1, keepdims=True) + 0.1))
    np.testing.assert_allclose(binding.motifs.sums.toarray(), sums.T, rtol=1e-6)
    np.testing.assert_allclose(binding.scores.toarray(), [by_motif[0], by_motif.max(axis=0)], rtol=1e-6)
    np.testing.assert_allclose(binding.motifs.gc[[1, 3]], [3 / 8, 3 / 7])


def test_two_bit_gives_the_same_as_fasta(fasta, tmp_path):
    codes = np.array([max("TCAG".find(base), 0) for base in CHR1.upper()]).reshape(-1, 4)
    head = struct.pack("<4IB4sI", 0x1A412743, 0, 1, 0, 4, b"chr1", 25)
    record = struct.pack("<8I", len(CHR1), 2, 30, 34, 1, 14, 0, 0)
    (tmp_path / "g.2bit").write_bytes(head + record + bytes((codes @ [64, 16, 4, 1]).tolist()))
    ours, theirs = (genome.scan_motifs(PEAKS, path, motifs=MOTIFS) for path in (tmp_path / "g.2bit", fasta))
    assert ours.to_frame().equals(theirs.to_frame())


def test_tfs_and_their_motifs_can_be_chosen(fasta):
    left_out = LeftOut()
    binding = genome.scan_motifs([*PEAKS, "9:0-5"], fasta, motifs=MOTIFS, tfs=["a", "z"], left_out=left_out)
    assert (list(binding.tfs), list(binding.motifs.names)) == (["a"], ["long"])
    assert left_out.frame()["what"].tolist() == ["TFs", "motifs", "peaks"]
    renamed = genome.scan_motifs(
        PEAKS, fasta, motifs=MOTIFS, motif_tfs=pd.DataFrame({"motif": ["short"], "tf": "Q"})
    )
    assert renamed.to_frame()[["tf", "peak"]].to_numpy().tolist() == [["Q", PEAKS[0]]]


@pytest.mark.parametrize(
    ("peaks", "options", "message"),
    [
        ([*PEAKS, "1:48-90"], {}, "beyond the end.*another genome build"),
        ([*PEAKS, "1:35-40", "1:40-45"], {}, "only N.*another genome build"),
        (["2L:0-10"], {}, "contigs that the genome lacks.*2L.*chr1"),
        (PEAKS, {"tfs": ["Sox2"]}, "None of the TFs is named by the motifs.*Sox2"),
        ("peaks.bed", {}, "not the path"),
        (["1:0-3"], {}, "No motif has a site"),
    ],
)
def test_mismatched_inputs_name_the_cause(fasta, peaks, options, message):
    with pytest.raises(ValueError, match=message):
        genome.scan_motifs(peaks, fasta, motifs=MOTIFS, **options)


@pytest.mark.parametrize("name", ["notes.fa", "notes.fa.gz", "notes.2bit"])
def test_a_file_that_is_no_genome_is_refused(tmp_path, name):
    (tmp_path / name).write_text("gene\tchrom\nSox2\tchr3\n")
    with pytest.raises(ValueError, match=r"FASTA|2bit"):
        genome.scan_motifs(PEAKS, tmp_path / name, motifs=MOTIFS)


def test_planted_sites_are_found(planted):
    sim, scan = planted
    sites = (
        scan()
        .to_frame()
        .merge(sim.binding[["tf", "peak"]], how="outer", indicator=True)["_merge"]
        .value_counts()
    )
    assert sites["both"] > 0.8 * len(sim.binding)
    assert sites["left_only"] < 0.06 * 16 * 800  # 5e-5 at each of 1,000 places


def test_blocks_and_threads_do_not_change_a_scan(planted, monkeypatch):
    whole = planted[1](n_threads=1).to_frame()
    monkeypatch.setattr(rf.settings, "block_mb", 0.2)
    assert planted[1](n_threads=2).to_frame().equals(whole)


def test_enrichment_finds_the_planted_tf(planted):
    sim, scan = planted
    binding = genome.resolve_binding(scan(), peaks=sim.data["atac"].var_names[::-1], tfs=sim.tfs[3:])
    target = binding.peaks.get_indexer(sim.binding.loc[sim.binding["tf"] == "TF07", "peak"])
    table = genome.motif_enrichment(binding, target)
    assert table["score"].idxmax() == "TF07"
    assert table.loc["TF07", "p_value"] < 1e-20


def test_enrichment_is_not_fooled_by_gc_content():
    rng = np.random.default_rng(0)
    gc = rng.uniform(0.3, 0.7, 20_000)
    target = rng.random(len(gc)) < (gc - 0.3) ** 2 * 2
    present = np.column_stack(
        [rng.random(len(gc)) < 2 * (gc - 0.3), rng.random(len(gc)) < 0.1 + 0.1 * target]
    )
    assert present[target, 0].mean() > 1.4 * present[~target, 0].mean()
    names, sums = pd.Index(["gc", "real"]), sparse.csr_array(present)
    hits = genome.MotifHits(names, sums, sparse.eye_array(2, format="csr"), gc)
    table = genome.motif_enrichment(
        genome.Binding(names, pd.RangeIndex(len(gc)), sums.T, "motifs", hits), target
    )
    np.testing.assert_allclose(table["fold"], [1, 2], rtol=0.1)
    assert table.loc["gc", "p_value"] > 0.01 > 1e-20 > table.loc["real", "p_value"]


def test_given_motif_weights_replace_the_mean(fasta):
    weights = pd.DataFrame({"motif": ["long"], "weight": 0.9})
    scores = genome.scan_motifs(PEAKS, fasta, motifs=MOTIFS, motif_weights=weights).scores.toarray()
    np.testing.assert_allclose(scores[0], np.log1p(1.36 * np.array([16, 8, 8, 0])), rtol=1e-6)


def test_a_ragged_fasta_is_refused_every_time(tmp_path):
    (tmp_path / "g.fa").write_text(f">chr1\n{CHR1}\n>chr2\nACGT\nAC\nACGT\nACGT\n")
    for _ in range(2):
        with pytest.raises(ValueError, match="Line length"):
            genome.scan_motifs(PEAKS, tmp_path / "g.fa", motifs=MOTIFS)

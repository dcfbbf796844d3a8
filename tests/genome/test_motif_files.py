import itertools

import numpy as np
import pytest
from pyjaspar import jaspardb

from regnet_fast import genome
from regnet_fast.genome.odds import log_odds, threshold

FILES = {
    "jaspar": ">MA0099.3\tFOS::JUN\nA [ 700 100 ]\nC [ 100 100 ]\nG [ 100 200 ]\nT [ 100 600 ]\n",
    "bare counts": ">MA0099.3 FOS::JUN(var.2)\r\n700 100\r\n100 100\r\n100 200\r\n100 600\r\n",
    "meme": "MEME version 4\n\nMOTIF MA0099.3 MA0099.3.FOS::JUN\nletter-probability matrix: alength= 4 w= 2\n"
    " 0.7 0.1 0.1 0.1\n 0.1 0.1 0.2 0.6\nURL none\n",
    "homer": ">AT\tFOS:JUN(bZIP)/Cell-ChIP-Seq/Homer\t1.5\n0.7\t0.1\t0.1\t0.1\n0.1\t0.1\t0.2\t0.6\n",
    "peca": ">AT\tFOS_JUN_2/taiple\t1.5\n0.7\t0.1\t0.1\t0.1\n0.1\t0.1\t0.2\t0.6\n",
}


def read(tmp_path, text):
    (tmp_path / "motifs.txt").write_bytes(text.encode())
    return genome.read_motifs(tmp_path / "motifs.txt")


@pytest.mark.parametrize("form", FILES)
def test_every_format_gives_the_same_dimer(tmp_path, form):
    (motif,) = read(tmp_path, FILES[form])
    assert motif.tfs == ("FOS", "JUN")
    assert motif.threshold == (1.5 if form in ("homer", "peca") else None)
    np.testing.assert_allclose(motif.probabilities, [[0.7, 0.1, 0.1, 0.1], [0.1, 0.1, 0.2, 0.6]], atol=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene\tchrom\n", "holds no motif"),
        (">chr1\nACGTACGT\n", "line 1.*not a row of numbers"),
        (FILES["jaspar"].replace("700", ""), "differ in length"),
        (FILES["jaspar"].replace("700", "-1"), "not scores"),
        (FILES["meme"].replace("w= 2", "w= 3"), "line 3.*w= 3"),
    ],
)
def test_a_broken_file_names_the_place(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("p_value", [1e-2, 1e-3, 1e-4, 1e-9])
def test_thresholds_agree_with_scoring_every_word(p_value):
    motif = genome.Motif("m", ("A",), 0.001 + 0.996 * np.random.default_rng(0).dirichlet([0.3] * 4, 8))
    words = np.array(list(itertools.product(range(4), repeat=8)))
    scores = log_odds(motif)[np.arange(8), words].sum(axis=1)
    found = threshold(motif, p_value)
    assert (scores >= found).mean() <= p_value or found == scores.max()
    assert (scores >= found - 1).mean() > p_value


def test_jaspar_names_the_default_tfs():
    tfs = genome.default_tfs()
    assert {"FOS", "JUN", "SOX10", "NKX2-1", "RUNX1"} <= set(tfs)
    assert not any("::" in tf for tf in tfs)
    with pytest.raises(ValueError, match="choose vertebrates"):
        genome.jaspar_motifs("mammals")


@pytest.mark.parametrize("taxon", ["vertebrates", "plants", "insects", "nematodes", "fungi", "urochordates"])
def test_jaspar_is_read_as_pyjaspar_reads_it(taxon):
    records = jaspardb(release="JASPAR2024").fetch_motifs(collection="CORE", tax_group=taxon)
    motifs = genome.jaspar_motifs(taxon)
    assert [motif.name for motif in motifs] == [record.matrix_id for record in records]
    for motif, record in zip(motifs, records, strict=True):
        counts = np.array([record.counts[base] for base in "ACGT"]).T + 0.2
        np.testing.assert_allclose(motif.probabilities, counts / counts.sum(axis=1, keepdims=True))


def test_published_files_agree_with_the_built_in_collection(real_data):
    built_in = {motif.name: motif for motif in genome.jaspar_motifs()}
    for suffix, tolerance in [("jaspar", 0.002), ("meme", 0.02)]:
        motifs = genome.read_motifs(real_data / "formats" / f"JASPAR2024_CORE_vertebrates.{suffix}")
        assert len(motifs) == len(built_in) == 879
        for motif in motifs:
            assert motif.tfs == built_in[motif.name].tfs
            np.testing.assert_allclose(
                motif.probabilities, built_in[motif.name].probabilities, atol=tolerance
            )
    homer = genome.read_motifs(real_data / "formats" / "peca_motifs.homer.gz")
    assert (len(homer), homer[0].tfs, homer[0].threshold) == (1466, ("HNF6",), 4.573747)

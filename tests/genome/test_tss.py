import gzip

import numpy as np
import pandas as pd
import pytest

import regnet_fast as rf
from regnet_fast import genome
from regnet_fast.io import LeftOut

TSS = pd.DataFrame({"gene": ["Abc", "Xyz"], "chrom": ["1", "2"], "tss": [99, 4999], "strand": ["+", "-"]})
ANNOTATIONS = {
    "genes.gtf": [
        '1|x|gene|100|900|.|+|.|gene_id "ENSG00000000001.4"; havana_gene "O"; gene_name "Abc";',
        '1|x|transcript|150|900|.|+|.|gene_id "ENSG00000000001.4"; gene_name "Abc";',
        '2|x|gene|10|5000|.|-|.|gene_id "ENSG00000000002.1"; gene_name "Xyz";',
    ],
    "transcripts.gtf": [
        '1|x|transcript|100|900|.|+|.|gene_id "Abc";',
        '2|x|transcript|10|5000|.|-|.|gene_id "Xyz";',
    ],
    "genes.gff3": ["1|x|gene|100|900|.|+|.|ID=g1;Name=Abc", "2|x|ncRNA_gene|10|5000|.|-|.|Name=Xyz;ID=g2"],
}


def write_annotation(folder, name):
    path = folder / f"{name}.gz"
    path.write_bytes(gzip.compress("\n".join(["#!comment", *ANNOTATIONS[name]]).replace("|", "\t").encode()))
    return path


@pytest.mark.parametrize("name", ANNOTATIONS)
def test_annotations_give_zero_based_starts_by_strand(tmp_path, name):
    assert genome.read_tss(write_annotation(tmp_path, name))[list(TSS)].equals(TSS)


def test_a_table_from_a_spreadsheet_is_read(tmp_path):
    path = tmp_path / "tss.csv"
    text = 'My genes\r\n\r\nGene name;Chromosome;TSS;Strand\r\n"Abc";1;99;1\r\n;;;\r\nXyz;2;4999;-1\r\n'
    path.write_bytes(text.encode("utf-8-sig"))
    assert genome.read_tss(path).to_dict() == TSS.to_dict()


def test_bad_annotations_name_the_cause(tmp_path):
    with pytest.raises(ValueError, match=r"strand must be.*up"):
        genome.read_tss(TSS.assign(strand="up"))
    path = tmp_path / "bad.gtf"
    path.write_text("#\n1\tx\tgene\tabc\t9\t.\t+\t.\tgene_id 1\n")
    with pytest.raises(ValueError, match="line 2"):
        genome.read_tss(path)


def test_genes_are_found_by_id_or_in_another_case(tmp_path):
    left_out = LeftOut()
    peaks, genes = ["chr2:5009-5100", "chr1:0-100"], ["Nope", "ENSG00000000002", "ABC"]
    links = genome.link_peaks(
        peaks, genes, write_annotation(tmp_path, "genes.gtf"), window=10, left_out=left_out
    )
    assert links.to_numpy().tolist() == [[0, 1, 10], [1, 2, 0]]
    assert left_out.frame()["examples"].tolist() == ["Nope"]


@pytest.mark.parametrize("window", [0, 7, 60])
def test_links_agree_with_measuring_every_pair(window):
    rng = np.random.default_rng(window)
    genes = [f"g{i}" for i in range(20)]
    tss = pd.DataFrame(
        {
            "gene": rng.choice(genes, 40),
            "chrom": rng.choice(["1", "2"], 40),
            "tss": rng.integers(500, size=40),
        }
    )
    spans = [
        (rng.choice(["1", "2"]), start, start + rng.integers(1, 30)) for start in rng.integers(500, size=50)
    ]
    expected = []
    for g, gene in enumerate(genes):
        for p, (chrom, start, end) in enumerate(spans):
            own = tss.loc[(tss["gene"] == gene) & (tss["chrom"] == chrom), "tss"].to_numpy()
            distance = np.abs(own[:, None] - np.arange(start, end)).min(initial=999)
            expected += [[p, g, distance]] * bool(distance <= window)
    peaks = ["chr{}:{}-{}".format(*span) for span in spans]
    assert genome.link_peaks(peaks, genes, tss, window=window).to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("peak", "gene", "message"),
    [
        ("chr1:9000-9100", "Abc", "genome builds"),
        ("NC_1:1-9", "Abc", "no contig in common"),
        ("1:1-9", "Q", "species"),
    ],
)
def test_empty_links_name_the_likely_cause(peak, gene, message):
    with pytest.raises(ValueError, match=message):
        genome.link_peaks([peak], [gene], TSS, window=100)


def test_another_build_is_noticed_though_genes_lie_near_peaks():
    rng = np.random.default_rng(0)
    position = np.sort(rng.integers(10**5, 3 * 10**8, 6000))
    tss = pd.DataFrame({"gene": [f"g{i}" for i in range(6000)], "chrom": "chr1", "tss": position})
    centres = np.r_[position[::2], rng.integers(10**5, 3 * 10**8, 10000)]
    peaks = [f"chr1:{centre - 200}-{centre + 200}" for centre in centres]
    assert len(genome.link_peaks(peaks, tss["gene"], tss, window=10**4)) > 3000
    moved = tss.assign(tss=position + 65_000)
    with pytest.raises(ValueError, match="different genome builds"):
        genome.link_peaks(peaks, tss["gene"], moved, window=10**4)
    assert len(genome.link_peaks(peaks, tss["gene"], genome.read_tss(moved, check_build=False), window=10**4))


@pytest.mark.parametrize(("name", "build"), [("snare_h1", "hg38"), ("snare_mouse_cortex_small", "mm10")])
def test_real_peaks_accept_only_their_own_build(real_data, name, build):
    data = rf.read(real_data / "paired" / f"{name}.h5mu")
    names = data["atac"].var_names, data["rna"].var_names
    assert (
        len(genome.link_peaks(*names, real_data / "annotation" / f"tss_{build}.tsv.gz", window=25_000)) > 1000
    )
    for other in {"hg19", "hg38", "mm10"} - {build}:
        with pytest.raises(ValueError, match="different genome builds"):
            genome.link_peaks(*names, real_data / "annotation" / f"tss_{other}.tsv.gz", window=25_000)


def test_gencode_is_read(real_data):
    tss = genome.read_tss(real_data / "formats" / "gencode_hg38_subset.gtf.gz")
    assert len(tss) == 11
    assert tss.iloc[0].tolist() == ["OR4F5", "chr1", 65418, "+", "ENSG00000186092.6"]


def test_promoters_are_upstream_on_their_own_strand():
    sites = [
        ("A", "1", 40, 50),
        ("B", "1", 100, 120),
        ("C", "2", 5049, 5060),
        ("D", "2", 4900, 4999),
        ("E", "1", 0, 49),
    ]
    intervals = pd.DataFrame(sites, columns=["tf", "chrom", "start", "end"])
    assert genome.bound_promoters(intervals, TSS, upstream=50).to_numpy().tolist() == [
        ["A", "Abc"],
        ["C", "Xyz"],
    ]
    with pytest.raises(ValueError, match="no strand"):
        genome.bound_promoters(intervals, TSS.drop(columns="strand"))


def test_an_opened_data_set_is_looked_up_by_its_ids_too():
    from anndata import AnnData

    var = pd.DataFrame({"gene_ids": ["ENSG00000000002", "ENSG00000000001"]}, index=["Xyz", "Abc"])
    rna = rf.io.open_dataset(AnnData(np.ones((20, 2)), var=var)).rna
    by_id = TSS.assign(gene=["ENSG00000000001.4", "ENSG00000000002.1"])
    assert genome.link_peaks(["1:0-100"], rna, by_id, window=10).to_numpy().tolist() == [[0, 1, 0]]


def test_bedpe_holds_the_links_of_elements(tmp_path):
    rows = [
        ("a", "T1", "chr1:0-50", "Abc", 1.0),
        ("a", "T2", "chr1:0-50", "Abc", 2.0),
        ("b", "T1", "chr1:0-50", "Abc", 2.5),
        ("b", "T1", "chr2:10-20", "Xyz", 1.0),
        ("b", "T1", "chr2:10-20", "Unknown", 1.0),
    ]
    triplets, path = (
        pd.DataFrame(rows, columns=["group", "source", "cre", "target", "weight"]),
        tmp_path / "x.bedpe",
    )
    genome.write_bedpe(triplets, path, tss=pd.concat([TSS.assign(tss=9000), TSS]))
    assert path.read_text().replace("\t", " ").splitlines() == [
        "chr1 0 50 chr1 99 100 chr1:0-50|Abc 3 . +",
        "chr2 10 20 chr2 4999 5000 chr2:10-20|Xyz 1 . -",
    ]
    genome.write_bedpe(triplets, path, tss=TSS, group="b")
    assert path.read_text().split()[7] == "2.5"
    with pytest.raises(ValueError, match="need tss"):
        genome.write_bedpe(triplets, path)

    layers = pd.DataFrame({"source": ["T1", "1-0-50", "1-0-50"], "target": ["1-0-50", "1-70-80", "Abc"]})
    genome.write_bedpe(layers, path)
    assert genome.contact_pairs(path, ["1:0-50", "1:70-80", "1:99-100"]).to_numpy().tolist() == [[0, 1]]

import runpy
from pathlib import Path

import pandas as pd
import pytest

import regnet_fast as rf

STUDY = Path(__file__).parents[2] / "benchmarks" / "cregulon_accuracy.py"


def module_of(result, tfs):
    """The module that holds most of each TF, if they agree on it."""
    (module,) = set(result.membership.loc[tfs].idxmax(axis=1))
    return module


def test_the_papers_seven_cell_line_modules(real_data):
    result, published = runpy.run_path(STUDY)["cell_line_modules"](real_data / "cregulon_reference")
    assert rf.metrics.match_modules(published, result.membership)["cosine"].min() >= 0.9
    for tfs, line in [(["GATA1", "TAL1"], "K562"), (["NANOG", "POU5F1"], "H1"), (["IRF8"], "GM12878")]:
        assert result.association[module_of(result, tfs)].idxmax() == line


def test_the_199_published_pairs(real_data):
    folder = real_data / "cregulon_reference"
    pairs = rf.cregulon.significant_pairs(
        pd.read_csv(folder / "published_X.tsv", sep="\t", index_col=0)[["M1"]]
    )
    published = pd.read_csv(folder / "published_M1_pairs.tsv", sep="\t", header=None)
    assert len(pairs) == 199
    assert set(map(frozenset, pairs[["tf1", "tf2"]].to_numpy())) == set(
        map(frozenset, published[[0, 1]].to_numpy())
    )
    assert pairs["p_value"].to_numpy() == pytest.approx(sorted(published[3]), rel=0.02)


def cortex(real_data, **options):
    return rf.cregulon.fit(
        real_data / "paired" / "snare_mouse_cortex_small.h5mu",
        groupby="cell_type",
        tfs=real_data / "annotation" / "tfs_mouse_aertslab.txt",
        binding="correlation",
        **options,
    )


def test_cortex_modules_hold_the_known_tfs(real_data):
    result = cortex(real_data, tss=real_data / "annotation" / "tss_mm10.tsv.gz", n_modules=5)
    for tfs, cell_type in [(["Sox10", "Olig1"], "Oligo"), (["Hes5", "Gli3"], "Astro"), (["Lhx6"], "Pvalb")]:
        module = module_of(result, tfs)
        assert result.association[module].idxmax() == cell_type
        assert result.association.loc[cell_type].idxmax() == module


def test_the_wrong_genome_build_is_named(real_data):
    with pytest.raises(ValueError, match="genome builds"):
        cortex(real_data, tss=real_data / "annotation" / "tss_hg38.tsv.gz")

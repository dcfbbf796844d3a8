import gzip

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from regnet_fast import metrics

GENES = [f"g{i}" for i in range(100)]


def test_enrichment_is_fishers_test_within_the_background(tmp_path):
    path = tmp_path / "sets.gmt"
    lines = ["far\t\tg50\tg51", "NK/T cells\tabout\tG0\tg1\tg1\tg2\tg60\tabsent\t", "", "alien\t\tzz"]
    path.write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert list(metrics.read_gmt(path)) == ["far", "NK/T cells", "alien"]
    path.with_suffix(".gz").write_bytes(gzip.compress(path.read_bytes()))
    assert metrics.read_gmt(path.with_suffix(".gz")) == metrics.read_gmt(path)
    table = metrics.enrichment([*GENES[:10], "unknown"], path, background=GENES)
    assert table.loc[0, ["set", "size", "overlap", "fold", "members"]].tolist() == [
        "NK/T cells",
        4,
        3,
        7.5,
        "g0, g1, g2",
    ]
    p_value = stats.fisher_exact([[3, 7], [1, 89]], alternative="greater").pvalue
    assert table["p_value"].tolist() == pytest.approx([p_value, 1, 1])
    assert table["fdr"][0] == pytest.approx(2 * p_value)


@pytest.mark.parametrize(
    ("text", "cause"), [("a,b,c", "not GMT"), ("a\t\tx\na\t\ty", "repeats"), ("", "no gene set")]
)
def test_a_broken_gmt_is_refused(tmp_path, text, cause):
    (tmp_path / "sets.gmt").write_text(text)
    with pytest.raises(ValueError, match=cause):
        metrics.read_gmt(tmp_path / "sets.gmt")


def test_regions_count_each_overlapping_peak_once():
    peaks = [f"chr1:{start}-{start + 100}" for start in range(0, 20_000, 1000)]
    regions = pd.DataFrame({"chrom": "1", "start": [50, 60, 3100], "end": [2001, 70, 4000]})
    row = metrics.region_enrichment(peaks[:2], regions, background=peaks).iloc[0]
    assert (row["size"], row["overlap"]) == (3, 2)
    assert row["p_value"] == pytest.approx(3 / 190)


def test_matched_pairs_take_away_what_distance_alone_earns():
    rng = np.random.default_rng(0)
    start = np.tile(np.cumsum(rng.integers(500, 5000, 1000)), 2)
    peaks = [f"chr{1 + i // 1000}-{s}-{s + 200}" for i, s in enumerate(start)]
    first = rng.integers(0, 980, 800) + 1000 * rng.integers(0, 2, 800)
    pairs = np.vstack([np.column_stack([first, first + rng.integers(1, 15, 800)]), [[3, 1500]]])
    false = metrics.matched_pairs(peaks, pairs)
    true = {frozenset(pair) for pair in pairs.tolist()}
    assert false.min() >= 0 and not true & {frozenset(pair) for pair in false.tolist()}
    np.testing.assert_array_equal(false // 1000, pairs // 1000)
    np.testing.assert_allclose(*(np.abs(np.diff(start[p[:-1]])) for p in (false, pairs)), rtol=0.1)

    assert metrics.pair_auc(lambda a, b: -np.abs(start[a] - start[b]), peaks, pairs) == pytest.approx(
        0.5, abs=0.02
    )
    assert (
        metrics.pair_auc(lambda a, b: [{i, j} in true for i, j in zip(a, b, strict=True)], peaks, pairs) == 1
    )

import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from regnet_fast import walk
from regnet_fast.cli.walk import command

CASES = ["hummus_target_genes", "multiplex_layers"]


def read(path):
    return pd.read_csv(path, sep="\t")


@pytest.mark.parametrize("case", CASES)
def test_the_transitions_and_scores_are_multixranks(golden, case):
    folder = golden / "walk" / case
    config = walk.read_config(folder / "config.yml")
    moves, entries = (
        walk.transition(config.network, config.jumps).toarray(),
        read(folder / "expected_transition.tsv"),
    )
    expected = np.zeros_like(moves)
    expected[entries["to_index"], entries["from_index"]] = entries["p"]
    np.testing.assert_allclose(moves, expected, atol=1e-12)

    result = walk.rank(
        config.network, config.seeds, restart=config.restart, eta=config.eta, jumps=config.jumps
    )
    assert result.converged
    pd.testing.assert_frame_equal(
        result.scores, read(folder / "expected_scores.tsv"), rtol=0, atol=1e-9, check_dtype=False
    )


@pytest.mark.parametrize("case", CASES)
def test_the_command_writes_multixranks_rankings(golden, case, tmp_path):
    folder = golden / "walk" / case
    CliRunner().invoke(command, [str(folder / "config.yml"), "--out", str(tmp_path)], catch_exceptions=False)
    for path in (folder / "expected_gmean").iterdir():
        ours, expected = read(tmp_path / path.name), read(path)
        assert ours["score"].is_monotonic_decreasing
        by_node = [table.sort_values("node", ignore_index=True) for table in (ours, expected)]
        pd.testing.assert_frame_equal(*by_node, rtol=0, atol=1e-6)


def test_the_command_answers_a_request_for_every_tf(golden, tmp_path):
    folder = golden / "walk" / CASES[0]
    arguments = [
        str(folder / "config.yml"),
        "--request",
        "target_genes",
        "--top",
        "3",
        "--out",
        str(tmp_path),
    ]
    CliRunner().invoke(command, arguments, catch_exceptions=False)
    ours, expected = read(tmp_path / "scores.tsv"), read(folder / "expected_gmean" / "multiplex_Gene.tsv")[:3]
    assert ours["source"].nunique() == 6
    assert ours.query("source == 'tf2'")["target"].tolist() == expected["node"].tolist()
    np.testing.assert_allclose(ours.query("source == 'tf2'")["weight"], expected["score"], rtol=1e-5)
    assert read(tmp_path / "left_out.tsv")["count"].sum() == 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("['01']", "['2']", "00, 01, 10 or 11"),
        ("['01']", "['01', '00']", "1 layers but 2"),
        ("r: 0.7", "r: high", "numbers or fractions"),
        ("r: 0.7", "r: [", "not valid YAML"),
        ("eta: [1, 0, 0]", "eta: [1, 0.3, 0]", "sum to 1"),
        ("eta: [1, 0, 0]", "eta: [0, 1, 0]", "no share"),
        ("- [1/2, 0, 0]", "- [1/3, 0, 0]", "from 'TF'"),
        ("- [1/2, 0, 0]", "- [1/2, 0]", "3 x 3"),
        ("source: TF", "source: Tf", "no multiplex 'Tf'"),
        ("source: TF", "source: Gene", "joins known nodes"),
        ("seed: seeds.txt", "", "no 'seed'"),
        ("layers: [tf.tsv]", "", "lacks the key 'layers'"),
        ("[cre.tsv]", "[gene.tsv]", "source, target and weight"),
    ],
)
def test_a_broken_configuration_names_its_fault(golden, tmp_path, old, new, cause):
    folder = shutil.copytree(golden / "walk" / CASES[0], tmp_path / "case")
    path = folder / "config.yml"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ValueError, match=cause):
        config = walk.read_config(path)
        walk.rank(config.network, config.seeds, eta=config.eta, jumps=config.jumps)

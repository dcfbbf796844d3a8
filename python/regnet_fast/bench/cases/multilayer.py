"""``walk.hummus``, from files to scores, against pandas and SciPy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse

from ... import walk
from ..baselines import multilayer as plain
from ..contest import Baseline, Contest, Scale
from .random_walk import TO_TARGETS, network

LAYERS = {"quick": (96, 5_000, 800), "paper": (700, 100_000, 15_300), "large": (1_500, 500_000, 20_000)}
_CONFIG = """\
multiplex:
  tf: {layers: [tf.tsv], graph_type: ['00']}
  cre: {layers: [cre.tsv], graph_type: ['01']}
  gene: {layers: [gene.tsv], graph_type: ['00']}
bipartite:
  tf_cre.tsv: {source: tf, target: cre, graph_type: '00'}
  cre_gene.tsv: {source: cre, target: gene, graph_type: '01'}
self_loops: 1
r: 0.7
eta: [1, 0, 0]
lamb: [[1/2, 0, 0], [1/2, 1/2, 1/2], [0, 1/2, 1/2]]
seed: seeds.txt
"""


def write_network(folder: Path, layers: tuple[int, int, int]) -> Path:
    """Write the edge files of a random network of TFs, peaks and genes, and return its configuration."""
    moves = network(layers, TO_TARGETS)
    states = dict(
        zip(("tf", "cre", "gene"), np.split(np.arange(sum(layers)), np.cumsum(layers[:2])), strict=True)
    )
    names = {
        "tf": np.array([f"TF{i}" for i in range(layers[0])], object),
        "cre": np.array(
            [f"chr{1 + i // 5000}_{i % 5000 * 9000}_{i % 5000 * 9000 + 500}" for i in range(layers[1])],
            object,
        ),
        "gene": np.array([f"Gene{i}" for i in range(layers[2])], object),
    }
    for file in ("tf", "cre", "gene", "tf_cre", "cre_gene"):
        first, second = file.split("_")[0], file.split("_")[-1]
        block = moves[states[second]][:, states[first]].T
        edges = sparse.triu(block, 1) if first == second else block.tocoo()
        table = pd.DataFrame({0: names[first][edges.row], 1: names[second][edges.col]})
        table = table.assign(weight=edges.data) if first == "cre" else table
        table.to_csv(folder / f"{file}.tsv", sep="\t", header=False, index=False, float_format="%.4g")
    (folder / "seeds.txt").write_text("TF0\n")
    (folder / "config.yml").write_text(_CONFIG)
    return folder / "config.yml"


def from_files(config: Path, *, n_threads: int, device: str = "cpu") -> pd.DataFrame:
    return walk.hummus(
        walk.read_config(config).network, "target_genes", n_threads=n_threads, device=device
    ).scores


def contests(scale: Scale, *, n_threads: int, device: str) -> Iterator[Contest]:
    layers = LAYERS[scale]
    with TemporaryDirectory() as folder:
        config = write_network(Path(folder), layers)
        yield Contest(
            "walk.hummus",
            f"files to scores: {layers[0]:,} seeds, {sum(layers):,} nodes",
            partial(from_files, config, n_threads=n_threads, device=device),
            [Baseline("pandas + SciPy", partial(plain.target_genes, Path(folder)))],
            lambda ours, theirs: bool(
                ((ours - theirs).abs().sum(axis=1, skipna=False) <= 1e-5 * theirs.sum(axis=1)).all()
            ),
        )

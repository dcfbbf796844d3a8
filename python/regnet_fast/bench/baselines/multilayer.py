"""HuMMuS's walk from TFs to genes, from its five edge files, in plain pandas and SciPy."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from .random_walk import power_steps

_STEPS = 14  # what an error of 1e-6 on the genes needs


def target_genes(folder: Path) -> pd.DataFrame:
    """TFs x genes. A node is known only if it has a neighbour in its own layer. No edge may be repeated."""
    names = ("tf", "cre", "gene")
    tables = {path.stem: pd.read_csv(path, sep="\t", header=None) for path in folder.glob("*.tsv")}
    nodes = {
        name: pd.Index(pd.concat([tables[name][0], tables[name][1]]).unique()).sort_values() for name in names
    }

    def matrix(file: str, first: str, second: str) -> sparse.csr_array:
        table = tables[file]
        ends = np.array([nodes[second].get_indexer(table[1]), nodes[first].get_indexer(table[0])])
        weights, known = table[2] if 2 in table else np.ones(len(table)), (ends >= 0).all(axis=0)
        return sparse.csr_array(
            (weights[known], ends[:, known]), shape=(len(nodes[second]), len(nodes[first]))
        )

    def scaled(weights: sparse.csr_array, share: float | np.ndarray) -> sparse.csr_array:
        return weights @ sparse.diags_array(share / np.maximum(weights.sum(axis=0), 1e-300))

    links = matrix("cre_gene", "cre", "gene")
    exits = [scaled(weights, 0.5) for weights in (matrix("tf_cre", "tf", "cre"), links, links.T)]
    halves = (matrix(name, name, name) for name in names)
    tf, cre, gene = (
        scaled(half + half.T, 1 - out.sum(axis=0)) for half, out in zip(halves, exits, strict=True)
    )
    moves = sparse.block_array(
        [[tf, None, None], [exits[0], cre, exits[2]], [None, exits[1], gene]], format="csr"
    )
    states = np.arange(moves.shape[0])
    scores = power_steps(moves.astype(np.float32), states[: tf.shape[0]], states[-gene.shape[0] :], _STEPS)
    return pd.DataFrame(scores.T, index=nodes["tf"], columns=nodes["gene"])

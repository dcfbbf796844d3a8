"""BioStreamNet: for each gene, a small network that follows the hierarchy from TFs through CREs to it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from regnet_fast.io import LeftOut, match_names, read_names
from regnet_fast.runtime import Workers, blas_threads, require_memory, stage
from regnet_fast.smogt.biostream_result import BioStream
from regnet_fast.smogt.options import check_counts
from regnet_fast.smogt.result import SmogtResult
from regnet_fast.smogt.subnetworks import Subnetwork, Wiring, binding_effects, lay_out, standardize

_RATE = 0.2
_FEWEST_METACELLS = 4
_GENES_A_TASK = 16


def biostream(
    result: SmogtResult,
    *,
    genes: Iterable[str] | None = None,
    min_cres: int = 1,
    held_out: float | ArrayLike = 0.2,
    steps: int = 60,
    rng: int = 0,
    n_threads: int | None = None,
    client: Any = None,
) -> BioStream:
    """Train a model of each gene's expression on its part of the network.

    Parameters
    ----------
    genes
        By default every gene of the network, TFs included.
    min_cres
        Genes with fewer linked CREs get no model.
    held_out
        The share of metacells, drawn with `rng`, that training does not see and that give each model's
        ``r``; or their positions.
    steps
        Adam steps, each over all training metacells.
    """
    check_counts(min_cres=min_cres, steps=steps)
    test = _held_out(held_out, len(result.metacells), rng)
    train = result.profiles[~test]
    sd = train.std(axis=0, dtype=np.float64)
    nodes = result.nodes[["type", "measured"]].assign(
        mean=train.mean(axis=0, dtype=np.float64).astype(np.float32),
        sd=np.where(sd > 1e-6, sd, 1).astype(np.float32),
    )
    wiring, left_out = Wiring.of(result), LeftOut()
    chosen = _choose(
        result, genes, np.diff(wiring.cre_gene.indptr) >= min_cres, sd > 1e-6, min_cres, left_out
    )

    remedy = "name some genes with genes=, or fit with a higher min_score"
    require_memory(16 * wiring.most_weights(chosen), f"the networks of {len(chosen):,} genes", remedy)

    with stage("BioStreamNet"):
        values, unseen = (standardize(profiles, nodes) for profiles in (train, result.profiles[test]))
        zeros = standardize(np.zeros((1, len(nodes))), nodes)[:, 0]
        with blas_threads(1):
            effects = binding_effects(wiring.bindings_behind(chosen), values)
        tasks = np.array_split(chosen, -(-len(chosen) // _GENES_A_TASK))
        shared = wiring, effects, zeros, values, unseen, steps
        done = Workers(n_threads, client).map(_train_genes, tasks, *shared, label="BioStreamNet")
        parts, scores = zip(*(fit for task in done for fit in task), strict=True)

    sizes = [(len(part.tfs), len(part.cres), part.n_linked, len(part.net.weights)) for part in parts]
    index = nodes.index[chosen].rename("gene")
    return BioStream(
        params={"min_cres": min_cres, "steps": steps, "rng": rng},
        left_out=left_out.frame(),
        genes=pd.DataFrame(scores, index, ["r", "train_r"]).join(
            pd.DataFrame(sizes, index, ["n_tfs", "n_cres", "n_linked", "n_weights"])
        ),
        nodes=nodes,
        profiles=result.profiles,
        metacells=result.metacells.assign(held_out=test),
        input_nodes=np.concatenate([part.input_nodes for part in parts]),
        fan_in=np.concatenate([np.diff(part.net.offsets) for part in parts]),
        sources=np.concatenate([part.net.sources for part in parts]),
        weights=np.concatenate([part.net.weights for part in parts]),
    )


def _held_out(held_out: Any, count: int, rng: int) -> np.ndarray:
    test = np.zeros(count, bool)
    if np.ndim(held_out) == 0:
        if not 0 < held_out < 1:
            raise ValueError(
                f"held_out must be a share between 0 and 1, or positions of metacells, not {held_out}."
            )
        test[
            np.random.default_rng(rng).permutation(count)[: max(round(held_out * count), _FEWEST_METACELLS)]
        ] = True
    else:
        positions = np.asarray(held_out)
        if positions.dtype.kind not in "iu" or not np.isin(positions, np.arange(count)).all():
            raise ValueError(f"The positions in held_out must be integers from 0 to {count - 1}.")
        test[positions] = True
    if min(test.sum(), (~test).sum()) < _FEWEST_METACELLS:
        raise ValueError(
            f"BioStreamNet needs {_FEWEST_METACELLS} metacells to train on and as many to hold out, but has "
            f"{(~test).sum()} and {test.sum()}. Change held_out, or fit with more metacells."
        )
    return test


def _choose(
    result: SmogtResult,
    genes: Iterable[str] | None,
    linked: np.ndarray,
    varies: np.ndarray,
    min_cres: int,
    left_out: LeftOut,
) -> np.ndarray:
    """The genes to model, as positions among the nodes."""
    names = result.nodes.index
    chosen = np.flatnonzero((result.nodes["type"] != "CRE") & result.nodes["measured"])
    if genes is not None:
        wanted = pd.Index(read_names([genes] if isinstance(genes, str) else genes, "genes"))
        found = match_names(wanted, names[chosen], "genes")
        left_out.add("genes", "not in the network, so no BioStreamNet", wanted[found < 0])
        chosen = chosen[np.unique(found[found >= 0])]
    left_out.add(
        "genes", f"too few linked CREs for BioStreamNet (min_cres={min_cres})", names[chosen[~linked[chosen]]]
    )
    chosen = chosen[linked[chosen]]
    left_out.add("genes", "constant over the training metacells", names[chosen[~varies[chosen]]])
    if not varies[chosen].any():
        raise ValueError(
            f"No gene varies and has min_cres={min_cres} linked CREs. Lower it, or name other genes."
        )
    return chosen[varies[chosen]]


def _train_genes(
    genes: np.ndarray,
    wiring: Wiring,
    effects: sparse.csr_array,
    zeros: np.ndarray,
    values: np.ndarray,
    unseen: np.ndarray,
    steps: int,
) -> list[tuple[Subnetwork, tuple[float, float]]]:
    """Each gene's trained network, with its correlation on the held-out and on the training metacells."""
    fits = []
    for gene in genes:
        part, scales = lay_out(gene, wiring, effects, zeros)
        inputs, targets = part.inputs(values), values[gene]
        net = part.net.train(
            inputs, targets, scales=scales, penalty=1 / len(targets), rate=_RATE, steps=steps
        )
        scores = _pearson(net.run(part.inputs(unseen)), unseen[gene]), _pearson(net.run(inputs), targets)
        fits.append((replace(part, net=net), scores))
    return fits


def _pearson(first: np.ndarray, second: np.ndarray) -> float:
    """0 where either is constant."""
    pair = np.array([first, second], np.float64)
    pair -= pair.mean(axis=1, keepdims=True)
    (first_squares, products), (_, second_squares) = (pair @ pair.T).tolist()
    scale = (first_squares * second_squares) ** 0.5
    return max(-1.0, min(1.0, products / scale)) if scale else 0.0

"""cRegulon's two entry points: from counts, and from networks."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..io import Dataset, LeftOut, Table, open_dataset
from ..runtime import Workers, stage, track
from .authors import read_networks_folder
from .cells import scores_of
from .edges import add_edges
from .effects import connection_specificity, weigh
from .given import given_networks
from .given_expression import given_specificity, open_expression
from .modules import factorize
from .multiome import Multiome
from .networks import Networks, require_groups
from .options import Options
from .priors import Priors
from .profiles import Both
from .result import CRegulonResult
from .stability import draw_cells, summarize

# Gives the networks and the ESI, of all cells or of a draw of the RNA and the ATAC cells.
Describe = Callable[[Both | None], tuple[Networks, pd.DataFrame]]


def fit(
    data: Any,
    *,
    groupby: str,
    tfs: Any = None,
    tss: Table | None = None,
    binding: Any = None,
    n_modules: int | None = None,
    priors: Priors | Mapping[str, Table] | None = None,
    layer: str | None = None,
    max_cells_per_group: int | None = None,
    max_modules: int = Options.max_modules,
    n_starts: int = Options.n_starts,
    max_iter: int = Options.max_iter,
    target_p: float = Options.target_p,
    max_edges: int = Options.max_edges,
    n_resamples: int = 0,
    n_threads: int | None = None,
    device: str = "cpu",
    rng: int = 0,
    client: Any = None,
) -> CRegulonResult:
    """Find TF modules, and the groups that use them, from RNA and ATAC counts.

    Parameters
    ----------
    data, layer
        A MuData, a path, or ``{"rna": ..., "atac": ...}``. The cells may be unpaired.
    groupby
        The column of cell labels, which both modalities share.
    tfs
        A list or a file; by default, the TFs that ``binding`` names.
    tss
        A GTF, or a table of ``gene, chrom, tss, strand``.
    binding
        What ``rf.genome.scan_motifs`` returns, a table of ``tf, peak [, score]``, ChIP-seq intervals, or
        ``"correlation"``.
    n_modules
        By default it is chosen, from 2 to ``max_modules`` (or to a third of the TFs, if that is less).
    priors
        Tables that replace PECA2's estimates from the data: a :class:`Priors`, or a dict of its fields.
    max_cells_per_group
        Larger groups are sampled down to this.
    n_starts
        Random starts, tried unless the curve shows a clear gap at this number of modules.
    max_iter
        The most steps of the factorisation.
    target_p
        The normal tail probability up to which a gene joins a module's sub-network.
    max_edges
        The most TF-gene pairs of each group in ``network``.
    n_resamples
        Refits on resampled cells, which give ``stability`` and ``tf_stability``.
    n_threads, device, client
        Threads, "cpu" or "cuda", and a Dask client. Threads and client do not change the result.
    rng
        The seed.
    """
    options = Options(
        n_modules=n_modules,
        max_modules=max_modules,
        n_starts=n_starts,
        max_iter=max_iter,
        target_p=target_p,
        max_edges=max_edges,
        n_resamples=n_resamples,
        device=device,
        rng=rng,
    )
    workers = Workers(n_threads, client)
    dataset = open_dataset(
        data, groupby=groupby, layer=layer, atac=True, max_cells_per_group=max_cells_per_group, rng=rng
    )
    if dataset.rna.labels is None:
        raise ValueError("cRegulon needs groups: name the column of cell labels in groupby.")
    require_groups(dataset.rna.labels.categories)
    priors = priors if isinstance(priors, Priors) else Priors(**priors or {})
    with stage("PECA2"):
        multiome = Multiome(
            dataset, tfs=tfs, tss=tss, binding=binding, priors=priors, rng=rng, workers=workers
        )
    result = _analyze(multiome.describe, dataset, options, workers, dataset.left_out)
    result.params |= {
        "groupby": groupby,
        "layer": layer,
        "max_cells_per_group": max_cells_per_group,
        "binding": multiome.binding.kind,
        "paired": dataset.paired,
        "priors": [name for name, table in vars(priors).items() if table is not None],
    }
    return result


def fit_networks(
    networks: Any,
    *,
    expression: Any,
    groupby: str | None = None,
    layer: str | None = None,
    n_modules: int | None = None,
    n_threads: int | None = None,
    client: Any = None,
    **options: Any,
) -> CRegulonResult:
    """Find TF modules from one network for each group, made by any tool.

    Parameters
    ----------
    networks
        A table of ``source, target, weight`` with ``group`` (or ``state``), in which signed weights count by
        their size and repeated pairs add up; ``{group: table}``; ``{group: TF x gene DataFrame}`` of scores
        that are not negative; or a Networks folder of the authors' program. The columns of pySCENIC, SCENIC+
        and CellOracle are understood.
    expression
        A group x gene table or AnnData of summed or mean counts; the authors' PseudoBulk folder; or cells,
        with ``groupby`` and ``layer``. None takes every TF to be active in every group.
    n_modules, n_threads, client, **options
        As in :func:`fit`: also ``max_modules``, ``n_starts``, ``max_iter``, ``target_p``, ``max_edges``,
        ``n_resamples``, ``device`` and ``rng``. Resampling needs cells, and leaves the networks as they are.
    """
    checked, workers = Options(n_modules=n_modules, **options), Workers(n_threads, client)
    levels = open_expression(expression, groupby, layer)
    cells = levels if isinstance(levels, Dataset) else None
    if checked.n_resamples and cells is None:
        raise ValueError("n_resamples needs cells: pass them as expression, with groupby.")
    left_out = LeftOut() if cells is None else cells.left_out
    is_folder = isinstance(networks, str | PathLike) and Path(networks).is_dir()
    given = (read_networks_folder if is_folder else given_networks)(networks, left_out)

    def describe(draws: Both | None) -> tuple[Networks, pd.DataFrame]:
        return given, given_specificity(levels, given, workers, left_out, draws[0] if draws else None)

    result = _analyze(describe, cells, checked, workers, left_out)
    result.params |= {"groupby": groupby, "layer": layer}
    return result


def _analyze(
    describe: Describe, dataset: Dataset | None, options: Options, workers: Workers, left_out: LeftOut
) -> CRegulonResult:
    with stage("modules"):
        result, networks = networks_to_modules(*describe(None), options, workers, left_out)
    with stage("sub-networks"):
        result = add_edges(result, networks, options, workers, left_out)
    if dataset is not None:
        with stage("cell scores"):
            result.cells = scores_of(result, dataset.rna, workers)
    if dataset is not None and options.n_resamples:
        options = replace(options, n_modules=result.n_modules)
        seeds = np.random.default_rng(options.rng).spawn(options.n_resamples)
        with stage("stability"):
            refits = (
                networks_to_modules(*describe(_draw(dataset, random)), options, workers, left_out.copy())[
                    0
                ].membership
                for random in track(seeds, "Resamples", len(seeds))
            )
            result.stability, result.tf_stability = summarize(result.membership, refits)
    result.left_out = left_out.frame()
    return result


def networks_to_modules(
    networks: Networks, esi: pd.DataFrame, options: Options, workers: Workers, left_out: LeftOut
) -> tuple[CRegulonResult, Networks]:
    """Return the modules, without edges, and the networks of the TFs and genes that were used."""
    networks, csi = connection_specificity(networks, workers, options.device, left_out)
    esi = esi[networks.tfs].rename_axis(index="group", columns="tf")
    result = factorize(weigh(csi, esi), networks.tfs, networks.groups, options, workers, left_out)
    return replace(result, specificity=esi), networks


def _draw(dataset: Dataset, random: np.random.Generator) -> Both:
    rna = draw_cells(dataset.rna.labels, random)
    return rna, rna if dataset.paired or dataset.atac is None else draw_cells(dataset.atac.labels, random)

"""``regnet-fast simic``."""

from pathlib import Path
from typing import Any

import click

from . import options


@click.command("simic")
@options.data_options
@click.option("--groupby", metavar="COLUMN", help="The column with each cell's state.")
@click.option("--states", type=options.FILE, help="SimiCPipeline's file of states, in place of --groupby.")
@click.option("--order", metavar="STATES", help="A chain 'A,B,C', a tree 'A>B,A>C', or 'unordered'.")
@options.tfs
@click.option("--targets", type=options.FILE, help="Fit these genes, which may include TFs.")
@click.option(
    "--n-tfs", default="100", callback=options.count_or_all, metavar="N|all", help="How many TFs to select."
)
@click.option(
    "--n-targets", default="1000", callback=options.count_or_all, metavar="N|all", help="How many targets."
)
@click.option("--normalize/--no-normalize", default=True, help="Turn off for normalised values.")
@click.option("--impute/--no-impute", default=True, help="MAGIC. Turn off for imputed values.")
@click.option("--min-cells", default=20, help="Leave out smaller states.")
@options.max_cells
@click.option("--sample-size", default=10_000, help="Cells in the permutations and resamples.")
@click.option("--lambda1", type=float, multiple=True, help="Sparsity; 0.01. Repeat to cross-validate.")
@click.option("--lambda2", type=float, multiple=True, help="Similarity of states; 0.01. Repeat likewise.")
@click.option("--cross-validate", is_flag=True, help="Try 0.1 to 0.00001 for each penalty not given.")
@click.option("--ridge", default=0.0, help="A penalty on squared weights.")
@click.option("--center", is_flag=True, help="Do not penalise the intercepts.")
@click.option(
    "--weight-share", default=0.9, help="Keep the TFs with this share of a target's squared weights."
)
@click.option("--min-r2", default=0.7, help="Keep the targets with this held-out adjusted R2.")
@click.option("--top-share", default=1.0, help="Activity: count this share of each cell's highest targets.")
@click.option("--top-targets", type=int, metavar="N", help="Activity: count each TF's N strongest targets.")
@click.option(
    "--rank-by", type=click.Choice(["expression", "weight", "r2"]), default="expression", help="For activity."
)
@click.option(
    "--permutations", "n_permutations", default=20, help="Refits to shuffled labels; 0 for no tests."
)
@click.option("--resamples", "n_resamples", default=0, help="Refits that give each edge a frequency.")
@click.option("--clusters", metavar="COLUMN", help="Also give the dissimilarity within these clusters.")
@click.option("--chip", type=options.FILE, help="ChIP-seq intervals to test the regulons against.")
@click.option("--tss", type=options.FILE, help="For --chip: a GTF, or a table with gene, chrom, tss, strand.")
@click.option("--save-imputed", is_flag=True, help="Also write the selected genes' values, as imputed.h5ad.")
@options.out
@options.compute_options
def command(
    data: Any,
    out: Path,
    groupby: str | None,
    states: Path | None,
    order: str | None,
    cross_validate: bool,
    clusters: str | None,
    chip: Path | None,
    tss: Path | None,
    save_imputed: bool,
    **settings: Any,
) -> None:
    """A network for each state, and the TFs that differ between states.

    Writes dissimilarity.tsv (the TFs, by evidence), edges.tsv, activity.tsv, further tables, and
    the whole result as result.regnet.
    """
    import inspect

    from .. import simic
    from ..io import open_dataset, whole_file, write_table

    if groupby and states:
        raise click.UsageError("Give --groupby or --states, not both.")
    if (chip is None) != (tss is None):
        raise click.UsageError("--chip and --tss go together.")
    if groupby is None:
        data, groupby = simic.read_pipeline(data, states), "state"
    for penalty in ("lambda1", "lambda2"):
        settings[penalty] = settings[penalty] or (simic.GRID if cross_validate else 1e-2)
    cluster_labels = (
        _cell_labels(open_dataset(data, groupby=clusters, counts=False, min_cells=1)) if clusters else None
    )

    def taken_by(function: Any) -> dict[str, Any]:
        return {name: settings[name] for name in inspect.signature(function).parameters if name in settings}

    prepared = simic.prepare(
        data, groupby=groupby, order=options.parse_order(order), **taken_by(simic.prepare)
    )
    if save_imputed:
        with whole_file(out / "imputed.h5ad") as path:
            prepared.to_anndata().write_h5ad(path)
    del settings["tfs"]
    result = simic.fit(prepared, **taken_by(simic.fit))
    result.save(out / "result.regnet")
    result.write_tables(out)
    scores = simic.centrality(result)
    write_table(scores, out / "centrality.tsv")
    write_table(simic.compare_centrality(scores), out / "centrality_tests.tsv")
    write_table(simic.activity_summary(result), out / "activity_summary.tsv")
    if cluster_labels is not None:
        table = simic.cluster_dissimilarity(result, cluster_labels)
        write_table(table, out / "cluster_dissimilarity.tsv", index=True)
    if chip:
        write_table(simic.chip_enrichment(result, chip, tss=tss), out / "chip_enrichment.tsv", index=True)


def _cell_labels(dataset: Any) -> Any:
    import pandas as pd

    return pd.Series(dataset.rna.labels, dataset.rna.cells)

"""What the report says about a run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from .. import pl
from ..cregulon.result import STRONG
from ..io import examples

MOST_ROWS = 1000
_FDR = 0.05
_CITATIONS = {
    "cregulon": "cRegulon: Feng et al. (2025), Genome Biology 26:220.",
    "simic": "SimiC: Peng et al. (2022), Communications Biology 5:351.",
    "smogt": "SMOGT: Huang et al. (2025), Briefings in Bioinformatics, doi:10.1093/bib/bbaf664.",
}


@dataclass(frozen=True)
class Table:
    """``frame`` may hold only the first of ``n_rows``."""

    title: str
    note: str
    frame: pd.DataFrame
    n_rows: int | None = None


@dataclass(frozen=True)
class Plot:
    caption: str
    draw: Callable[[], Any]


def findings(run: Any) -> list[Table]:
    makers = {"cregulon": _modules, "simic": _changes, "drivers": _drivers, "smogt": _hierarchy}
    return [make(result) for name, make in makers.items() if (result := getattr(run, name)) is not None]


def _modules(result: Any) -> Table:
    rows = []
    for module, shares in result.association.items():
        strong = shares[shares >= STRONG].sort_values(ascending=False)
        groups = [f"{group} ({share:.2f})" for group, share in strong.items()]
        rows.append((module, examples(groups, 6) or "none", examples(result.module_tfs(module), 12)))
    note = "TFs that act together. The number is the module's share of a group's regulation."
    return Table("TF modules by cell type", note, pd.DataFrame(rows, columns=["module", "groups", "TFs"]))


def _changes(result: Any) -> Table:
    table = result.dissimilarity
    note = (
        f"{(table['fdr'] <= _FDR).sum()} of {len(table)} TFs change their regulation at an FDR of {_FDR}. "
        "Rewiring is the change in weights as a z-score; the dissimilarity of activity is to be read "
        "against its null, from shuffled labels."
    )
    columns = {
        "n_targets": "targets",
        "rewiring": "rewiring",
        "fdr": "FDR",
        "score": "dissimilarity",
        "null": "null",
    }
    top = table.loc[result.top_tfs(10), list(columns)].rename(columns=columns)
    return Table("TFs that change most between states", note, top.rename_axis("TF").reset_index())


def _drivers(result: Any) -> Table:
    top = result.drivers[result.drivers["rank"] <= 6]
    labels = top["tf"].astype(str) + top["fdr"].le(_FDR).map({True: "*", False: ""})
    table = labels.groupby(top["group"], sort=False, observed=True).agg(", ".join)
    note = f"The TFs most often reached by a walk back from each group's marker genes. * FDR at most {_FDR}."
    return Table("Driver TFs", note, table.rename("TFs").reset_index())


def _hierarchy(result: Any) -> Table:
    edges = result.network.groupby("relation", observed=True)["in_prior"]
    table = pd.DataFrame({"edges": edges.size(), "of them in the prior": edges.sum()}).reset_index()
    return Table(
        "TF-enhancer-gene network", "SMOGT's edges among TFs, peaks (CRE) and target genes (TG).", table
    )


def plots(run: Any) -> list[Plot]:
    wanted: list[tuple[Any, Callable[..., Any], str]] = [
        (run.cregulon, pl.association_heatmap, "How much each group uses each module."),
        (run.cregulon, pl.membership_heatmap, "The leading TFs of each module."),
        (run.simic, pl.simic_ranking, "The TFs that change most between states."),
        (run.simic, pl.simic_mean_activity, "Their mean activity in each state."),
        (run.drivers and run.drivers.drivers, pl.drivers, "The driver TFs of each group."),
        (run.cregulon, pl.module_curve, "What each further module explains."),
        (run.simic, pl.simic_r2, "How well TFs explain their targets in held-out cells."),
        (run.smogt, pl.smogt_training, "SMOGT's training."),
    ]
    return [Plot(caption, partial(draw, result)) for result, draw, caption in wanted if result is not None]


def tables(run: Any) -> list[Table]:
    wanted = [
        ("simic", "dissimilarity", "Change of each TF between states", None),
        ("drivers", "drivers", "Drivers", "priority"),
        ("cregulon", "membership", "Membership of TFs in modules", None),
        ("cregulon", "association", "Modules by group", None),
        ("cregulon", "pairs", "TF pairs of each module", "effect"),
        ("cregulon", "network", "Each group's network", "weight"),
        ("simic", "edges", "Each state's network", "weight"),
        ("smogt", "network", "TF-enhancer-gene network", "weight"),
    ]
    found = []
    for stage, name, title, ranked_by in wanted:
        if (result := getattr(run, stage)) is not None:
            frame = getattr(result, name)
            found.append(Table(title, f"{stage}/{name}.tsv", _top_rows(frame, ranked_by), len(frame)))
    return found


def _top_rows(frame: pd.DataFrame, ranked_by: str | None) -> pd.DataFrame:
    if ranked_by is not None:
        values = pd.Series(frame[ranked_by].to_numpy())
        frame = frame.iloc[(values if ranked_by == "priority" else values.abs()).nlargest(MOST_ROWS).index]
    return frame.head(MOST_ROWS).reset_index(drop=not any(frame.index.names), allow_duplicates=True)


def left_out(run: Any) -> pd.DataFrame:
    entries = pd.concat([result.left_out.assign(stages=name) for name, result in run.finished().items()])
    keys = ["count", "what", "reason", "examples"]
    return entries.groupby(keys, sort=False, as_index=False)["stages"].agg(", ".join)


def stages(run: Any) -> pd.DataFrame:
    words = {True: "yes", False: "no"}
    rows = [
        (name, run.seconds[name], words[bool(getattr(result, "converged", True))])
        for name, result in run.finished().items()
    ]
    return pd.DataFrame(rows, columns=["stage", "seconds", "converged"])


def citations(run: Any) -> list[str]:
    methods = [citation for name, citation in _CITATIONS.items() if name in run.finished()]
    return [*methods, f"This implementation: regnet_fast {run.versions['regnet_fast']}."]

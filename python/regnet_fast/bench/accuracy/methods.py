"""This library's methods, with their defaults. One that cannot use the inputs returns no answer."""

import pandas as pd

from ... import cregulon, io, pp, simic, smogt, walk
from .inputs import Answers, Inputs, edge_scores


def by_cregulon(inputs: Inputs, rng: int, n_threads: int) -> Answers:
    if inputs.atac is None or inputs.groupby is None:
        return {}
    priors = {name: inputs.priors[name] for name in ("tss", "binding")}
    result = cregulon.fit(
        inputs.multiome, groupby=inputs.groupby, tfs=inputs.tfs, **priors, rng=rng, n_threads=n_threads
    )
    network = io.sum_over_elements(result.regulations())
    return {"edges": edge_scores(network, inputs), "modules": result.membership} | _drivers(
        network, inputs, n_threads
    )


def by_simic(inputs: Inputs, rng: int, n_threads: int) -> Answers:
    if inputs.states is None:
        return {}
    result = simic.fit(
        inputs.rna,
        groupby=inputs.states,
        tfs=inputs.tfs,
        targets=inputs.targets,
        normalize=inputs.counts,
        rng=rng,
        n_threads=n_threads,
    )
    answers = {"edges": edge_scores(result.edges, inputs), "rewiring": result.dissimilarity["rewiring"]}
    return answers | _drivers(io.to_decoupler(result), inputs, n_threads)


def by_smogt(inputs: Inputs, rng: int, n_threads: int) -> Answers:
    if inputs.atac is None:
        return {}
    # A binding table may name factors that are not expressed, and SMOGT learns from those too.
    tfs = inputs.tfs if isinstance(inputs.priors["binding"], str) else None
    result = smogt.fit(
        inputs.multiome,
        groupby=inputs.groupby,
        tfs=tfs,
        **inputs.priors,
        n_peaks=None,
        rng=rng,
        n_threads=n_threads,
    )
    answers = {
        "edges": edge_scores(result.regulations(), inputs),
        "binding": result.binding_scores(inputs.tfs.intersection(result.names("TF"))),
    }
    if inputs.pairs is not None:
        known = inputs.pairs[inputs.pairs.isin(set(result.names("CRE"))).all(axis=1)]
        scores = pd.Series(result.contact_scores(known["peak1"], known["peak2"]), known.index)
        answers["contacts"] = scores.reindex(inputs.pairs.index, fill_value=0.0)
    if inputs.groupby is not None:
        answers["drivers"] = _by_group(smogt.drivers(result, n_threads=n_threads))
    return answers


def _drivers(network: pd.DataFrame, inputs: Inputs, n_threads: int) -> Answers:
    if inputs.groupby is None:
        return {}
    markers = pp.markers(inputs.rna, groupby=inputs.groupby, normalize=inputs.counts, n_threads=n_threads)
    return {"drivers": _by_group(walk.drivers(network, markers, n_threads=n_threads))}


def _by_group(drivers: pd.DataFrame) -> pd.DataFrame:
    return drivers.astype({"group": str, "tf": str}).pivot(index="group", columns="tf", values="priority")

"""The four requests of HuMMuS, on a network of TFs, CREs and genes."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from .each import from_each
from .multilayer import Multilayer
from .result import Aggregate, SeedScores

Request = Literal["target_genes", "binding_regions", "grn", "enhancers"]

# Seeds, output, and the jumps from TF, from CRE and from gene, each towards (TF, CRE, gene).
_REQUESTS: dict[str, tuple[int, int, list[list[float]]]] = {
    "target_genes": (0, 2, [[1 / 2, 1 / 2, 0], [0, 1 / 2, 1 / 2], [0, 1 / 2, 1 / 2]]),
    "binding_regions": (0, 1, [[1 / 2, 1 / 2, 0], [1 / 2, 1 / 2, 0], [0, 1, 0]]),
    "grn": (2, 0, [[1 / 2, 1 / 2, 0], [1 / 3, 1 / 3, 1 / 3], [0, 1 / 2, 1 / 2]]),
    "enhancers": (2, 1, [[0, 1, 0], [0, 1, 0], [0, 1, 0]]),
}


def hummus(
    network: Multilayer,
    request: Request,
    seeds: Iterable[str] | None = None,
    *,
    roles: tuple[str, str, str] | None = None,
    restart: float = 0.7,
    aggregate: Aggregate = "gmean",
    top: int | None = None,
    n_threads: int | None = None,
    device: str = "cpu",
) -> SeedScores:
    """One of the four HuMMuS requests, on a network of TFs, CREs and genes.

    Parameters
    ----------
    request
        ``target_genes`` (TF to genes), ``binding_regions`` (TF to CREs), ``grn`` (gene to TFs) or
        ``enhancers`` (gene to CREs).
    roles
        The names of the TF, CRE and gene multiplexes. By default the network's three, in their order.
    seeds, aggregate, top
        As in `from_each`.
    """
    if request not in _REQUESTS:
        raise ValueError(f"request must be one of {', '.join(_REQUESTS)}, not {request!r}.")
    names = list(network.multiplexes)
    order = list(roles or names)
    if len(names) != 3 or sorted(order) != sorted(names):
        raise ValueError(
            f"A request needs three multiplexes, as roles (TF, CRE, gene). The network has {names}."
        )
    linked = {frozenset(pair) for pair in network.links}
    if not {frozenset(order[:2]), frozenset(order[1:])} <= linked:
        raise ValueError(
            f"{order[1]!r} has no links to both other multiplexes: give roles as (TF, CRE, gene)."
        )
    source, output, jumps_from = _REQUESTS[request]
    role = [order.index(name) for name in names]
    return from_each(
        network,
        seeds,
        source=order[source],
        output=order[output],
        restart=restart,
        jumps=np.transpose(jumps_from)[np.ix_(role, role)],
        aggregate=aggregate,
        top=top,
        n_threads=n_threads,
        device=device,
    )

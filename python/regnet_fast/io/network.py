"""The network table, in which the methods and other tools meet."""

import pandas as pd

from .tables import Table, read_table

_ALIASES = {
    "source": ["tf", "regulator", "from"],
    "target": ["gene", "tg", "to"],
    "weight": ["importance", "score", "coef_mean", "importance_tf2g", "tf2g_importance", "mor"],
    "cre": ["region", "peak"],
    "group": ["state", "cluster", "cell_type"],
}


def read_network(source: Table, *, categorical: bool = False) -> pd.DataFrame:
    """A network as ``source, target, weight``, with ``cre`` and ``group`` if it has them.

    The column names of pySCENIC, SCENIC+, CellOracle, decoupler and GRETA are understood. Without
    weights, every edge weighs 1. With ``categorical``, names are categories, which a large network
    is faster to group by.
    """
    name = pd.Categorical if categorical else str
    network = read_table(
        source,
        {"source": name, "target": name},
        optional={"weight": float, "cre": name, "group": name},
        aliases=_ALIASES,
        what="network",
    )
    if "weight" not in network:
        network.insert(2, "weight", 1.0)
    if (blank := network["weight"].isna()).any():
        edge = network[blank].iloc[0]
        raise ValueError(f"the network's edge from {edge['source']} to {edge['target']} has no weight")
    return network


def sum_over_elements(network: pd.DataFrame) -> pd.DataFrame:
    """Each pair once in each group: the weights of a pair's CREs add up."""
    if "cre" not in network:
        return network
    keys = [name for name in ("source", "target", "group") if name in network]
    return network.groupby(keys, sort=False, observed=True, as_index=False)[["weight"]].sum()

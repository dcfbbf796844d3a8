"""Whether chosen genes or peaks fall in known sets more often than the background does."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from regnet_fast.io import LeftOut, match_names, open_text


def read_gmt(path: str | Path) -> dict[str, list[str]]:
    """Read gene sets: on each line a name, a description and the genes, parted by tabs."""
    sets: dict[str, list[str]] = {}
    with open_text(path) as stream:
        lines = stream.readlines()
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        name, *rest = (field.strip() for field in line.split("\t"))
        if not rest:
            raise ValueError(
                f"Line {number} of {path} is not GMT: a name, a description, then genes, by tabs."
            )
        if name in sets:
            raise ValueError(f"Line {number} of {path} repeats the set name {name!r}. Rename one of the two.")
        sets[name] = list(dict.fromkeys(filter(None, rest[1:])))
    if not sets:
        raise ValueError(f"{path} holds no gene set.")
    return sets


def enrichment(
    selected: Iterable[str], sets: Mapping[str, Iterable[str]] | str | Path, *, background: Iterable[str]
) -> pd.DataFrame:
    """Test each set for more of the `selected` genes than chance gives (one-sided, hypergeometric).

    Parameters
    ----------
    sets
        Genes by set name, or a GMT file. Only a set's genes in `background` count.
    background
        Every gene that could have been selected.

    Returns
    -------
    ``set, size, overlap, fold, p_value, fdr, members``, most significant first.
    """
    return Sets.of_genes(sets, background).test(selected)


def region_enrichment(
    selected: Iterable[str], regions: pd.DataFrame | Mapping[str, pd.DataFrame], *, background: Iterable[str]
) -> pd.DataFrame:
    """As `enrichment`, for peaks: a set is the background peaks that overlap some regions.

    `regions` is a table of ``chrom, start, end`` (0-based, half-open), or several such tables by name.
    """
    from regnet_fast.genome import overlap_peaks

    named = {"regions": regions} if isinstance(regions, pd.DataFrame) else regions
    if not named or any({"chrom", "start", "end"} - set(table) for table in named.values()):
        raise ValueError("regions must be a table with the columns chrom, start and end, or several by name.")
    universe = pd.Index(_names(background, "background")).unique()
    intervals = pd.concat([table[["chrom", "start", "end"]] for table in named.values()])
    owners = np.repeat(np.arange(len(named)), [len(table) for table in named.values()])
    hits = overlap_peaks(universe, intervals, what="regions", left_out=LeftOut())
    return Sets.of_pairs(named, universe, owners[hits["interval"]], hits["peak"].to_numpy()).test(selected)


def _names(names: Iterable[str], what: str) -> list[str]:
    if isinstance(names, str):
        raise ValueError(f"{what} must be a list of names, not the one string {names!r}.")
    return list(names)


@dataclass(frozen=True)
class Sets:
    """Sets within a background, ready for any number of tests. ``members`` is set x background."""

    names: pd.Index
    universe: pd.Index
    members: sparse.csr_array

    @classmethod
    def of_genes(cls, sets: Mapping[str, Iterable[str]] | str | Path, background: Iterable[str]) -> "Sets":
        named = read_gmt(sets) if isinstance(sets, str | Path) else sets
        genes = [_names(members, "Each set") for members in named.values()]
        universe = pd.Index(_names(background, "background")).unique()
        members = match_names(chain.from_iterable(genes), universe, "genes of the sets")
        owners = np.repeat(np.arange(len(genes)), [len(names) for names in genes])
        return cls.of_pairs(named, universe, owners[members >= 0], members[members >= 0])

    @classmethod
    def of_pairs(
        cls, names: Iterable[str], universe: pd.Index, owners: np.ndarray, members: np.ndarray
    ) -> "Sets":
        """Set ``owners[i]`` holds ``universe[members[i]]``."""
        index = pd.Index(list(names))
        entries = np.ones(len(owners), bool), (owners, members)
        return cls(index, universe, sparse.csr_array(entries, (len(index), len(universe))))

    def test(self, selected: Iterable[str]) -> pd.DataFrame:
        from scipy.stats import false_discovery_control, hypergeom

        chosen, total = self._positions(selected), len(self.universe)
        hits = self.members[:, chosen]
        size, overlap = (np.diff(rows.indptr).astype(np.int64) for rows in (self.members, hits))
        table = pd.DataFrame({"set": self.names, "size": size, "overlap": overlap})
        table["fold"] = overlap * total / (np.maximum(size, 1) * len(chosen))
        # Many sets share a size and an overlap, and each tail is costly.
        cases, case_of_set = np.unique(np.column_stack([overlap, size]), axis=0, return_inverse=True)
        tails = hypergeom.sf(cases[:, 0] - 1, total, cases[:, 1], len(chosen))
        table["p_value"] = tails.clip(0, 1)[case_of_set.ravel()]
        table["fdr"] = 1.0
        table.loc[size > 0, "fdr"] = false_discovery_control(table["p_value"][size > 0])
        shared = self.universe[chosen[hits.sorted_indices().indices]].tolist()
        table["members"] = [", ".join(shared[start:end]) for start, end in pairwise(hits.indptr.tolist())]
        return table.sort_values("p_value", kind="stable", ignore_index=True)

    def _positions(self, selected: Iterable[str]) -> np.ndarray:
        wanted = pd.Index(_names(selected, "selected")).unique()
        if wanted.empty:
            raise ValueError("selected is empty, so there is nothing to test.")
        positions = match_names(wanted, self.universe, "selected names")
        LeftOut().add("selected names", "not in the background", wanted[positions < 0])
        return np.flatnonzero(np.bincount(positions[positions >= 0]))

"""The record of what a fit did not use."""

from collections.abc import Iterable
from numbers import Integral

import pandas as pd

from ..runtime import log
from .names import examples


class LeftOut:
    """Counts of dropped cells, genes and peaks: each is logged once and kept in the result."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, str, int, str], None] = {}

    def add(self, what: str, reason: str, items: int | Iterable[object]) -> None:
        """Record ``items``, a count or the names themselves, as in ``add("cells", "no label", 12)``."""
        names = [] if isinstance(items, int | Integral) else list(items)
        count = int(items) if isinstance(items, int | Integral) else len(names)
        entry = (what, reason, count, examples(names))
        if count and entry not in self._entries:
            self._entries[entry] = None
            log.warning("Left out %s %s: %s%s", f"{count:,}", what, reason, f" ({entry[3]})" if names else "")

    def copy(self) -> "LeftOut":
        twin = LeftOut()
        twin._entries = dict(self._entries)
        return twin

    def frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(list(self._entries), columns=["what", "reason", "count", "examples"])
        return frame.astype({"count": "int64"})

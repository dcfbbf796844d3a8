"""The base of the results that are derived from a SMOGT fit."""

from typing import Any

from regnet_fast.io import Result


class Derived(Result):
    def annotate(self, data: Any, *, key_added: str | None = None) -> None:
        """As for any result, but under the class's name, so that the fit's own entry in ``uns`` stays."""
        super().annotate(data, key_added=key_added or type(self).__name__.lower())

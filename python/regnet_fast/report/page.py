"""Filling the report's template."""

import base64
import hashlib
from importlib.resources import files
from io import BytesIO
from typing import Any

import jinja2
import pandas as pd

from ..io import FilePath, whole_file
from ..pl import style
from . import content


def write_report(run: Any, path: FilePath) -> None:
    """Write the result of ``rf.run`` as one page that needs no network."""
    folder = files(__package__)
    script = (folder / "report.js").read_text("utf-8")
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"picture": _picture, "cells": _cells}
    page = templates.from_string((folder / "report.html").read_text("utf-8")).render(
        run=run,
        findings=content.findings(run),
        plots=content.plots(run),
        tables=content.tables(run),
        left_out=content.left_out(run),
        stages=content.stages(run),
        citations=content.citations(run),
        style=(folder / "report.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with whole_file(path) as partial:
        partial.write_text(page, "utf-8")


def _picture(plot: content.Plot) -> str:
    image = BytesIO()
    style.save(plot.draw(), image, file_format="svg")
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def _cells(table: pd.DataFrame) -> list[list[str]]:
    return [[_text(value) for value in row] for row in table.astype(object).to_numpy().tolist()]


def _text(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.3g}" if isinstance(value, float) else str(value)

"""The output folder: a subfolder for each stage, which counts only once its result file is there."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..io import Result, load
from ..io.files import RESULT, STAGE_RECORD

REPORT = "report.html"
_STAGING = ".unfinished"


class Folder:
    """``inputs`` holds, for each stage, the fingerprints of all that its result depends on."""

    def __init__(self, path: Path, inputs: Mapping[str, dict[str, Any]], overwrite: bool) -> None:
        self.path, self._inputs = path, json.loads(json.dumps(inputs))
        self._replacing = overwrite
        if not overwrite and (conflict := self._conflict()):
            raise ValueError(
                f"{path} {conflict}: choose another folder, or pass --overwrite (overwrite=True)"
            )

    def finished(self, stage: str) -> tuple[Result, float] | None:
        """A stage's saved result, and the seconds that it took."""
        if self._replacing or not (self.path / stage / RESULT).exists():
            return None
        return load(self.path / stage / RESULT), self._record(stage)["seconds"]

    def keep(self, stage: str, result: Result, seconds: float) -> None:
        """Save a stage. Results that it replaces are removed only once it is safely on disk."""
        staging = self.path / _STAGING
        shutil.rmtree(staging, ignore_errors=True)
        try:
            result.write_tables(staging)
            result.save(staging / RESULT)
            tables = sorted(path.name for path in staging.glob("*.tsv"))
            record = {"inputs": self._inputs[stage], "seconds": seconds, "tables": tables}
            (staging / STAGE_RECORD).write_text(json.dumps(record, indent=1))
            for old in self._inputs if self._replacing else [stage]:
                self._remove(old)
            self._replacing = False
            (self.path / stage).mkdir(exist_ok=True)
            for name in (STAGE_RECORD, *tables, RESULT):
                (staging / name).replace(self.path / stage / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _record(self, stage: str) -> dict[str, Any]:
        path = self.path / stage / STAGE_RECORD
        return json.loads(path.read_text()) if path.exists() else {}

    def _remove(self, stage: str) -> None:
        """Remove what a run wrote there, and nothing of the user's."""
        folder = self.path / stage
        written = self._record(stage).get("tables", [])
        for path in (
            self.path / REPORT,
            folder / RESULT,
            *(p for p in folder.glob("*.tsv") if p.name in written),
            folder / STAGE_RECORD,
        ):
            path.unlink(missing_ok=True)
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()

    def _conflict(self) -> str | None:
        for stage, inputs in self._inputs.items():
            folder, saved = self.path / stage, self._record(stage).get("inputs")
            if saved is None and folder.exists() and any(folder.iterdir()):
                return f"has a folder '{stage}' that no run wrote"
            if saved is None or not (folder / RESULT).exists():
                continue
            if changed := [name for name in {**inputs, **saved} if inputs.get(name) != saved.get(name)]:
                return f"holds the results of another run (changed: {', '.join(changed)})"
        if (self.path / REPORT).exists() and not any(map(self._record, self._inputs)):
            return f"has a {REPORT} that no run wrote"
        return None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs out of the folder. The system releases the lock if this one is killed."""
    path.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(path / ".lock", timeout=0):
            yield
    except Timeout as error:
        raise ValueError(
            f"another run is writing to {path}: wait for it, or choose another folder"
        ) from error

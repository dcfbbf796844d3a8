"""The output folder of a single-method command, which holds the files of one run and those it built on.

A record in the folder names what each run wrote. Only those files are ever removed, and only if unchanged.
"""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..io import examples
from ..io.files import RESULT, STAGE_RECORD, file_digest, whole_file
from ..runtime import log

_RECORD = ".regnet-fast.json"

# The digest of each file, by its path within the folder.
Run = dict[str, str]


@contextmanager
def replacing(folder: Path, inputs: set[Path]) -> Iterator[Path]:
    """A folder in which to write. Its files then take the place of earlier runs' in ``folder``."""
    staging, finished = folder / f".unfinished-{secrets.token_hex(4)}", False
    try:
        yield staging
        finished = True
    finally:
        written = _digests(staging, {path.relative_to(staging).as_posix() for path in staging.rglob("*")})
        # A saved fit is worth keeping even if a table after it failed.
        if written and (finished or _results(written)):
            _publish(staging, folder, written, inputs)
        shutil.rmtree(staging, ignore_errors=True)


def _publish(staging: Path, folder: Path, written: Run, inputs: set[Path]) -> None:
    sources = []
    for run in _earlier_runs(folder):
        read = {name for name in run if (folder / name).resolve() in inputs}
        if read and not _results(run) & written.keys():
            sources.append({name: digest for name, digest in run.items() if name not in written})
        else:
            for name, digest in _digests(folder, run.keys() - written.keys() - read).items():
                if digest == run[name]:
                    (folder / name).unlink()
                    with suppress(OSError):  # its folder holds more
                        os.removedirs((folder / name).parent)
    with whole_file(folder / _RECORD) as record:
        record.write_text(json.dumps([*sources, written], indent=1))
    for name in written:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(folder / name)
    known = inputs | {(folder / name).resolve() for run in (*sources, written) for name in run}
    places = {(folder / name).parent for name in written}
    beside = sorted(path for place in places for path in place.glob("[!.]*") if path.is_file())
    if others := [path.name for path in beside if path.resolve() not in known]:
        log.warning("%s also holds files that are not from this run: %s", folder, examples(others, 8))


def _earlier_runs(folder: Path) -> list[Run]:
    runs = json.loads((folder / _RECORD).read_text()) if (folder / _RECORD).exists() else []
    if (folder / STAGE_RECORD).exists():
        # Were its record left, `run` would resume from this command's result as from its own.
        names = {STAGE_RECORD, RESULT, *json.loads((folder / STAGE_RECORD).read_text())["tables"]}
        runs.append(_digests(folder, names))
    return runs


def _digests(folder: Path, names: set[str]) -> Run:
    """Of those names that are files within the folder."""
    paths = {name: folder / name for name in sorted(names)}
    return {
        name: file_digest(path)
        for name, path in paths.items()
        if path.is_file() and path.resolve().is_relative_to(folder.resolve())
    }


def _results(run: Run) -> set[str]:
    return {name for name in run if name.endswith(".regnet")}

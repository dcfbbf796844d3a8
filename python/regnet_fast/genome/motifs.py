"""Motifs from JASPAR's collection, or from a JASPAR, MEME or HOMER file."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from ..io import open_text

JASPAR_RELEASE = "JASPAR2024"
# The latest version of each CORE motif. pyjaspar's fetch_motifs asks many questions about each.
_JASPAR_COUNTS = """
    SELECT base_id || '.' || version, name, data.val
    FROM (SELECT id, base_id, max(version) AS version, name, collection FROM matrix GROUP BY base_id)
    JOIN matrix_data AS data USING (id)
    WHERE collection = 'CORE' AND id IN (SELECT id FROM matrix_annotation WHERE tag = 'tax_group' AND val = ?)
    ORDER BY id, data.col, data.row
"""
_ROW = re.compile(r"([ACGT]\s*[:|]?\s*)?\[?([-+\d\s.eE]*\d[\s.]*)\]?")
_PSEUDOCOUNT = 0.8  # spread over the four bases of a column of counts
_LEAST_PROBABILITY = 0.001  # as in HOMER's files


@dataclass(frozen=True, eq=False)
class Motif:
    """A motif, with the TFs that bind it.

    Attributes
    ----------
    probabilities
        Width x 4, for A, C, G and T; none is zero.
    threshold
        The lowest score of a site (natural-log odds), where the file gives one.
    """

    name: str
    tfs: tuple[str, ...]
    probabilities: np.ndarray = field(repr=False)
    threshold: float | None = None


def jaspar_motifs(taxon: str = "vertebrates") -> list[Motif]:
    """JASPAR 2024's CORE motifs of vertebrates, plants, insects, nematodes, fungi or urochordates."""
    motifs = list(_fetch_jaspar(taxon))
    if not motifs:
        raise ValueError(
            f"JASPAR has no motifs of {taxon!r}: choose vertebrates, plants, insects, nematodes, fungi or "
            "urochordates."
        )
    return motifs


@cache
def _fetch_jaspar(taxon: str) -> tuple[Motif, ...]:
    from pyjaspar import jaspardb

    with closing(jaspardb(release=JASPAR_RELEASE).conn) as database:
        counts = database.execute(_JASPAR_COUNTS, [taxon]).fetchall()
    return tuple(
        Motif(identifier, _factors(name), _probabilities(np.reshape([row[2] for row in rows], (-1, 4))))
        for (identifier, name), rows in groupby(counts, lambda row: row[:2])
    )


def default_tfs() -> list[str]:
    """The TFs that JASPAR's vertebrate motifs name, in upper case. Matching to genes ignores case."""
    return sorted({tf.upper() for motif in jaspar_motifs() for tf in motif.tfs})


def read_motifs(path: str | Path) -> list[Motif]:
    """Read a JASPAR, MEME or HOMER file, plain or gzipped. Its content tells which it is."""
    motifs = []
    for number, header, rows in _records(Path(path)):
        try:
            motifs.append(_motif(header, rows))
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: cannot read the motif {header!r}: {error}.") from None
    if not motifs:
        raise ValueError(f"{path} holds no motif: no line starts with '>' (JASPAR, HOMER) or 'MOTIF' (MEME).")
    return motifs


def _records(path: Path) -> Iterator[tuple[int, str, list[str]]]:
    with open_text(path) as file:
        lines = [line.strip() for line in file]
    starts = [number for number, line in enumerate(lines) if line.startswith((">", "MOTIF"))]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        yield start + 1, lines[start], [line for line in lines[start + 1 : end] if line and line[0] != "#"]


def _motif(header: str, lines: list[str]) -> Motif:
    if header.startswith("MOTIF"):
        return _meme(header, lines)
    fields = header[1:].split("\t")
    if len(fields) > 2 and not any("[" in line for line in lines):
        return Motif(fields[1], _homer_factors(fields[1]), _probabilities(_matrix(lines)), float(fields[2]))
    if all(line[0] in "ACGT" for line in lines):
        lines = sorted(lines)
    identifier, name = _names(header[1:])
    return Motif(identifier, _factors(name), _probabilities(_matrix(lines).T))


def _meme(header: str, lines: list[str]) -> Motif:
    starts = [number for number, line in enumerate(lines) if line.startswith("letter-probability")]
    if not starts:
        raise ValueError("it has no letter-probability matrix")
    stated = dict(re.findall(r"(\w+)\s*=\s*([\d.]+)", lines[starts[0]]))
    matrix = _matrix([line for line in lines[starts[0] + 1 :] if _ROW.fullmatch(line)])
    if len(matrix) != int(stated.get("w", len(matrix))):
        raise ValueError(f"it has {len(matrix)} rows of numbers, but w= {stated['w']}")
    identifier, name = _names(header.removeprefix("MOTIF"))
    return Motif(identifier, _factors(name), _probabilities(matrix * (float(stated.get("nsites", 1)) or 1)))


def _names(header: str) -> tuple[str, str]:
    """A motif's identifier and its TF's name, which may be one word."""
    words = header.split()[:2]
    if not words:
        raise ValueError("it has no name")
    return words[0], words[-1]


def _matrix(lines: list[str]) -> np.ndarray:
    rows = []
    for line in lines:
        if not (match := _ROW.fullmatch(line)):
            raise ValueError(f"{line[:60]!r} is not a row of numbers")
        rows.append([float(value) for value in match[2].split()])
    if len({len(row) for row in rows}) != 1:
        raise ValueError("its rows are missing or differ in length")
    return np.array(rows)


def _probabilities(matrix: np.ndarray) -> np.ndarray:
    if matrix.shape[1] != 4:
        raise ValueError(f"it has {matrix.shape[1]} values for a position, where DNA needs 4")
    if not (np.isfinite(matrix).all() and (matrix >= 0).all() and matrix.any()):
        raise ValueError("it must hold counts or probabilities, not scores")
    are_counts = matrix.sum(axis=1).max() > 1.5
    smooth = matrix + _PSEUDOCOUNT / 4 if are_counts else np.maximum(matrix, _LEAST_PROBABILITY)
    return smooth / smooth.sum(axis=1, keepdims=True)


def _factors(name: str) -> tuple[str, ...]:
    """``FOS::JUN`` names two TFs. JASPAR's ids and variants, and HOCOMOCO's suffixes, are dropped."""
    name = re.sub(r"^MA\d+\.\d+[._]|\(var\.\d+\)|(_HUMAN|_MOUSE)?\.H1\d[A-Z]+\..*", "", name)
    return tuple(dict.fromkeys(name.split("::")))


def _homer_factors(name: str) -> tuple[str, ...]:
    """The TFs of names such as ``Oct4:Sox17(POU,HMG)/source`` and ``TEAD4_ETV7_1/source``."""
    words = re.split(r"[:_+]+", re.split(r"[(/]", name)[0])
    return tuple(dict.fromkeys(word for word in words if word and not word.isdigit())) or (name,)

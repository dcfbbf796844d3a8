"""A simulated atlas of any size, written to disk in bounded memory."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..io import whole_file, write_table
from ..runtime import Workers
from . import evidence
from .cells import as_mudata, draw_groups, label_cells, quiet_mudata
from .circuit import Circuit, build_circuit, spread
from .truth import Truth, describe

_CELLS_A_BLOCK = 4_096
_CELLS_A_PROFILE, _FEWEST_PROFILES = 256, 600
_VALUES_A_CHUNK = 1 << 18
_DEPTH_STEPS = 1 << 14


@dataclass(frozen=True)
class Atlas:
    """The files of an atlas (``data`` is the h5mu), and what was planted in it."""

    data: Path
    tfs: Path
    tss: Path
    binding: Path
    truth: Truth


@dataclass(frozen=True)
class _Block:
    """Cells that are written together. Those of one profile share a draw of TF activity."""

    groups: np.ndarray
    states: np.ndarray
    profile_of_cell: np.ndarray
    rng: np.random.Generator


def write_atlas(
    path: str | Path,
    *,
    n_cells: int = 100_000,
    n_groups: int = 54,
    n_states: int = 3,
    n_tfs: int = 700,
    n_genes: int = 19_300,
    n_peaks: int = 150_000,
    n_modules: int = 25,
    values_a_cell: int = 1_000,
    rng: int | np.random.Generator | None = 0,
    n_threads: int | None = None,
) -> Atlas:
    """Write paired counts from the circuit of :func:`simulate` to an h5mu file, with its tables beside it.

    To be quick, up to 256 cells share a draw of TF activity, and differ only in depth and Poisson noise.
    The circuit depends on the seed but not on ``n_cells``.

    Parameters
    ----------
    values_a_cell
        About how many non-zero values a cell has in each modality. Each takes 8 bytes on disk.
    """
    path = Path(path)
    if n_cells < n_groups or not 0 < values_a_cell <= min(n_tfs + n_genes, n_peaks) / 2:
        raise ValueError(
            "n_cells must be at least n_groups, and values_a_cell at most half the genes and peaks."
        )
    _require_disk(path, 16 * n_cells * values_a_cell)
    structure, priors, noise = np.random.default_rng(rng).spawn(3)
    sizes = {"n_tfs": n_tfs, "n_genes": n_genes, "n_peaks": n_peaks, "n_modules": n_modules}
    circuit = build_circuit(n_groups=n_groups, n_states=n_states, **sizes, rng=structure)
    blocks = _plan(n_cells, n_groups, n_states, noise)
    groups = np.concatenate([block.groups[block.profile_of_cell] for block in blocks])
    states = np.concatenate([block.states[block.profile_of_cell] for block in blocks])
    obs = label_cells(groups, states, n_groups, n_states)
    with whole_file(path) as partial:
        _write_counts(
            partial, obs, circuit, blocks, _scales(circuit, values_a_cell, noise), Workers(n_threads)
        )
    tfs, tss, binding = (path.with_name(f"{path.stem}_{name}.tsv") for name in ("tfs", "tss", "binding"))
    write_table(circuit.tfs.to_frame(), tfs, header=False)
    write_table(circuit.layout.genes, tss)
    write_table(evidence.binding_prior(circuit, priors), binding)
    return Atlas(
        path,
        tfs,
        tss,
        binding,
        describe(circuit, obs["cell_type"].cat.categories, obs["state"].cat.categories),
    )


def _require_disk(path: Path, n_bytes: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if n_bytes > (free := shutil.disk_usage(path.parent).free):
        raise OSError(
            f"The atlas needs {n_bytes / 1e9:,.1f} GB, and {path.parent} has {free / 1e9:,.1f} GB free."
        )


def _plan(n_cells: int, n_groups: int, n_states: int, rng: np.random.Generator) -> list[_Block]:
    n_profiles = min(n_cells, max(n_cells // _CELLS_A_PROFILE, _FEWEST_PROFILES, n_groups))
    groups, states = draw_groups(n_profiles, n_groups, rng), rng.permutation(n_profiles) % n_states
    sizes = np.diff(np.arange(n_profiles + 1) * n_cells // n_profiles)
    parts = np.array_split(np.arange(n_profiles), -(-n_cells // _CELLS_A_BLOCK))
    return [
        _Block(
            groups[part], states[part], rng.permutation(np.repeat(np.arange(len(part)), sizes[part])), seed
        )
        for part, seed in zip(parts, rng.spawn(len(parts)), strict=True)
    ]


def _scales(circuit: Circuit, values_a_cell: int, rng: np.random.Generator) -> list[float]:
    """The factor on each modality's rates that gives a typical cell this many non-zero values."""
    groups = rng.integers(len(circuit.regulators.association), size=4)
    scales = []
    for rates in circuit.expected(circuit.regulators.activity(groups, rng), 0):
        scale = values_a_cell / rates.sum(axis=1).mean()
        for _ in range(10):
            scale *= values_a_cell / -np.expm1(-scale * rates).sum(axis=1).mean()
        scales.append(float(scale))
    return scales


def _write_counts(
    path: Path,
    obs: pd.DataFrame,
    circuit: Circuit,
    blocks: list[_Block],
    scales: list[float],
    workers: Workers,
) -> None:
    """Let mudata write empty matrices, then grow them."""
    import h5py

    rna, atac = (sparse.csr_array((len(obs), width), dtype=np.float32) for width in circuit.links.shape)
    with quiet_mudata():
        as_mudata(rna, atac, obs, circuit).write_h5mu(path)
    with h5py.File(path, "r+") as file:
        matrices = [file[f"mod/{name}/X"] for name in ("rna", "atac")]
        for matrix in matrices:
            for name, dtype in [("data", np.float32), ("indices", np.int32), ("indptr", np.int64)]:
                del matrix[name]
                matrix.create_dataset(
                    name, (int(name == "indptr"),), dtype, maxshape=(None,), chunks=(_VALUES_A_CHUNK,)
                )
        for counts in workers.map(_draw_block, blocks, circuit, scales, label="atlas"):
            for matrix, rows in zip(matrices, counts, strict=True):
                _append(matrix["indptr"], rows.indptr[1:].astype(np.int64) + len(matrix["data"]))
                _append(matrix["indices"], rows.indices)
                _append(matrix["data"], rows.data)


def _append(dataset: Any, values: np.ndarray) -> None:
    start = len(dataset)
    dataset.resize((start + len(values),))
    dataset[start:] = values


def _draw_block(block: _Block, circuit: Circuit, scales: list[float]) -> list[sparse.csr_array]:
    rng, n_cells = block.rng, len(block.profile_of_cell)
    activity, depth = circuit.regulators.activity(block.groups, rng), spread(0.35, n_cells, rng)
    parts: tuple[list[sparse.csr_array], ...] = [], []
    for profile, state in enumerate(block.states):
        depths = depth[block.profile_of_cell == profile]
        for part, rates, scale in zip(
            parts, circuit.expected(activity[[profile]], state), scales, strict=True
        ):
            part.append(_deal_reads(scale * rates[0], depths, rng))
    row_of_cell = np.argsort(np.argsort(block.profile_of_cell, kind="stable"))
    return [sparse.vstack(part, format="csr")[row_of_cell] for part in parts]


def _deal_reads(rates: np.ndarray, depths: np.ndarray, rng: np.random.Generator) -> sparse.csr_array:
    """Poisson counts with mean ``depth x rate``: each feature's reads are dealt out, so no zero is drawn."""
    starts = np.r_[0, np.cumsum(rng.poisson(rates * depths.sum()))].astype(np.int32)
    tickets = np.repeat(
        np.arange(len(depths), dtype=np.int32), np.ceil(_DEPTH_STEPS * depths / depths.sum()).astype(int)
    )
    cells = tickets.take(rng.integers(len(tickets), size=starts[-1], dtype=np.int32))
    counts = sparse.csc_array(
        (np.ones(len(cells), np.float32), cells, starts), shape=(len(depths), len(rates))
    ).tocsr()
    counts.sum_duplicates()
    return counts

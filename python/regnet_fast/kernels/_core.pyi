from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

MAX_CSI_SIZE: int
SYMMETRY_TOLERANCE: float

class PackedEffects:
    def __init__(self, n_tfs: int) -> None: ...
    def append(self, matrices: NDArray[np.floating], n_threads: int) -> None: ...
    @property
    def n_tfs(self) -> int: ...
    @property
    def n_groups(self) -> int: ...
    @property
    def energy(self) -> float: ...

def csi(corr: NDArray[np.float64], *, margin: float, n_threads: int, cuda: bool) -> NDArray[np.float64]: ...
def factorize(
    effects: PackedEffects,
    starts: Sequence[tuple[NDArray[np.float64], NDArray[np.float64]]],
    *,
    max_iter: int,
    tol: float,
    n_threads: int,
    cuda: bool,
    progress: Callable[[int], None],
) -> list[tuple[NDArray[np.float64], NDArray[np.float64], float, int, bool]]: ...
def instruction_sets() -> list[str]: ...
def instruction_set() -> str: ...
def use_instruction_set(name: str) -> None: ...
def cuda_status() -> str: ...
def cuda_device_name() -> str: ...
def standardize(
    scores: NDArray[np.float32],
) -> tuple[bool, NDArray[np.float32], NDArray[np.float64], NDArray[np.float64]]: ...
def row_products(
    values: NDArray[np.float32], transposed: bool
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
def weighted_product(
    left_offsets: NDArray[np.int64],
    left_columns: NDArray[np.int32],
    left_values: NDArray[np.float32],
    right_offsets: NDArray[np.int64],
    right_columns: NDArray[np.int32],
    right_values: NDArray[np.float32],
    weights: NDArray[np.float32],
    column_weights: NDArray[np.float32],
) -> NDArray[np.float32]: ...
def sum_motif_sites(
    bases: NDArray[np.uint8],
    sequence_offsets: NDArray[np.int64],
    scores: NDArray[np.int16],
    motif_offsets: NDArray[np.int64],
    thresholds: NDArray[np.int64],
    n_threads: int,
) -> NDArray[np.int64]: ...
def add_rows(
    sums: NDArray[np.float64],
    weight_offsets: NDArray[np.int64],
    members: NDArray[np.int32],
    weights: NDArray[np.float64],
    offsets: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: NDArray[np.float32] | NDArray[np.float64] | NDArray[np.int32],
) -> None: ...
def fused_lasso(
    gram: NDArray[np.float64],
    cross: NDArray[np.float64],
    energy: NDArray[np.float64],
    *,
    coupling: NDArray[np.float64],
    allowed: NDArray[np.bool_] | None,
    weights: NDArray[np.float64],
    lambda1: float,
    lambda2: float,
    ridge: float,
    tol: float,
    solver: str,
    on_gpu: bool,
    n_threads: int,
) -> NDArray[np.float64]: ...

_WalkMatrix = tuple[NDArray[np.int64] | None, NDArray[np.int32] | None, NDArray[np.floating]]

def random_walk(
    transition: _WalkMatrix,
    restarts: _WalkMatrix,
    *,
    outputs: NDArray[np.int64],
    layers: NDArray[np.int64],
    scores: NDArray[np.floating],
    restart: float,
    tol: float,
    max_sweeps: int,
    on_gpu: bool,
    n_threads: int,
) -> tuple[int, bool]: ...
def run_sparse_net(
    offsets: NDArray[np.int64],
    sources: NDArray[np.int32],
    weights: NDArray[np.float32],
    floors: NDArray[np.float32],
    inputs: NDArray[np.float32],
) -> NDArray[np.float32]: ...
def train_sparse_net(
    offsets: NDArray[np.int64],
    sources: NDArray[np.int32],
    start: NDArray[np.float32],
    floors: NDArray[np.float32],
    inputs: NDArray[np.float32],
    targets: NDArray[np.float32],
    scales: NDArray[np.float32],
    penalty: float,
    rate: float,
    n_steps: int,
) -> NDArray[np.float32]: ...
def sparse_product(
    offsets: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
    right: NDArray[np.float32],
    n_threads: int,
) -> NDArray[np.float32]: ...
def multiply_in_place(
    offsets: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
    n_times: int,
    order: NDArray[np.int64],
    dense: NDArray[np.float32],
    n_threads: int,
) -> None: ...
def code_columns(text: str, n_columns: int) -> list[tuple[NDArray[np.int32], list[str]]]: ...
def find_nearest(
    queries: NDArray[np.float32],
    keys: NDArray[np.float32],
    rows: NDArray[np.int32],
    meetings: NDArray[np.int64],
    count: int,
    n_threads: int,
) -> NDArray[np.int32]: ...
def rank_candidates(
    points: NDArray[np.floating], candidates: NDArray[np.int32], k: int, n_threads: int
) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...

class Tensor:
    def __len__(self) -> int: ...
    def values(self) -> NDArray[np.float32]: ...
    def gradient(self) -> NDArray[np.float32]: ...

class Edges:
    def __init__(
        self, targets: NDArray[np.int32], sources: NDArray[np.int32], n_targets: int, n_sources: int
    ) -> None: ...

class Tape:
    def __init__(self, n_threads: int) -> None: ...
    def copy_in(self, values: NDArray[np.float32], tracked: bool) -> Tensor: ...
    def linear(self, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor: ...
    def transpose(self, x: Tensor) -> Tensor: ...
    def add(self, a: Tensor, b: Tensor) -> Tensor: ...
    def scale(self, x: Tensor, factor: float) -> Tensor: ...
    def blend(self, a: Tensor, b: Tensor, gate: Tensor) -> Tensor: ...
    def relu(self, x: Tensor) -> Tensor: ...
    def elu(self, x: Tensor) -> Tensor: ...
    def abs(self, x: Tensor) -> Tensor: ...
    def normalize(self, x: Tensor) -> Tensor: ...
    def dots(self, edges: Edges, of_targets: Tensor, of_sources: Tensor) -> Tensor: ...
    def softmax(self, edges: Edges, scores: Tensor) -> Tensor: ...
    def gather(self, edges: Edges, weights: Tensor, of_sources: Tensor) -> Tensor: ...
    def seed(self, x: Tensor, gradient: NDArray[np.float32]) -> None: ...
    def backward(self) -> None: ...

class TableText:
    def __init__(self, texts: list[list[str] | None]) -> None: ...
    def rows(self, values: list[NDArray[np.int64 | np.float64]], n_rows: int) -> bytes: ...

"""Argument checks shared by the kernels. Each raises a ValueError that names the argument."""

import math
import sys
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core


def real_array(values: ArrayLike, name: str, shape: tuple[int | str, ...]) -> NDArray[Any]:
    """Return ``values`` as a non-empty array of real numbers, without copying or reading it.

    A string in ``shape`` stands for any size, the same wherever that string is repeated.
    """
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        raise ValueError(f"{name} has masked values: fill them in first.")
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        kind = array.dtype if array.ndim else type(array.item()).__name__
        raise ValueError(f"{name} must be a dense array of real numbers, not {kind}.")
    sizes: dict[str, int] = {}
    if array.ndim != len(shape) or any(
        size != (sizes.setdefault(wanted, size) if isinstance(wanted, str) else wanted)
        for size, wanted in zip(array.shape, shape, strict=True)
    ):
        raise ValueError(f"{name} must have shape ({', '.join(map(str, shape))}), not {array.shape}.")
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}.")
    return array


def finite_array(
    values: ArrayLike,
    name: str,
    shape: tuple[int | str, ...],
    *,
    dtype: DTypeLike = np.float64,
    non_negative: bool = False,
) -> NDArray[Any]:
    """Return ``values`` as a finite, aligned, C-contiguous array, copied only where it must be."""
    array = native(real_array(values, name, shape), dtype)
    check_values(array, name, non_negative=non_negative)
    return array


def native(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Return ``array`` laid out as native code reads it."""
    array = np.ascontiguousarray(array, dtype=dtype)
    return array if array.flags.aligned else array.copy()


def check_values(array: NDArray[Any], name: str, *, non_negative: bool = False) -> None:
    """Refuse NaN, infinity and, if asked, negative values, naming the first such place."""
    if array.size == 0:
        return
    low, high = array.min(), array.max()
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ValueError(f"{name} must be finite, but {_first(array, name, ~np.isfinite(array))}.")
    if non_negative and low < 0:
        raise ValueError(f"{name} must not be negative, but {_first(array, name, array < 0)}.")


def check_symmetric(matrices: NDArray[Any], name: str) -> None:
    """Refuse a finite matrix, or a stack of them, whose triangles differ by more than rounding."""
    values = matrices.astype(np.float64)
    mirrored = values.swapaxes(-1, -2)
    allowed = _core.SYMMETRY_TOLERANCE * np.abs(values).max(axis=(-1, -2), keepdims=True)
    wrong = np.abs(values - mirrored) > allowed
    if wrong.any():
        raise ValueError(
            f"{name} must be symmetric, but {_first(values, name, wrong)} and its mirror image is "
            f"{mirrored[wrong][0]}."
        )


def _first(array: NDArray[Any], name: str, wrong: NDArray[np.bool_]) -> str:
    place = np.unravel_index(wrong.argmax(), array.shape)
    return f"{name}[{', '.join(map(str, place))}] is {array[place]}"


def number(value: float, name: str, *, low: float = 0.0, high: float = math.inf) -> float:
    """Return ``value`` as a finite float in ``[low, high]``."""
    if not (isinstance(value, Real) and math.isfinite(value) and low <= value <= high):
        bounds = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be a finite number {bounds}, not {value!r}.")
    return float(value)


def count(value: int, name: str, *, low: int = 1) -> int:
    """Return ``value`` as an int of at least ``low``."""
    if not isinstance(value, Integral) or value < low:
        raise ValueError(f"{name} must be a whole number of at least {low}, not {value!r}.")
    return min(int(value), sys.maxsize)

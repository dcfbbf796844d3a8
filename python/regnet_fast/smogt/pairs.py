"""Dot products between the rows of a matrix, for listed pairs or for whole blocks."""

import numpy as np

_PAIRS_AT_ONCE = 256  # their rows then stay in cache


def dots(vectors: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """``vectors[first] . vectors[second]``: pair by pair, or for all pairs where ``first`` is a column."""
    if first.ndim == 2:
        return vectors[first[:, 0]] @ vectors[second].T
    products = np.empty(len(first), vectors.dtype)
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        products[part] = np.einsum("ij,ij->i", vectors[first[part]], vectors[second[part]])
    return products


def blocks(n_items: int, size: int) -> list[np.ndarray]:
    """Consecutive positions, ``size`` at a time."""
    return [np.arange(start, min(start + size, n_items)) for start in range(0, n_items, size)]

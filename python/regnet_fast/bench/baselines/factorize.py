"""cRegulon's multiplicative updates by other means. Each returns ``x``, ``a`` and the loss."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
Fit = tuple[Array, Array, float]

_DELTA = 1e-3
_SMALLEST = 1e-30


def factorize_float64(effects: Array, x0: Array, a0: Array, n_iter: int) -> Fit:
    """One product with all the groups stacked."""
    stacked = effects.reshape(-1, len(x0))

    def products(x: Array, a: Array) -> tuple[Array, Array]:
        g = (stacked @ x).reshape(len(a), *x.shape)
        return np.einsum("kil,kl->il", g, a), np.einsum("kil,il->kl", g, x)

    return _iterate(products, float(np.vdot(stacked, stacked)), x0, a0, n_iter)


def factorize_float32(effects: Array, x0: Array, a0: Array, n_iter: int) -> Fit:
    """One float32 product for each group, without its silent TFs."""
    members = [np.flatnonzero(matrix.any(axis=1)) for matrix in effects]
    blocks = [c.take(m, 0).take(m, 1).astype(np.float32) for c, m in zip(effects, members, strict=True)]
    g = np.zeros((len(effects), *x0.shape), np.float32)

    def products(x: Array, a: Array) -> tuple[Array, Array]:
        for k, (block, kept) in enumerate(zip(blocks, members, strict=True)):
            g[k, kept] = block @ x.take(kept, 0)
        return np.einsum("kil,kl->il", g, a), np.einsum("kil,il->kl", g, x)

    energy = sum(float(np.einsum("ij,ij->i", block, block).sum(dtype=np.float64)) for block in blocks)
    return _iterate(products, energy, x0.astype(np.float32), a0.astype(np.float32), n_iter)


def _iterate(
    products: Callable[[Array, Array], tuple[Array, Array]],
    energy: float,
    x: Array,
    a: Array,
    n_iter: int,
) -> Fit:
    for _ in range(n_iter):
        numerator, quadratic = products(x, a)
        overlap = x.T @ x
        x = _divide(x * numerator / (_DELTA + x @ (overlap * (a.T @ a))), np.linalg.norm, axis=0)
        x /= x.sum(axis=1, keepdims=True) + _DELTA
        a = _divide(a * quadratic / (_DELTA + a @ overlap**2), np.sum, axis=1)
        x[x < _SMALLEST] = 0
        a[a < _SMALLEST] = 0
    return x, a, energy + float(np.sum(a * (a @ (x.T @ x) ** 2 - 2 * products(x, a)[1])))


def _divide(values: Array, total: Callable[..., Any], axis: int) -> Array:
    totals = total(values, axis=axis, keepdims=True)
    return values / np.where(totals > 0, totals, 1)


def factorize_torch(
    effects: Array, starts: Sequence[tuple[Array, Array]], n_iter: int, *, device: str
) -> list[Fit]:
    """Starts of one size together, in float32 and without silent TFs; transfers included."""
    import torch

    dense = torch.from_numpy(effects).to(device).float()
    active = dense.sum(dim=2) > 0
    members = active.byte().argsort(dim=1, descending=True, stable=True)[:, : int(active.sum(dim=1).max())]
    groups = torch.arange(len(dense), device=device)[:, None, None]
    blocks = dense[groups, members[:, :, None], members[:, None, :]]
    x, a = (torch.from_numpy(np.stack(part)).to(device).float() for part in zip(*starts, strict=True))
    for step in range(n_iter + 1):
        columns = x.transpose(0, 1).flatten(1)
        gathered = columns[members]
        g = blocks @ gathered
        quadratic = (g * gathered).sum(dim=1).unflatten(1, (len(x), -1)).transpose(0, 1)
        overlap = x.mT @ x
        if step == n_iter:
            break
        weighted = (g * a.transpose(0, 1).flatten(1)[:, None]).flatten(0, 1)
        numerator = torch.zeros_like(columns).index_add_(0, members.flatten(), weighted)
        x = x * numerator.unflatten(1, (len(x), -1)).transpose(0, 1) / (_DELTA + x @ (overlap * (a.mT @ a)))
        x = torch.nn.functional.normalize(x, dim=1, eps=_SMALLEST)
        x /= x.sum(dim=2, keepdim=True) + _DELTA
        a = torch.nn.functional.normalize(
            a * quadratic / (_DELTA + a @ overlap**2), p=1, dim=2, eps=_SMALLEST
        )
    losses = blocks.double().square().sum() + (a * (a @ overlap**2 - 2 * quadratic)).double().sum(dim=(1, 2))
    return list(zip(x.cpu().numpy(), a.cpu().numpy(), losses.tolist(), strict=True))

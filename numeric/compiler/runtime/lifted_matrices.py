"""The samples from which a determinant times a form of some degree in the inverse is interpolated.

First come the matrices with their smallest singular values lifted, one for each choice of signs. Then come three that
differ by a general matrix of rank one, on which the form is tested, and last a bound on the entries of them all.
"""

from __future__ import annotations

from typing import Any

import numpy as np


def _decomposed(matrices: Any, balanced: bool) -> Any:
    """Singular vectors and values, the scales of the rows and columns, and which matrices are symmetric.

    A formula may rely on the symmetry of its matrix, so the samples of such a matrix are symmetric too.
    """
    is_finite = np.isfinite(matrices).all(axis=(-2, -1), keepdims=True)
    matrices = np.where(is_finite, matrices, np.eye(matrices.shape[-1]))
    rows = np.abs(matrices).max(axis=-1, keepdims=True, initial=0)
    symmetric = np.all(abs(matrices - matrices.mT) <= 1e-15 * np.minimum(rows, rows.mT), axis=(-2, -1), keepdims=True)
    rows = np.ldexp(1.0, np.frexp(rows)[1] // (1 + symmetric) * balanced)
    columns = np.ldexp(1.0, np.frexp(np.abs(matrices / rows).max(axis=-2, keepdims=True, initial=0))[1] * balanced)
    columns = np.where(symmetric, rows.mT, columns)
    matrices, chosen = matrices / rows / columns, symmetric[..., 0, 0]
    left, values, right = np.linalg.svd(matrices)
    if chosen.any():
        left[chosen], values[chosen], right[chosen] = np.linalg.svd(matrices[chosen], hermitian=True)
        # NumPy gives the right vector of an eigenvalue that is exactly zero no length.
        right[chosen] = np.where(right[chosen].any(axis=-1, keepdims=True), right[chosen], left[chosen].mT)
    return left, values, right, rows, columns, symmetric


def _lifts(values: Any, degree: int) -> Any:
    """Each singular value's ratio, at most 1, to the level that the smallest are lifted to; and each sample's signs."""
    size = values.shape[-1]
    level = values[..., max(size - degree, 0) :][..., :1]
    ratios = np.where(values == level, 1.0, np.minimum(values, level) / np.maximum(values, level))
    bits = np.arange(2 ** (degree - 1))[:, None] >> np.minimum(np.arange(size)[::-1], degree) & 1
    return ratios, 1.0 - 2 * bits


def _lifted_inverses(matrices: Any, degree: int, balanced: bool) -> Any:
    """The inverses of the samples, each times the level of the lift, as (batch, sample, row, column)."""
    left, values, right, rows, columns, symmetric = _decomposed(matrices, balanced)
    size, (ratios, signs) = values.shape[-1], _lifts(values, degree)
    shares = np.where(np.arange(size) > size - degree, signs, ratios[..., None, :])
    lifted = left[..., None, :, :] * shares[..., None, :] @ right[..., None, :, :]
    general = np.random.default_rng(0).uniform(-1, 1, (size + 2, size))
    square = np.where(symmetric, (general[2:] + general[2:].T) / 2, general[2:])
    outer = np.where(symmetric, general[0], general[1]) * general[0, :, None]
    others = np.stack([square + outer, square + outer / 2, square + outer / 3, np.ones_like(square)], axis=-3)
    return (np.concatenate([lifted, others], axis=-3) / rows[..., None, :, :] / columns[..., None, :, :]).mT


def _lifted_weights(matrices: Any, degree: int, balanced: bool) -> Any:
    """Five numbers for each sample, as (batch, kind, sample).

    They are its weight in the result and in the test; the logarithms of the result's scale and of the scale of its
    error; and 1 if the matrix is nearly singular.
    """
    left, values, right, rows, columns, _ = _decomposed(matrices, balanced)
    size, (ratios, signs) = values.shape[-1], _lifts(values, degree)
    kept, logarithms = max(size - degree, 0), np.log(values)
    scale = np.log(rows).sum(axis=(-2, -1)) + np.log(columns).sum(axis=(-2, -1))
    weights = np.prod((signs + ratios[..., None, :])[..., kept + 1 :] / 2, axis=-1)
    numbers = np.zeros((*values.shape[:-1], 5, len(signs) + 4))
    numbers[..., 0, :-4] = weights * np.linalg.slogdet(left @ right)[0][..., None] * (size >= degree)
    numbers[..., 1, -4:-1] = 1, -4, 3
    numbers[..., 2, 0] = scale + logarithms[..., :kept].sum(axis=-1)
    numbers[..., 3, 0] = scale + logarithms[..., np.maximum(np.arange(kept) - 1, 0)].sum(axis=-1)
    values = _decomposed(matrices, False)[1] if balanced else values
    numbers[..., 4, 0] = np.any(values <= 1e-3 ** (1 / (degree - 1)) * values[..., :1], axis=-1)
    return numbers

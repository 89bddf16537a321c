"""Samples in the layout (p_0, n, p_1, ..., p_k), called a stack.

With the n samples on the second axis, a factor acts on the rows or on the columns of all matrices
at once by one plain matrix product.
"""

from math import prod

import numpy as np

from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array, Element


def axis_of(factor: int) -> int:
    """The axis of a stack on which a factor acts."""
    return factor + 1 if factor else 0


def view(samples: Array, shape: tuple[int, ...]) -> Array:
    """Samples on axis 0, seen as a stack."""
    return samples.reshape(len(samples), *shape).swapaxes(0, 1)


def centre(samples: Array, location: Array, shape: tuple[int, ...]) -> Array:
    """A new stack of raveled samples less a raveled location."""
    result: Array = np.subtract(view(samples, shape), view(location[None], shape), order="C")
    return result


def rows(stack: Array) -> Array:
    """The raveled samples of a stack, as an (n, d) array."""
    return stack.swapaxes(0, 1).reshape(stack.shape[1], -1)


def act(g: Element, stack: Array, skip: int | None = None, *, consume: bool = False) -> Array:
    """Apply a group element, or all of it but one factor.

    With ``consume``, a writeable stack may be overwritten.
    """
    for factor, matrix in enumerate(g):
        if factor != skip:
            stack, consume = linalg.apply(matrix, stack, axis_of(factor), consume=consume), True
    return stack


def push(vector: Element, stack: Array) -> Array:
    """Apply a vector of the Lie algebra: the derivative of `act` at the identity."""
    total = linalg.apply(vector[0], stack, 0)
    for factor, matrix in enumerate(vector[1:], start=1):
        total += linalg.apply(matrix, stack, axis_of(factor))
    return total


def inner(left: Array, right: Array) -> Array:
    """The real inner product of each pair of samples."""
    size, count = left.shape[:2]
    columns: Array = np.einsum(
        "ij,ij->j", linalg.as_real(left).reshape(size, -1), linalg.as_real(right).reshape(size, -1)
    )
    if len(columns) == count:
        return columns
    return columns.reshape(count, -1) @ np.ones(len(columns) // count, columns.dtype)


def lengths(stack: Array) -> Array:
    """The squared length of each sample."""
    return inner(stack, stack)


def scale(stack: Array, factors: Array, *, in_place: bool = False) -> Array:
    """Multiply each sample by a number."""
    flat, after = stack.reshape(len(stack), -1), prod(stack.shape[2:])
    factors = factors.astype(stack.real.dtype, copy=False)
    factors = factors if after == 1 else factors.repeat(after)
    result: Array = np.multiply(flat, factors, out=flat if in_place else None)
    return result.reshape(stack.shape)


def marginal(left: Array, right: Array, factor: int, only_diagonal: bool) -> Array:
    """The sum of l r* over all fibres along one factor."""
    return linalg.contract(left, right, axis_of(factor), only_diagonal=only_diagonal)


def amplified(g: Element, variances: Array) -> Array:
    """For independent entries with these variances, the expected |g y|^2 of each sample."""
    gains = list(map(linalg.column_squares, g))
    total: Array = (gains[0] @ variances.reshape(len(variances), -1)).reshape(variances.shape[1:])
    for gain in gains[:0:-1]:
        total = total @ gain
    return total


def slice_sums(values: Array, factor: int) -> Array:
    """Sum over every axis but that of one factor."""
    others = tuple(axis for axis in range(values.ndim) if axis != axis_of(factor))
    result: Array = values.sum(axis=others)
    return result

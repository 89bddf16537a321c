"""Checks on the arguments that define a group."""

import operator

import numpy as np
from numpy.typing import ArrayLike

from groupmodels.numerics.linalg import Array

STRUCTURE_TOLERANCE = 1e-8
"""A relative departure from closure or membership above this is a mistake, not rounding."""


def dimension(value: int) -> int:
    """A positive integer."""
    if operator.index(value) < 1:
        raise ValueError(f"A group needs a dimension of at least 1, got {value}.")
    return operator.index(value)


def finite_copy(values: ArrayLike, what: str) -> Array:
    """A read-only copy in double precision."""
    array = np.array(values, dtype=complex if np.iscomplexobj(values) else float)
    if not np.isfinite(array).all():
        raise ValueError(f"{what} must be finite.")
    array.flags.writeable = False
    return array


def square_matrices(values: ArrayLike, what: str) -> Array:
    """One or more square matrices, stacked on axis 0."""
    array = finite_copy(values, what)
    stack = array[None] if array.ndim == 2 else array
    if stack.ndim != 3 or stack.shape[1] != stack.shape[2] or not stack.size:
        raise ValueError(f"{what} must be square matrices of one size, got shape {array.shape}.")
    return stack

"""The pull of a Laplace sample, from a table that is built once for each dimension."""

from functools import lru_cache

import numpy as np

from groupmodels.kit import Array, bessel_k_ratio

LOW, HIGH = -24, 24
"""The range of log t in the table. Beyond it the Bessel functions are evaluated."""
NODES_PER_UNIT = 100
"""Cubic pieces this short have a relative error below 3e-11."""
FAR = 1e14
"""Beyond this t the Bessel equation cancels to nothing, and du is u / 2 to seven digits."""


def _exact(t: Array, dim: int) -> tuple[Array, Array]:
    """The excess u - (dim - 2), and its derivative in log t from the Bessel equation."""
    x = np.sqrt(2 * t)
    excess = bessel_k_ratio(dim / 2 - 1, x)
    return excess, np.where(t < FAR, (excess + (dim - 2)) * excess / 2 - t, x / 2)


@lru_cache(maxsize=64)
def _table(dim: int) -> Array:
    """The coefficients of Hermite's cubic on each interval, highest power first."""
    value, slope = _exact(np.exp(np.linspace(LOW, HIGH, (HIGH - LOW) * NODES_PER_UNIT + 1)), dim)
    rise, before, after = np.diff(value), slope[:-1] / NODES_PER_UNIT, slope[1:] / NODES_PER_UNIT
    return np.array([before + after - 2 * rise, 3 * rise - 2 * before - after, before, value[:-1]])


def pull(t: Array, dim: int) -> tuple[Array, Array]:
    """The pull u and du / d log t, for dim >= 2."""
    table = _table(dim)
    position = (np.log(t) - LOW) * NODES_PER_UNIT
    if not (position.size and position.min() >= 0 and position.max() < table.shape[1]):
        excess, du = _exact(t, dim)
        return excess + (dim - 2), du
    interval = position.astype(np.intp)
    s = position - interval
    cubic, square, linear, constant = table.take(interval, axis=1)
    cubic *= s
    square += cubic
    linear += square * s
    return constant + linear * s + (dim - 2), (linear + (square + cubic) * s) * NODES_PER_UNIT

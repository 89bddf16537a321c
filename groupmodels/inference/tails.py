"""The distribution function of the squared distance, accurate far into both tails."""

import numpy as np
from scipy import special

from groupmodels.families import Radial
from groupmodels.numerics.linalg import TINY, Array

_STEP = 0.1
_GRID = np.arange(-3.3, 5.5, _STEP)
_NODES = np.exp(_GRID - np.exp(-_GRID))
_WEIGHTS = _STEP * _NODES * (1 + np.exp(-_GRID))
"""The double-exponential rule on (0, inf), for integrands that fall about like exp(-x)."""
THINNING = 4
"""Quantiles are interpolated between every so many nodes of the family's quadrature."""
BLOCK = 2000
"""The distances integrated at once, each over all the nodes."""


def log_tails(radial: Radial, t: Array) -> tuple[Array, Array]:
    """Log P(T <= t) and log P(T > t), for the squared distance T of the law.

    The density of log T is log-concave, so the tail on the far side of t from the mode falls at
    least exponentially. It is integrated relative to the density at t, so it cannot underflow.
    """
    blocks = np.array_split(np.clip(t, TINY, 1 / TINY), max(len(t) // BLOCK, 1))
    above, near = map(np.concatenate, zip(*(_outer_tail(radial, block) for block in blocks)))
    near = np.where((t > 0) & (t < np.inf), near, -np.inf)
    far = np.log1p(-np.exp(near))
    return np.where(above, far, near), np.where(above, near, far)


def quantiles(radial: Radial, levels: Array) -> Array:
    """The squared distances below which these shares of the law lie, to about five digits."""
    t = radial.family.distance_law(radial.dim)[0][::THINNING] / radial.reals
    below, above = log_tails(radial, t)
    return np.asarray(np.exp(np.interp(special.logit(levels), below - above, np.log(t))))


def _outer_tail(radial: Radial, t: Array) -> tuple[Array, Array]:
    """Whether t is above the mode of log T, and the log-probability of lying still further out."""
    u, du = radial.slopes(t)
    slope = radial.reals * (u - radial.size) / 2
    above = slope > 0
    width = 1 / (np.abs(slope) + np.sqrt(radial.reals * np.abs(du) / 2))
    steps = np.outer(np.where(above, width, -width), _NODES)
    here, half = radial.log_density(t), radial.dim / 2
    with np.errstate(over="ignore", invalid="ignore"):
        nodes = t[:, None] * np.exp(steps)
        there = radial.log_density(nodes.ravel()).reshape(nodes.shape)
        ratios = there - here[:, None] + half * steps
    ratios = np.where(np.isfinite(ratios), np.minimum(ratios, 0), -np.inf)
    area = half * (np.log(np.pi) + np.log(t)) - special.gammaln(half)
    return above, here + area + np.log(width) + np.log(np.maximum(np.exp(ratios) @ _WEIGHTS, TINY))

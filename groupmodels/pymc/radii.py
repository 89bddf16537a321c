"""Quantiles of the Mahalanobis radius as graphs, from which the distributions draw.

They invert a tabulated distribution function, which needs nothing but `Family.log_radial` and runs
under every backend.
"""

from collections.abc import Sequence

import numpy as np
import pytensor.tensor as pt

from groupmodels.families import Family
from groupmodels.families.quadrature import NEGLIGIBLE, NODES, REACH
from groupmodels.pymc.density import log_radial
from groupmodels.pymc.matrices import Tensor


def radius_quantile(
    family: Family, dim: int, level: Tensor, parameters: Sequence[Tensor]
) -> Tensor:
    """The radius below which a share ``level`` of the law lies.

    The values of the free parameters broadcast against ``level``.
    """
    if parameters:
        return pt.exp(_log_quantile(family, dim, level, parameters) / 2)
    t, probabilities = family.distance_law(dim)
    levels, kept = np.unique(np.cumsum(probabilities) - probabilities / 2, return_index=True)
    return pt.exp(pt.interp(level, levels, np.log(t[kept]) / 2))


def _log_quantile(family: Family, dim: int, level: Tensor, parameters: Sequence[Tensor]) -> Tensor:
    """The quantile of log t, from one table in the graph for each value of the parameters."""
    values = pt.broadcast_arrays(*parameters)
    columns = [value.ravel()[:, None] for value in values]

    def log_density(log_t: Tensor) -> Tensor:
        density = log_radial(family, pt.exp(log_t), dim, columns) + dim / 2 * log_t
        density = pt.where(pt.isnan(density), -np.inf, density)
        return density - density.max(axis=1, keepdims=True)

    coarse, step = np.linspace(-REACH, REACH, NODES, retstep=True)
    inside = log_density(pt.as_tensor(coarse)) > -NEGLIGIBLE
    low = pt.where(inside, coarse, REACH).min(axis=1, keepdims=True) - step
    high = pt.where(inside, coarse, -REACH).max(axis=1, keepdims=True) + step
    log_t = low + (high - low) * np.linspace(0, 1, NODES)
    mass = pt.exp(log_density(log_t))
    below = pt.cumsum(mass, axis=1) - (mass + mass[:, :1]) / 2
    # Table k is lifted to run from k to k + 1, so that one search serves them all. Parameters
    # that give no law must leave the others' tables in order.
    is_law, rows = below[:, -1:] > 0, pt.arange(below.shape[0])
    levels = rows[:, None] + pt.where(is_law, below / below[:, -1:], 0.5)
    shape = values[0].shape
    found = pt.interp(level + rows.reshape(shape), levels.ravel(), log_t.ravel())
    return pt.where(is_law.reshape(shape), found, np.nan)

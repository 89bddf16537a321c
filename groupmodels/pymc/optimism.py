"""What each sample's log-likelihood gains because a family's free parameters have seen it.

They are fixed at the mode, so importance sampling cannot take a sample out of them. Uncorrected,
LOO flatters such a model by about one nat a parameter, and by more if one outlier sets the tails.
"""

import numpy as np

from groupmodels.fitting.parameters import with_family
from groupmodels.numerics.linalg import Array
from groupmodels.pymc.mode import Mode

SHORTEST = 0.05
"""The least change of a parameter's logarithm that is tried, times the number of samples."""
GROWTH = 1.2
"""The ratio between successive changes."""


def optimism(mode: Mode) -> Array:
    """The fall in each sample's log-likelihood when the parameters are fitted to the others.

    The overall scale follows the parameter, and the rest of the mode stays: it is nearly
    orthogonal to both.
    """
    total = np.zeros(len(mode.values))
    for name, bounds in mode.free_parameters.items():
        t, weights = mode.problem.distances(mode.element)
        value = getattr(mode.problem.radial.family, name)
        fitted, best = _profile(mode, t, weights, name, value)
        left_out = fitted
        for candidate in _candidates(value, bounds, len(t)):
            terms, others = _profile(mode, t, weights, name, candidate)
            left_out, best = np.where(others > best, terms, left_out), np.maximum(others, best)
        total += fitted - left_out
    return total


def _candidates(value: float, bounds: tuple[float, float], count: int) -> list[float]:
    """Values across the range, and densest near the mode, which most samples hardly move."""
    shortest, longest = SHORTEST / count, np.log(bounds[1] / bounds[0])
    steps = np.exp(np.arange(np.log(shortest), np.log(longest * GROWTH), np.log(GROWTH)))
    return list(np.unique(np.clip(value * np.exp([-steps, steps]), *bounds)))


def _profile(mode: Mode, t: Array, weights: Array, name: str, value: float) -> tuple[Array, Array]:
    """At the best scale, each sample's log-likelihood, and the log-posterior without it.

    Both are up to a constant.
    """
    family, g = mode.problem.radial.family.with_parameters(**{name: value}), mode.element
    objective = with_family(mode.problem, family).objective
    scale = objective.best_scale(t, weights, g)
    log_det = objective.group.dim * np.log(scale) / 2
    terms = objective.radial.log_density(t * scale, log_det)
    cost = objective.value(t * scale, weights, (g[0] * np.sqrt(scale), *g[1:]), log_det)
    return terms, -cost * objective.mass / 2 - terms

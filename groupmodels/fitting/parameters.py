"""Estimating a parameter of the family, such as the degrees of freedom, from the distances."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from groupmodels.families import Family
from groupmodels.numerics.linalg import Array, Element
from groupmodels.problem import Problem
from groupmodels.solver import TOLERANCE

GRID = 4
"""The range is searched in this many pieces, each of which may hold a local maximum."""
_STEP = 0.02
_STENCIL = {-2: 1 / 12, -1: -2 / 3, 1: 2 / 3, 2: -1 / 12}


def with_family(problem: Problem, family: Family) -> Problem:
    """The same problem for another member of the family."""
    return replace(problem, radial=replace(problem.radial, family=family))


def best_parameter(
    problem: Problem, g: Element, t: Array, weights: Array, name: str, bounds: tuple[float, float]
) -> float:
    """Maximise over one parameter and the overall scale, which are strongly coupled."""
    from scipy.optimize import brentq

    def at(value: float) -> Problem:
        return replace(problem, radial=problem.radial.with_parameters({name: value}))

    @cache
    def score(logarithm: float) -> float:
        scaled = t * at(float(np.exp(logarithm))).objective.best_scale(t, weights, g)
        nearby = ((c, at(float(np.exp(logarithm + k * _STEP))).radial) for k, c in _STENCIL.items())
        return float(weights @ sum(c * radial.log_density(scaled) for c, radial in nearby))

    def cost(value: float) -> float:
        return at(value).objective.profile(t, weights, g)[1]

    grid = np.linspace(np.log(bounds[0]), np.log(bounds[1]), GRID + 1).tolist()
    maxima = [
        bound for bound, falls in zip(bounds, (score(grid[0]) <= 0, score(grid[-1]) >= 0)) if falls
    ]
    for low, high in pairwise(grid):
        if score(low) > 0 >= score(high):
            maxima.append(float(np.exp(brentq(score, low, high, xtol=TOLERANCE / 40))))
    return maxima[0] if len(maxima) == 1 else min(maxima, key=cost)

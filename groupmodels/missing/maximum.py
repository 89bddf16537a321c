"""Finding a local maximum of the observed likelihood, and checking that it is a strict one."""

from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np

from groupmodels.fitting.parameters import best_parameter
from groupmodels.missing import refusals
from groupmodels.missing.ascent import Ascent, value_slack
from groupmodels.missing.likelihood import Iterate, Likelihood
from groupmodels.numerics.linalg import Array, Element
from groupmodels.solver import TOLERANCE

GRADIENT_TOLERANCE = 1e-11
"""The error is the gradient over the observed share of the information: 1e-7 down to 0.01%."""
MAX_STEPS = 2000
MAX_ROUNDS = 100
ROUND_GAIN = 0.01
"""The family's parameters are updated whenever the gradient has shrunk by this factor."""
NUDGE = 0.02
"""Small enough to stay in the basin of a maximum, and far above the error of the fit."""
RETURNED = 1e-3
"""A nudge is undone once this fraction of one coordinate's share of it is left."""
MAX_SADDLES = 5


class Search:
    """The search from one start. ``likelihood`` ends with the family's parameters estimated."""

    def __init__(self, likelihood: Likelihood) -> None:
        family = likelihood.radial.family
        self._free = family.free_parameters()
        self.likelihood = likelihood.for_family(family.heaviest(likelihood.radial.dim))
        self.ascent = Ascent()

    def maximum(self, g: Element, shift: Array) -> Iterate:
        """Climb to a point that the fit returns to after a random nudge.

        From a saddle the nudge leads higher, and the search goes on. Along a direction that the
        data does not determine it is never undone, and the fit is refused.
        """
        rng = np.random.default_rng(0)
        with np.errstate(all="ignore"):
            point = self.likelihood.at(g, shift)
        refusals.require_regular(self.likelihood, point)
        for _ in range(MAX_SADDLES):
            point = self._stationary(point)
            other = self._after_nudge(point, NUDGE * self.likelihood.random_step(rng))
            if other is None or other.value > point.value + value_slack(point):
                return point
            if other.value > point.value - value_slack(point):
                raise refusals.flat(self.likelihood, point)
            point = other
        raise refusals.unsettled(self.likelihood, point)

    def _after_nudge(self, point: Iterate, step: Array) -> Iterate | None:
        """Where the climb ends after a step; None if it comes back."""
        near = max(RETURNED * NUDGE / np.sqrt(len(step)), 100 * point.noise)

        def is_back(other: Iterate) -> bool:
            return self.likelihood.distance(point, other) < near

        end = self._climb(self.likelihood.moved(point, step), is_back)
        return None if is_back(end) else end

    def _stationary(self, point: Iterate) -> Iterate:
        """Alternate between the family's parameters and the rest, which are nearly orthogonal."""
        for _ in range(MAX_ROUNDS):
            point = self._with_best_parameters(point)
            if not self._free or _size(point) < TOLERANCE / 10 + 10 * point.noise:
                return self._climb(point)
            point = self._climb(point, partial(_is_below, _size(point) * ROUND_GAIN))
        raise refusals.unsettled(self.likelihood, point)

    def _with_best_parameters(self, point: Iterate) -> Iterate:
        weights = self.likelihood.data.weights
        for name, bounds in self._free.items():
            problem = self.likelihood.problem
            value = best_parameter(problem, point.g, point.t, weights, name, bounds)
            family = problem.radial.family.with_parameters(**{name: value})
            self.likelihood = self.likelihood.for_family(family)
            point = self.likelihood.at(point.g, point.shift)
        return point

    def _climb(self, start: Iterate, enough: Callable[[Iterate], bool] | None = None) -> Iterate:
        for point in islice(self.ascent.run(self.likelihood, start), MAX_STEPS):
            refusals.require_regular(self.likelihood, point)
            self.likelihood.problem.progress(_size(point))
            if _size(point) < GRADIENT_TOLERANCE + point.noise or (enough and enough(point)):
                return point
        raise refusals.unsettled(self.likelihood, point)


def _is_below(goal: float, point: Iterate) -> bool:
    return _size(point) < goal


def _size(point: Iterate) -> float:
    return float(np.linalg.norm(point.gradient))

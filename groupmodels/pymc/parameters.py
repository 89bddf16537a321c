"""The prior and the coordinates of a family's free parameters.

The logarithm of each parameter is uniform on its range. Its position in that range, from 0 to 1,
is Phi(z) for a standard Gaussian z, so a posterior that leans on an end still has light tails in z.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pytensor.tensor as pt
from numpy.polynomial import polynomial
from scipy import special

from groupmodels.numerics.linalg import Array
from groupmodels.pymc.matrices import Tensor
from groupmodels.pymc.mode import Mode

REACH = 7.0
"""At this |z|, a parameter is within 1e-12 of an end of its range."""
NODES = 25
BULK = 10.0
"""The profile is tabulated where its logarithm is within this of its peak."""
MAX_ZOOMS = 12
"""Each zoom at least halves the grid's span, and divides it by 12 about a narrow peak."""
DEGREE = 3
"""Enough for the bend in the best scale as the tails go from heavy to light."""


@dataclass(frozen=True, eq=False)
class ParameterChart:
    """A coordinate x for one parameter, in which its posterior is about standard.

    The best overall scale depends strongly on the parameter. So a step in x moves the scale along
    that ridge too: a shear, which leaves volumes and hence the posterior as they are.

    Attributes
    ----------
    centre, unit
        z is ``centre + unit * x``.
    ridge
        The best ``log_scale``, as the coefficients of a polynomial in Phi(z) - Phi(centre).
    """

    bounds: tuple[float, float]
    centre: np.float64
    unit: np.float64
    ridge: Array

    @classmethod
    def of(cls, mode: Mode, name: str) -> "ParameterChart":
        """The chart from the posterior's profile, with all but the scale held at the mode."""
        bounds, distances = (
            mode.family.free_parameters()[name],
            mode.problem.distances(mode.element),
        )
        ends = np.array([-REACH, REACH])
        for _ in range(MAX_ZOOMS):
            z = np.linspace(ends[0], ends[1], NODES)
            values = _value(bounds, special.ndtr(z)).tolist()
            scales, heights = np.transpose([_profile(mode, *distances, name, v) for v in values])
            heights = heights - z**2 / 2
            bulk = np.flatnonzero(heights > heights.max() - BULK)
            if bulk[-1] - bulk[0] + 2 > NODES / 2:
                break
            ends = z[np.clip([bulk[0] - 1, bulk[-1] + 1], 0, NODES - 1)]
        weights = special.softmax(heights)
        centre = weights @ z
        steps = special.ndtr(z) - special.ndtr(centre)
        ridge = polynomial.polyfit(steps, scales, DEGREE, w=np.sqrt(weights), full=True)[0]
        return cls(bounds, centre, np.sqrt(weights @ (z - centre) ** 2), ridge)

    def at(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The parameter, what it adds to ``log_scale``, and the log-density of its prior."""
        z = self.centre + self.unit * x
        position = pt.erfc(-z / np.sqrt(2)) / 2
        step, shift = position - special.ndtr(self.centre), self.ridge[-1]
        for coefficient in self.ridge[-2::-1]:
            shift = shift * step + coefficient
        return _value(self.bounds, position), shift, -pt.sqr(z) / 2


def _value(bounds: tuple[float, float], position: Any) -> Any:
    low, high = np.array(bounds, dtype=float)
    return (low * (high / low) ** position).clip(low, high)


def _profile(mode: Mode, t: Array, weights: Array, name: str, value: float) -> tuple[float, float]:
    """The best ``log_scale`` at a value of the parameter, and the log-posterior there."""
    radial = mode.problem.radial.with_parameters({name: value})
    objective = replace(mode.problem.objective, radial=radial)
    scale, cost = objective.profile(t, weights, mode.element)
    return np.log(scale) / 2, -cost * objective.mass / 2

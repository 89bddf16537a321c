"""The function that every solver minimises, and its overall scale."""

from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from groupmodels.families import Radial
from groupmodels.geometry.algebra import Algebra
from groupmodels.geometry.penalty import Penalty
from groupmodels.groups import Group
from groupmodels.numerics.linalg import TINY, Array, Element

MAX_SCALE_STEP = 4.0
SCALE_TOLERANCE = 1e-9
"""After a Newton step this short, the scale is exact to rounding."""


@dataclass(frozen=True)
class Objective:
    """Minus the log-likelihood of ``count`` observations, plus the penalty if there is one."""

    group: Group
    radial: Radial
    count: float
    penalty: Penalty | None = None

    @cached_property
    def algebra(self) -> Algebra:
        """The coordinates in which the shape of the scatter moves."""
        return Algebra(self.group, self.radial.is_complex)

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The pull of a sample at the location and at infinity."""
        return self.radial.limits

    @property
    def is_norm(self) -> bool:
        """Whether this is plain norm minimisation."""
        return self.radial.quadratic and self.penalty is None

    def scale_step(self, pull: float, slope: float, forward: float = 0, back: float = 0) -> float:
        """A Newton step s for the overall scale, to be applied as t -> t exp(s).

        ``pull`` and ``slope`` sum u and du over the samples; ``forward`` and ``back`` are the
        terms of the penalty. The equation is solved in logarithms, where it is linear for the
        Gaussian and nearly so for the Laplace.
        """
        size, floor = self.radial.size, self.count * self.limits[0]
        have, want = pull - floor + forward, self.count * size - floor + back
        if self.penalty:
            have, want = have + self.penalty.back * size, want + self.penalty.toward * size
        if not have > 1e-12 * want:
            return log(want / have) if self.is_norm and have > 0 else MAX_SCALE_STEP
        step = log(want / have) / max((slope + forward) / have + back / want, TINY)
        return step if self.radial.quadratic else max(-MAX_SCALE_STEP, min(MAX_SCALE_STEP, step))

    def best_scale(self, t: Array, weights: Array, g: Element) -> float:
        """The factor on all t that minimises the objective (Theorem 3.5)."""
        forward, back = (term.value for term in self.penalty.terms(g)) if self.penalty else (0, 0)
        s, low, high = 0.0, -np.inf, np.inf
        for _ in range(200):
            factor = np.exp(s)
            u, du = self.radial.slopes(t * factor)
            pull, slope = float(weights @ u), float(weights @ du)
            step = self.scale_step(pull, slope, forward * factor, back / factor)
            low, high = (s, high) if step > 0 else (low, s)
            if abs(step) < SCALE_TOLERANCE or high - low < SCALE_TOLERANCE or abs(s) > 600:
                return float(np.exp(s + (step if abs(step) < SCALE_TOLERANCE else 0)))
            s = s + step if low < s + step < high else (low + high) / 2
        return float(np.exp(s))

    def value(self, t: Array, weights: Array, g: Element, log_det: float) -> float:
        """The objective per value in the data, scaled so that its gradient is twice the moment."""
        total = -2 / self.radial.reals * float(weights @ self.radial.log_density(t))
        total -= 2 * self.count * log_det
        if self.penalty:
            total += sum(term.value for term in self.penalty.terms(g))
            total -= 2 * (self.penalty.toward - self.penalty.back) * log_det
        return total / self.mass

    def profile(self, t: Array, weights: Array, g: Element) -> tuple[float, float]:
        """The `best_scale`, and the `value` there with log |det g| itself taken as 0."""
        scale = self.best_scale(t, weights, g)
        scaled = (g[0] * np.sqrt(scale), *g[1:])
        return scale, self.value(t * scale, weights, scaled, self.group.dim * np.log(scale) / 2)

    @property
    def mass(self) -> float:
        """The number of values in the data, the prior's share included."""
        prior = self.penalty.toward + self.penalty.back if self.penalty else 0
        return (self.count + prior) * self.radial.size

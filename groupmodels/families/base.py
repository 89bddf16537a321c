"""The Family extension point."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import product
from typing import Any, ClassVar, Literal, Self

import numpy as np

from groupmodels.families.namespace import NUMPY, Namespace
from groupmodels.families.quadrature import distance_law
from groupmodels.numerics.linalg import Array

# Sixth-order central differences in log t; this step balances truncation against rounding.
_STEP = 0.02
_FIRST = np.array([-1, 9, -45, 0, 45, -9, 1]) / (60 * _STEP)
_SECOND = np.array([2, -27, 270, -490, 270, -27, 2]) / (180 * _STEP**2)
_FAR = 1e100


class Family(ABC):
    """An elliptical law: ``log p(y) = log |det g| + log_radial(t, dim)``, with t = |g (y - m)|^2.

    Only `log_radial` is required. Every other method has a default that follows from it
    numerically; override one to make it exact or faster. ``dim`` always counts real coordinates.

    Examples
    --------
    >>> class Normal(Family):
    ...     def log_radial(self, t, dim, xp):
    ...         return -t / 2 - dim / 2 * np.log(2 * np.pi)
    >>> round(Normal().covariance_ratio(3), 9)
    1.0
    """

    quadratic: ClassVar[bool] = False
    """True if `log_radial` is -t/2 plus a constant, so that second moments are sufficient."""

    @property
    def name(self) -> str:
        """What summaries call the family."""
        return type(self).__name__

    @abstractmethod
    def log_radial(self, t: Any, dim: int, xp: Namespace) -> Any:
        """The log-density, constants included, at squared distance t under the identity scatter."""

    def slopes(self, t: Array, dim: int) -> tuple[Array, Array]:
        """The pull u = -2 d log_radial / d log t, and its derivative du / d log t.

        A fit weights each sample by u / t. The Gaussian has u = t.
        """
        nodes = np.multiply.outer(t, np.exp(_STEP * np.arange(-3, 4)))
        values = -2 * self.log_radial(nodes, dim, NUMPY)
        values = values - values[..., 3:4]
        return values @ _FIRST, values @ _SECOND

    def pole(self, dim: int) -> float:
        """The power a with which the density grows like t^-a near the location; 0 if bounded."""
        return round(float(self.slopes(np.array([1 / _FAR]), dim)[0][0]) / 2, 6)

    def tail(self, dim: int) -> float:
        """The power b with which the density falls like t^-b; inf if faster than any power."""
        with np.errstate(all="ignore"):
            near, far = self.slopes(np.array([_FAR, _FAR**2]), dim)[0] / 2
        return round(float(far), 6) if far < 1.001 * near else np.inf

    def covariance_ratio(self, dim: int) -> float:
        """The covariance divided by the scatter, E t / dim; inf if there is no covariance."""
        if self.tail(dim) <= dim / 2 + 1:
            return np.inf
        t, probabilities = self.distance_law(dim)
        return float(probabilities @ t) / dim

    def location_rule(self, dim: int) -> Literal["mean", "joint"]:
        """How an unknown location is estimated: by the sample mean, or jointly with the scatter.

        A density that is infinite at the location has no joint maximum.
        """
        return "mean" if self.quadratic or self.is_infinite_at_location(dim) else "joint"

    def is_infinite_at_location(self, dim: int) -> bool:
        """Whether one sample at the location makes the likelihood infinite."""
        with np.errstate(all="ignore"):
            return self.pole(dim) > 0 or bool(self.log_radial(np.zeros(1), dim, NUMPY)[0] == np.inf)

    def distance_law(self, dim: int) -> tuple[Array, Array]:
        """Ascending nodes t and probabilities such that E f(t) is ``probabilities @ f(t)``."""
        return distance_law(lambda t: self.log_radial(t, dim, NUMPY), dim)

    def draw_mixing(self, size: int, rng: np.random.Generator) -> Array | None:
        """For a scale mixture y = sqrt(W) z of Gaussians z, draws of W; otherwise None."""
        return None

    def log_mixing(self, mixing: Array) -> Array | None:
        """For a scale mixture, the log-density of W; otherwise None."""
        return None

    def draw_distance(self, size: int, dim: int, rng: np.random.Generator) -> Array:
        """Draws of the squared distance t."""
        mixing = 1.0 if self.quadratic else self.draw_mixing(size, rng)
        if mixing is not None:
            return mixing * rng.chisquare(dim, size)
        t, probabilities = self.distance_law(dim)
        levels = np.cumsum(probabilities) - probabilities / 2
        return np.exp(np.interp(rng.random(size), levels, np.log(t)))

    def free_parameters(self) -> Mapping[str, tuple[float, float]]:
        """The positive parameters that a fit should estimate, each with its range.

        Each name is an attribute of the family, and a keyword of `with_parameters`.
        """
        return {}

    def with_parameters(self, **values: float) -> Self:
        """A copy with these parameters fixed. The default serves dataclasses."""
        return dataclasses.replace(self, **values)  # type: ignore[type-var]

    def corners(self, dim: int) -> list[Self]:
        """The members at the ends of the free parameters' ranges, from heavy tails to light."""
        free = self.free_parameters()
        if not free:
            return [self]
        ends = (self.with_parameters(**dict(zip(free, end))) for end in product(*free.values()))
        return sorted(ends, key=lambda corner: corner.tail(dim))

    def heaviest(self, dim: int) -> Self:
        """The first of `corners`."""
        return self.corners(dim)[0]

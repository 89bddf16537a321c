"""A family in a given dimension and field: all that a solver sees of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from groupmodels.families.base import Family
from groupmodels.families.namespace import NUMPY, Namespace
from groupmodels.numerics.linalg import TINY, Array


class _Norm(Family):
    """The plain squared norm, whose minimisation defines stability."""

    quadratic = True

    def log_radial(self, t: Any, dim: int, xp: Namespace) -> Any:
        return -t / 2 - dim / 2 * np.log(2 * np.pi)


@dataclass(frozen=True)
class Radial:
    """The function of t = |g y|^2 in the likelihood, for ``size`` real or complex coordinates.

    A complex law is the real one in twice the dimension, with E[y y*] as its scatter. Pulls are
    scaled so that in both fields a maximum has ``mean(u / t * v v*) = I`` along the Lie algebra,
    where v = g y.
    """

    family: Family
    size: int
    is_complex: bool = False

    @classmethod
    def norm(cls, size: int, is_complex: bool) -> "Radial":
        """The Gaussian case, in which fitting is norm minimisation."""
        return cls(_Norm(), size, is_complex)

    @property
    def reals(self) -> int:
        """Real numbers per coordinate."""
        return 2 if self.is_complex else 1

    @property
    def dim(self) -> int:
        """The real dimension."""
        return self.reals * self.size

    @property
    def quadratic(self) -> bool:
        """Whether u = t."""
        return self.family.quadratic

    @property
    def heaviest(self) -> "Radial":
        """With any free parameters of the family set for the heaviest tails."""
        return Radial(self.family.heaviest(self.dim), self.size, self.is_complex)

    def with_parameters(self, values: Mapping[str, float]) -> "Radial":
        """The same law with these values of the family's parameters."""
        return replace(self, family=self.family.with_parameters(**values)) if values else self

    @property
    def limits(self) -> tuple[float, float]:
        """The pull at the location and at infinity, from the family's pole and tail."""
        if self.quadratic:
            return 0.0, np.inf
        family, scale = self.family.heaviest(self.dim), 2 / self.reals
        return scale * family.pole(self.dim), scale * family.tail(self.dim)

    def log_density(self, t: Array, log_det: float | Array = 0.0) -> Array:
        """The log-density at squared distance t, given log |det g|."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            radial = self.family.log_radial(self.reals * t, self.dim, NUMPY)
        constant = self.reals * (log_det + self.size / 2 * np.log(self.reals))
        return np.where(t == np.inf, -np.inf, radial + constant)

    def slopes(self, t: Array) -> tuple[Array, Array]:
        """The pull u and its derivative with respect to log t."""
        if self.quadratic:
            return t, t
        if not self.is_complex:
            return self.family.slopes(np.maximum(t, TINY), self.dim)
        u, du = self.family.slopes(np.maximum(2 * t, TINY), self.dim)
        return u / 2, du / 2

    def log_mixing_terms(self, mixing: Array) -> Array:
        """What the joint density of (y, W) adds to the Gaussian density of y / sqrt(W)."""
        log_mixing = self.family.log_mixing(mixing)
        if log_mixing is None:
            raise ValueError(
                f"mixing= needs a scale mixture such as 'laplace'; {self.family.name} is not one."
            )
        terms: Array = log_mixing - self.dim / 2 * np.log(mixing)
        return terms

    def require_convex(self) -> None:
        """Refuse a family whose likelihood may have several local maxima."""
        if self.quadratic:
            return
        u, du = self.slopes(self.size * _PROBES)
        if not (du >= -1e-6 * (1 + np.abs(u))).all():
            raise ValueError(
                f"The family {self.family.name} cannot be fitted: -log_radial is not convex in "
                "log t, so a maximum of its likelihood need not be the global one."
            )


_PROBES = np.geomspace(1e-5, 1e5, 64)

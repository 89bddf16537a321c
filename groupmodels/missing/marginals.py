"""The radial function of the cells that a sample has.

A marginal of an elliptical law is elliptical. For a scale mixture of Gaussians it is the same
family in fewer dimensions. For any other family it is not, and has to be integrated.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from groupmodels.families import NUMPY, Family, Namespace, Radial
from groupmodels.numerics.linalg import Array

_NODES = np.linspace(-5, 5, 161)
"""The trapezoid rule in x, where log r is sinh(x) widths from its mode: good to about 1e-12."""
MAX_WIDTH = 1.5
"""On a plateau the curvature overstates the width; the integrand bends on this scale at most."""
LOG_RANGE = (-80.0, 640.0)
BISECTIONS = 19
"""These find the mode of log r to 0.001, well within the narrowest peak."""
CHUNK = 512


@dataclass(frozen=True)
class Integrated(Family):
    """The marginals of a family in ``full`` real dimensions.

    With m coordinates left out, the radial density is ``pi^(m/2) / Gamma(m/2)`` times the integral
    of ``r^(m/2 - 1) f(t + r)`` over r > 0.
    """

    parent: Family
    full: int

    def log_radial(self, t: Any, dim: int, xp: Namespace) -> Any:
        flat, half = np.ravel(t), (self.full - dim) / 2
        with np.errstate(all="ignore"):
            parts = [
                self._log_integral(flat[i : i + CHUNK], half) for i in range(0, flat.size, CHUNK)
            ]
        constant = half * np.log(np.pi) - special.gammaln(half)
        return np.concatenate(parts).reshape(np.shape(t)) + constant

    def is_infinite_at_location(self, dim: int) -> bool:
        return self.parent.pole(self.full) >= (self.full - dim) / 2

    def _log_integral(self, t: Array, half: float) -> Array:
        mode, reach = np.full(len(t), np.mean(LOG_RANGE)), np.ptp(LOG_RANGE) / 2
        for _ in range(BISECTIONS):
            share = 1 / (1 + t * np.exp(-mode))
            u, du = self.parent.slopes(t + np.exp(mode), self.full)
            reach /= 2
            mode += np.where(u * share < 2 * half, reach, -reach)
        curvature = share * (du * share + u * (1 - share)) / 2
        width = np.fmin(curvature**-0.5, MAX_WIDTH)
        log_r = mode[:, None] + width[:, None] * np.sinh(_NODES)
        terms = half * log_r + self.parent.log_radial(t[:, None] + np.exp(log_r), self.full, NUMPY)
        terms = np.where(np.isnan(terms), -np.inf, terms)
        top = terms.max(axis=1)
        total = np.exp(terms - top[:, None]) @ np.cosh(_NODES) * (_NODES[1] - _NODES[0])
        result: Array = top + np.log(total * width)
        return result


@dataclass(frozen=True, kw_only=True)
class Marginals(Radial):
    """A `Radial` for samples that each keep some of their cells; t has one entry per sample.

    A pull is the conditional mean of the complete sample's: that of the observed cells, plus one
    for each missing cell. So the equation for the overall scale is that of complete data.

    Attributes
    ----------
    rows
        For each number of observed cells, the samples that have so many.
    mean_missing
        The weighted mean of the number of missing cells.
    """

    rows: dict[int, Array]
    mean_missing: float

    @classmethod
    def of(cls, radial: Radial, missing: Array, weights: Array) -> "Marginals":
        """The marginals for a mask of shape (samples, cells)."""
        lost = missing.sum(axis=1)
        rows = {radial.size - int(n): np.flatnonzero(lost == n) for n in np.unique(lost)}
        mean = float(np.average(lost, weights=weights))
        return cls(radial.family, radial.size, radial.is_complex, rows=rows, mean_missing=mean)

    @cached_property
    def parts(self) -> list[tuple[Radial, Array]]:
        """Each marginal, and its samples."""
        family = self.family
        closed = family.quadratic or family.draw_mixing(1, np.random.default_rng(0)) is not None
        lower = family if closed else Integrated(family, self.dim)
        return [
            (Radial(family if size == self.size else lower, size, self.is_complex), rows)
            for size, rows in self.rows.items()
        ]

    @property
    def limits(self) -> tuple[float, float]:
        near, far = super().limits
        return max(near, self.mean_missing), far

    def log_density(self, t: Array, log_det: float | Array = 0.0) -> Array:
        values = np.empty(len(t))
        for radial, rows in self.parts:
            values[rows] = radial.log_density(t[rows])
        return values + self.reals * log_det

    def observed_slopes(self, t: Array) -> tuple[Array, Array]:
        """The pull of the observed cells alone, and its derivative."""
        u, du = np.empty((2, len(t)))
        for radial, rows in self.parts:
            u[rows], du[rows] = radial.slopes(t[rows])
        return u, du

    def slopes(self, t: Array) -> tuple[Array, Array]:
        u, du = self.observed_slopes(t)
        for size, rows in self.rows.items():
            u[rows] += self.size - size
        return u, du

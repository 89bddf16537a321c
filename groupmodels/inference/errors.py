"""The covariance of an estimate, and its form from the Fisher information."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from groupmodels.inference.allowance import Allowance
from groupmodels.inference.chart import FIRST_SHAPE, LOCATION, RADIAL, Chart
from groupmodels.inference.directions import Spread, directions, unit_spread
from groupmodels.inference.estimates import split
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array


class Errors(ABC):
    """The covariance of the step from the true parameters to their estimate. It is never formed."""

    max_freedom: float = np.inf
    """The degrees of freedom with which the covariance itself is known."""

    def __init__(self, chart: Chart) -> None:
        self.chart, self.allowance = chart, Allowance(chart)

    @abstractmethod
    def steps(self, blocks: list[int]) -> Iterator[Array]:
        """Steps whose outer products sum to the covariance, at least within these blocks."""

    @abstractmethod
    def location_variances(self) -> Array:
        """The variances of the location's parts, over the fitted ``variances``."""

    @abstractmethod
    def parameter_variances(self) -> Array:
        """The variances of the logarithms of the family's parameters."""

    @abstractmethod
    def spread(self, factor: int) -> Spread:
        """The spread of one factor; that of the first includes the scale."""

    @cached_property
    def spreads(self) -> list[Spread]:
        """The spread of every factor."""
        return [self.spread(j) for j in range(len(self.chart.element))]

    @cached_property
    def freedom(self) -> Array:
        """The degrees of freedom of each fitted variance, by Satterthwaite's rule."""
        relative = linalg.outer_sum(tuple(linalg.diagonal(s.entries[0]) for s in self.spreads))
        return np.asarray(np.minimum(2 / np.maximum(relative, linalg.EPS), self.max_freedom))


class FisherErrors(Errors):
    """The inverse Fisher information, with the allowances for a small sample."""

    @cached_property
    def _location_variance(self) -> float:
        """Of each real coordinate of the whitened location."""
        fit, allowance = self.chart.fit, self.allowance
        if fit.location_rule == "fixed":
            return 0.0
        # The mass is N, or with mixing variables the sum of 1 / W.
        variance = allowance.information.location_variance(fit.location_rule) / fit.fingerprint.mass
        return variance / (allowance.shrinkage * self.chart.radial.reals)

    def steps(self, blocks: list[int]) -> Iterator[Array]:
        chart = self.chart
        for block in blocks:
            yield from (chart.step(block, values) for values in self._block_steps(block))

    def _block_steps(self, block: int) -> Iterator[Array]:
        fit = self.chart.fit
        if block == RADIAL:
            yield from np.linalg.cholesky(self.allowance.radial_covariance).T
        elif block == LOCATION:
            dim = self.chart.radial.dim
            yield from (self._location_variance**0.5 * np.eye(1, dim, i) for i in range(dim))
        else:
            j = block - FIRST_SHAPE
            for x in directions(fit.model.group.factors[j], fit.is_complex):
                traceless = linalg.shift(x, -linalg.diagonal(x).mean())
                yield self.allowance.shape_variances[j] ** 0.5 * traceless

    def location_variances(self) -> Array:
        shape = (self.chart.radial.reals, *self.chart.fit.model.group.shape)
        return np.full(shape, self._location_variance)

    def parameter_variances(self) -> Array:
        return self.allowance.radial_covariance.diagonal()[1:]

    def spread(self, factor: int) -> Spread:
        fit, root = self.chart.fit, self.chart.unit_roots[factor]
        unit = unit_spread(fit.model.group.factors[factor], root, fit.is_complex)
        squares = split(linalg.product(root, linalg.adjoint(root)).astype(self.chart.dtype)) ** 2
        shape = self.allowance.shape_variances[factor]
        scale = self.allowance.radial_covariance[0, 0] if factor == 0 else 0
        entries = shape * np.maximum(unit.entries - squares / len(root), 0) + scale * squares
        return Spread(entries, shape * np.maximum(unit.correlations, 0))

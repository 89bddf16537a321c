"""What a small sample pays for the location and the factors that it had to estimate.

Under the general group on Gaussian vectors these allowances are the exact ones: N - 1 degrees of
freedom, and a scatter that is too small by (N - 1) / N.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from groupmodels.geometry.objective import Objective
from groupmodels.inference.chart import Chart
from groupmodels.inference.information import Information
from groupmodels.numerics.linalg import Array

MAX_BIAS = 0.5
"""In standard errors. A first-order bias beyond this only shows that the expansion has failed."""


def bounded_bias(bias: float, variance: float) -> float:
    """A first-order bias, as far as it can be trusted."""
    limit = MAX_BIAS * variance**0.5
    return float(np.clip(bias, -limit, limit))


@dataclass(frozen=True)
class Allowance:
    """The biases and the variances of an estimate in the coordinates of its chart."""

    chart: Chart

    @cached_property
    def information(self) -> Information:
        """The information of one observation at the estimate."""
        return Information(self.chart.radial, self.chart.parameters)

    @property
    def count(self) -> float:
        """The number of observations, less one for an estimated location."""
        fit = self.chart.fit
        return fit.n_obs - (fit.location_rule != "fixed")

    @cached_property
    def _centring(self) -> tuple[float, float]:
        """The factor by which centring shrinks the scatter, and the observations it leaves.

        The residuals about a weighted mean are correlated, the more so where a sample near the
        centre has a large weight: 20 Laplace matrices tell as much about the shape as 15 would
        with a known location. Both figures come from the residuals' expected Gram matrix.
        """
        fit, radial = self.chart.fit, self.chart.radial
        n = fit.n_obs
        if radial.quadratic or fit.location_rule == "fixed":
            return self.count / n, self.count
        (t, probabilities), c = self.information.law, self.information.weights(fit.location_rule)
        shared = probabilities @ (c * c * t)
        residual = t * (1 - c / n) ** 2 + shared * (n - 1) / n**2
        growth = Objective(fit.model.group, radial, 1.0).best_scale(residual, probabilities, ())
        pulls = radial.slopes(residual * growth)[0]
        zeroth, first, second = (
            probabilities @ (pulls / residual * (c * t - shared / 2) ** k) for k in range(3)
        )
        overlap = 2 * (zeroth * second + first**2) / (probabilities @ pulls**2)
        return 1 / growth, float(n / (1 + overlap * (n - 1) / n**2))

    @property
    def shrinkage(self) -> float:
        """The factor by which centring shrinks the fitted scatter."""
        return self._centring[0]

    @cached_property
    def _loads(self) -> Array:
        """For each factor, the share of the values in the data that its group can absorb."""
        group = self.chart.fit.model.group
        dimensions = np.array([factor.n_params(is_complex=True) - 1 for factor in group.factors])
        return np.asarray(dimensions / (self._centring[1] * group.dim))

    @cached_property
    def _crowding(self) -> Array:
        """For each factor, by how much the others raise its variance: (1 - load) / (1 - total).

        It grows without bound at the sample-size threshold.
        """
        one_value = 1 / (self._centring[1] * self.chart.fit.model.group.dim)
        free = max(1 - self._loads.sum(), one_value)
        return np.asarray(np.maximum(1 - self._loads, one_value) / free)

    @cached_property
    def shape_variances(self) -> Array:
        """For each factor, the variance of X_j along any unit direction of its Lie algebra.

        It is the inverse information, 2 p_j / (a n D) for the efficiency a, times the crowding.
        """
        information = self.information.efficiency * self._centring[1] * self.chart.radial.dim / 2
        return np.asarray(self._crowding * self.chart.fit.model.group.shape / information)

    @cached_property
    def radial_covariance(self) -> Array:
        """The covariance of the log scale and the logs of the family's parameters.

        With such parameters the information is itself an estimate, which costs two more
        observations, as an estimated variance does in Student's t.
        """
        spent = 2 * bool(self.chart.parameters)
        return self.information.radial_covariance / max(self.count - spent, self.count / 2)

    @cached_property
    def _scale_drift(self) -> float:
        """The log of the mean of the scale's MLE over the true scale: 0 for the Gaussian."""
        information = self.information
        variance, bias = information.radial_covariance[0, 0], information.radial_bias[0]
        return bounded_bias((bias + variance / 2) / self.count, variance / self.count)

    @cached_property
    def noise(self) -> Array:
        """For each factor, the mean eigenvalue of X_j^2 / 2."""
        fit = self.chart.fit
        per_side = [(f.n_params(fit.is_complex) - 1) / f.dim for f in fit.model.group.factors]
        return np.asarray(self.shape_variances * per_side / 2)

    @cached_property
    def scale_bias(self) -> float:
        """The mean of the log scale, less the true one. Every parameter of shape lowers it."""
        overfit = (self.noise / self._crowding).sum() * _higher_orders(self._loads.sum())
        own = self._scale_drift - self.radial_covariance[0, 0] / 2
        return float(np.log(self.shrinkage) + own - overfit)

    @cached_property
    def factor_biases(self) -> Array:
        """The mean of each fitted factor, over the true one.

        At a fixed determinant noise inflates a factor, and the first also carries the scale.
        """
        logarithms = self.noise * _higher_orders(self._loads)
        logarithms[0] += self.scale_bias + self.radial_covariance[0, 0] / 2
        return np.asarray(np.exp(logarithms))


def _higher_orders(load: Array) -> Array:
    """Minus the mean log of the Marchenko-Pastur law, over its first-order term load / 2."""
    load = np.clip(load, 1e-4, 1)
    return np.asarray(2 * (load + special.xlog1py(1 - load, -load)) / load**2)

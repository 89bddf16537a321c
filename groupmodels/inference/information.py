"""The Fisher information of one observation, from the law of its radius alone.

In whitened coordinates and real dimension D, the score of a step X in the scatter is
``(u / t * v' X v - tr X) / 2``. The direction of v is uniform, so the information splits into
blocks: the location, each factor's shape, and the scale together with the family's parameters.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from groupmodels.families import Radial
from groupmodels.numerics.linalg import Array

PARAMETER_STEP = 1e-3
"""In the logarithm of a parameter: the central difference is then good to about 1e-7."""


def _slopes(
    function: Callable[[Radial, Mapping[str, float]], Array],
    radial: Radial,
    parameters: Mapping[str, float],
) -> list[Array]:
    """The derivatives of a function of the law in the logarithm of each parameter."""

    def at(name: str, change: float) -> Array:
        values = {**parameters, name: parameters[name] * float(np.exp(change))}
        return function(radial.with_parameters(values), values)

    step = PARAMETER_STEP
    return [(at(name, step) - at(name, -step)) / (2 * step) for name in parameters]


def radial_scores(radial: Radial, parameters: Mapping[str, float], t: Array) -> Array:
    """The scores of the log scale and of the log of each parameter, one row each."""
    scale = radial.reals * (radial.slopes(t)[0] - radial.size) / 2
    return np.array([scale, *_slopes(lambda law, _: law.log_density(t), radial, parameters)])


def location_weights(radial: Radial, rule: str, t: Array, median: float) -> Array:
    """The weights c(t) under which the estimated location is the mean of the samples."""
    if rule == "joint":
        return np.asarray(radial.slopes(t)[0] / t)
    return median / np.maximum(t, median) if rule == "robust" else np.ones(len(t))


@dataclass(frozen=True)
class Information:
    """Expectations under one law, whose ``parameters`` are estimated."""

    radial: Radial
    parameters: Mapping[str, float]

    @cached_property
    def law(self) -> tuple[Array, Array]:
        """Nodes t and their probabilities."""
        t, probabilities = self.radial.family.distance_law(self.radial.dim)
        return t / self.radial.reals, probabilities

    @cached_property
    def efficiency(self) -> float:
        """The information on shape, relative to the Gaussian: E u^2 / (D (D + 2))."""
        (t, probabilities), dim = self.law, self.radial.dim
        pulls = self.radial.reals * self.radial.slopes(t)[0]
        return float(probabilities @ pulls**2) / (dim * (dim + 2))

    @cached_property
    def radial_covariance(self) -> Array:
        """The inverse information on the log scale and the logs of the parameters."""
        t, probabilities = self.law
        scores = radial_scores(self.radial, self.parameters, t)
        return np.linalg.inv((scores * probabilities) @ scores.T)

    @cached_property
    def radial_bias(self) -> Array:
        """N times the bias of their MLE: -V E[S tr(V (S S' + H))] / 2, with score S, Hessian H."""
        (t, probabilities), radial, inverse = self.law, self.radial, self.radial_covariance
        scores = radial_scores(radial, self.parameters, t)
        rows = _slopes(partial(radial_scores, t=t), radial, self.parameters)
        first = [-radial.reals * radial.slopes(t)[1] / 2, *(row[0] for row in rows)]
        curvature = np.array([first, *rows]) + scores[:, None] * scores
        return np.asarray(
            -inverse @ scores @ (probabilities * np.tensordot(inverse, curvature)) / 2
        )

    def weights(self, rule: str) -> Array:
        """The weights of the location at the nodes, with mean 1."""
        t, probabilities = self.law
        median = t[np.searchsorted(np.cumsum(probabilities), 0.5)]
        weights = location_weights(self.radial, rule, t, median)
        return np.asarray(weights / (probabilities @ weights))

    def location_variance(self, rule: str) -> float:
        """N times the covariance of the location, over the scatter: d E[c^2 t] / E[c u]^2.

        That is the covariance ratio for the mean, and the inverse information for the MLE.
        """
        radial = self.radial
        if rule == "mean":
            return radial.family.covariance_ratio(radial.dim)
        (t, probabilities), c = self.law, self.weights(rule)
        sensitivity = probabilities @ (c * radial.slopes(t)[0])
        return float(radial.size * (probabilities @ (c * c * t)) / sensitivity**2)

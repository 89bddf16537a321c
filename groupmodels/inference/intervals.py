"""Standard errors and intervals for the location, the factors and the family's parameters."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from groupmodels.estimate import PointEstimate, correlation_of
from groupmodels.inference.allowance import bounded_bias
from groupmodels.inference.chart import Chart
from groupmodels.inference.errors import Errors, FisherErrors
from groupmodels.inference.estimates import Estimate, Parameters, join, split, tail_of
from groupmodels.inference.information import Information
from groupmodels.inference.requirements import why_no_errors
from groupmodels.inference.sandwich import SandwichErrors
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import EPS, TINY, Array, Element

NEGLIGIBLE = 1e-26
"""A relative variance below this is the square of a rounding error: the model fixes the entry."""
RANGE_NODES = (15, 2000)
"""At how many points of a parameter's range its information is computed, and then interpolated."""


def errors_of(fit: PointEstimate, sandwich: Any = None) -> Errors:
    """The covariance of the estimate: by the sandwich if the data is given for it."""
    if reason := why_no_errors(fit):
        raise ValueError(f"There are no standard errors: {reason}")
    if isinstance(sandwich, bool):
        raise TypeError("A fit does not keep its data, so write sandwich=data, or leave it out.")
    return FisherErrors(Chart(fit)) if sandwich is None else SandwichErrors(Chart(fit), sandwich)


def compact_factors(fit: PointEstimate) -> Element:
    """The factors, with only the diagonal of those that the group keeps diagonal."""
    pairs = zip(fit.model.group.factors, fit.distribution.roots)
    squares = ((f, linalg.product(root, linalg.adjoint(root))) for f, root in pairs)
    return tuple(
        linalg.hermitian_part(linalg.diagonal(square) if f.diagonal else linalg.dense(square))
        for f, square in squares
    )


def compact_intervals(errors: Errors, level: float) -> Parameters[Estimate]:
    """All the intervals, for factors in the form of `compact_factors`."""
    tail, chart = tail_of(level), errors.chart
    factors: list[Array] = [factor.astype(chart.dtype) for factor in compact_factors(chart.fit)]
    variances = zip(chart.parameters, errors.parameter_variances())
    return Parameters(
        _location(errors, tail),
        tuple(_factor(errors, j, factor, tail) for j, factor in enumerate(factors)),
        tuple(_correlation(errors, j, factor, tail) for j, factor in enumerate(factors)),
        {name: _parameter(errors, name, variance, tail) for name, variance in variances},
    )


def intervals(errors: Errors, level: float) -> Parameters[Estimate]:
    """All the intervals, in the shapes of the fit's own attributes."""
    compact = compact_intervals(errors, level)

    def full(estimates: tuple[Estimate, ...]) -> tuple[Estimate, ...]:
        for estimate in estimates:
            linalg.require_dense(len(estimate.value), "A factor", "Use fit.summary() instead.")
        return tuple(estimate.map(linalg.dense) for estimate in estimates)

    return replace(
        compact,
        factors=full(compact.factors),
        factor_correlations=full(compact.factor_correlations),
    )


def _location(errors: Errors, tail: float) -> Estimate:
    """Student's t, with the degrees of freedom of the entry's variance."""
    fit = errors.chart.fit
    value = split(np.asarray(fit.location))
    error = np.sqrt(errors.location_variances()).reshape(value.shape) * np.sqrt(fit.variances)
    half = -special.stdtrit(errors.freedom, tail).reshape(value.shape[1:]) * error
    return Estimate(value, error, value - half, value + half).map(join)


def _factor(errors: Errors, j: int, factor: Array, tail: float) -> Estimate:
    """An entry has a relative error, which is a scaled chi-square, and a symmetric rest.

    The margins of the two add in squares. On the diagonal there is no rest.
    """
    bias, variances = errors.allowance.factor_biases[j], _clean(errors.spreads[j].entries)
    scales, own = np.sqrt(linalg.diagonal(factor).real), np.sqrt(linalg.diagonal(variances[0]))
    if factor.ndim == 1:
        units, relative = scales**2, own**2
    else:
        units, relative = np.outer(scales, scales), np.outer(own, own)
    value = split(factor)
    rho = value / units
    relative = np.minimum(relative, variances / np.maximum(rho**2, EPS))
    freedom = 2 / np.maximum(relative, NEGLIGIBLE)
    rest = special.stdtrit(np.minimum(freedom, errors.max_freedom), tail) * np.sqrt(
        _clean(variances - relative * rho**2)
    )
    inward, outward = (
        np.hypot(rest, rho * (_chi_square_ratio(freedom, p) - 1)) for p in (tail, 1 - tail)
    )
    lower = rho - np.where(rho > 0, inward, outward)
    upper = rho + np.where(rho > 0, outward, inward)
    unbiased = (x * (units / bias) for x in (np.sqrt(variances), lower, upper))
    return Estimate(value, *unbiased).map(join)


def _chi_square_ratio(freedom: Array, upper_tail: float) -> Array:
    """The degrees of freedom over a quantile of their chi-square law."""
    distinct, which = np.unique(freedom, return_inverse=True)
    return np.asarray(distinct / np.maximum(special.chdtri(distinct, upper_tail), TINY))[which]


def _correlation(errors: Errors, j: int, factor: Array, tail: float) -> Estimate:
    """Fisher's transformation atanh, under which the variance hardly depends on the value."""
    value = split(correlation_of(factor) if factor.ndim == 2 else np.ones_like(factor))
    variances = _clean(errors.spreads[j].correlations)
    if factor.ndim == 2:
        variances = variances * (1 - np.eye(len(factor)))
    inner = np.clip(value, EPS - 1, 1 - EPS)
    centre, error = np.arctanh(inner), np.sqrt(variances) / (1 - inner**2)
    freedom = np.clip(1 / np.maximum(error**2, EPS), 1, max(errors.max_freedom, 1))
    half = -special.stdtrit(freedom, tail) * error
    lower, upper = (np.where(error > 0, np.tanh(centre + x), value) for x in (-half, half))
    return Estimate(value, np.sqrt(variances), lower, upper).map(join)


def _clean(variances: Array) -> Array:
    return np.where(variances > NEGLIGIBLE, variances, 0)


def _parameter(errors: Errors, name: str, variance: float, tail: float) -> Estimate:
    """A normal interval on the scale where the information is constant, within the range."""
    chart = errors.chart
    value, position = chart.parameters[name], 1 + list(chart.parameters).index(name)

    def root_information(at: float) -> float:
        values = {**chart.parameters, name: at}
        information = Information(chart.radial.with_parameters(values), values)
        return float(information.radial_covariance[position, position] ** -0.5)

    low, high = chart.fit.free_parameters[name]
    coarse, fine = (np.union1d(np.geomspace(low, high, n), [value]) for n in RANGE_NODES)
    logs, table = np.log(fine), np.log([root_information(float(node)) for node in coarse])
    slopes = np.exp(np.interp(logs, np.log(coarse), table))
    lengths = np.cumsum([0, *(np.diff(logs) * (slopes[1:] + slopes[:-1]) / 2)])
    here = np.searchsorted(fine, value)
    allowance, bend = errors.allowance, np.gradient(np.log(slopes), logs)[here]
    bias = allowance.information.radial_bias[position] + bend / (2 * slopes[here] ** 2)
    half = -special.ndtri(tail) * np.sqrt(variance)
    reaches = np.array([-half, half]) - bounded_bias(bias / allowance.count, variance)
    lower, upper = np.interp(lengths[here] + reaches * slopes[here], lengths, fine)
    return Estimate(value, value * float(np.sqrt(variance)), float(lower), float(upper))

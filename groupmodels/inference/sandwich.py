"""The sandwich covariance H^-1 J H^-T, which does not assume that the model is true.

J sums the outer products of the estimating equations' terms, and H is their observed Jacobian. The
equation of the location is among them, so a plug-in location passes its error on to the scatter.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from groupmodels.data.passes import Rows
from groupmodels.inference.chart import FIRST_SHAPE, LOCATION, RADIAL, Chart, act
from groupmodels.inference.directions import MAX_VALUES, Spread, hermitian_basis, spread_along
from groupmodels.inference.errors import Errors, FisherErrors
from groupmodels.inference.estimates import split
from groupmodels.inference.information import location_weights, radial_scores
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import TINY, Array

MAX_PARAMETERS = 2500
"""H is dense, and each of its columns costs two passes over the data."""
STEP = 1e-4
"""The step of the central differences for H, whose error is then about 1e-8."""
MAX_CONDITION = 1e12
"""Beyond this, the inverse of H holds only the error of those differences."""


class SandwichErrors(Errors):
    """The sandwich covariance, times N / (N - 1) if the location was estimated."""

    def __init__(self, chart: Chart, data: Any) -> None:
        super().__init__(chart)
        fit = chart.fit
        if fit.n_params > MAX_PARAMETERS or fit.n_params * chart.size > MAX_VALUES:
            raise ValueError(
                f"The sandwich needs the dense Jacobian of all {fit.n_params:,} parameters in "
                f"{chart.size:,} coordinates; the limits are {MAX_PARAMETERS:,} parameters and "
                f"{MAX_VALUES:,} values. Leave out sandwich= to use the Fisher information."
            )
        if fit.n_obs <= 1:
            raise ValueError("The sandwich needs more than one observation.")
        problem, basis = fit.problem(data), _basis(chart)
        t, weights = problem.distances(fit.element)
        median = float(np.quantile(t, 0.5, weights=weights, method="inverted_cdf"))
        equations = _Equations(chart, median)
        bread, meat = problem.samples.rows.total(partial(equations.bread_and_meat, basis))
        if np.linalg.cond(bread) > MAX_CONDITION:
            raise ValueError("The sandwich does not apply: the observed information is singular.")
        values, vectors = np.linalg.eigh(meat * fit.n_obs / self.allowance.count)
        self._steps = np.linalg.solve(bread, vectors * np.sqrt(np.maximum(values, 0))).T @ basis
        self.max_freedom = fit.n_obs - 1

    def steps(self, blocks: list[int]) -> Iterator[Array]:
        return iter(self._steps)

    def location_variances(self) -> Array:
        shifts = np.array([self.chart.shift(step) for step in self._steps])
        # A diagonal element may carry phases, which mix the real and the imaginary parts.
        pairs = zip(self.chart.roots, self.chart.unit_roots)
        roots = tuple(np.sign(root) if root.ndim == 1 else unit for root, unit in pairs)
        return np.asarray((split(act(roots, shifts)) ** 2).sum(axis=1))

    def parameter_variances(self) -> Array:
        own = (self._steps[:, self.chart.runs[RADIAL]] ** 2).sum(axis=0)[1:]
        return np.where(_inside(self.chart), own, FisherErrors(self.chart).parameter_variances())

    def spread(self, factor: int) -> Spread:
        chart = self.chart
        steps = (
            linalg.shift(chart.shape(step, factor), step[0] * (factor == 0)) for step in self._steps
        )
        return spread_along(steps, chart.unit_roots[factor], chart.fit.is_complex)


def _inside(chart: Chart) -> list[bool]:
    """Which parameters of the family solve their equation: one at an end of its range does not."""
    ranges = chart.fit.free_parameters
    return [ranges[name][0] < value < ranges[name][1] for name, value in chart.parameters.items()]


def _basis(chart: Chart) -> Array:
    """One step per parameter. They lie in the Lie algebra, which for a Dag is not Hermitian."""
    free = [True, *_inside(chart)]
    steps = [chart.step(RADIAL, unit) for unit in np.eye(len(free))[free]]
    run = chart.runs[LOCATION]
    steps += [chart.step(LOCATION, unit) for unit in np.eye(run.stop - run.start)]
    for block, group in enumerate(chart.fit.model.group.factors, start=FIRST_SHAPE):
        basis = hermitian_basis(group, chart.fit.is_complex)
        steps += [chart.step(block, group.project(x)) for x in basis]
    return np.array(steps)


@dataclass(frozen=True)
class _Equations:
    """The estimating equations, laid out like a step. A robust location keeps its ``median``."""

    chart: Chart
    median: float

    def bread_and_meat(self, basis: Array, rows: Rows) -> tuple[Array, Array]:
        """The share of some rows in H and J."""
        fit, ones = self.chart.fit, np.ones(len(rows))
        weights = ones if rows.weights is None else rows.weights
        reach = ones if rows.mixing is None else rows.mixing**-0.5
        residuals = (rows.values - fit.location.ravel()) * reach[:, None]
        v = act(self.chart.element, residuals.reshape(-1, *fit.model.group.shape))
        at = partial(self._terms, v, reach)
        slopes = np.array([at(STEP * x, weights) - at(-STEP * x, weights) for x in basis])
        terms = at(np.zeros(self.chart.size), None) @ basis.T
        return basis @ slopes[:, 0].T / (2 * STEP), (terms.T * weights) @ terms

    def _terms(self, v: Array, reach: Array, step: Array, weights: Array | None) -> Array:
        """After a step: one row per sample, or with ``weights`` one row for their sum."""
        chart, n = self.chart, len(v)
        v = act(chart.multiplier(step), v - np.multiply.outer(reach, chart.shift(step)))
        flat, radial = v.reshape(n, -1), chart.radial_at(step)
        t = np.maximum(linalg.abs2(flat).sum(axis=1), TINY)
        moved = {name: getattr(radial.family, name) for name in chart.parameters}
        columns = [radial_scores(radial, moved, t).T]
        if (rule := chart.fit.location_rule) != "fixed":
            pulls = location_weights(radial, rule, t, self.median) * reach
            columns.append(linalg.as_real(flat * pulls[:, None]))
        shares = radial.slopes(t)[0] / t
        if weights is not None:
            columns, shares = [weights[None] @ column for column in columns], shares * weights
        scaled = (flat * np.sqrt(shares)[:, None]).reshape(v.shape)
        for axis, part in enumerate(chart.element, start=1):
            if weights is None:
                fibres = np.moveaxis(scaled, axis, 1).reshape(n, len(part), -1)
            else:
                fibres = np.moveaxis(scaled, axis, 0).reshape(1, len(part), -1)
            squares = np.vecdot(fibres, fibres) if part.ndim == 1 else fibres @ fibres.conj().mT
            columns.append(linalg.as_real(squares.reshape(len(fibres), -1)))
        return np.hstack(columns)

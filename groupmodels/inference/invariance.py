"""The MLE of any function of the parameters, with its standard error and interval."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np
from scipy import special

from groupmodels.inference.chart import Chart
from groupmodels.inference.directions import MAX_VALUES
from groupmodels.inference.errors import Errors
from groupmodels.inference.estimates import Estimate, join, split, tail_of
from groupmodels.numerics.linalg import Array

SLOPE_STEP = 1e-3
"""In standard errors: short enough for a derivative, long enough for a location far from zero."""
PROBE_STEP = 1e-2
"""The size, in each coordinate, of the random step that tells whether a block matters at all."""
MAX_WORK = 2e9
"""The most that the number of parameters times the length of a step may be."""
BATCH = 64


@dataclass(frozen=True)
class _Function:
    """A user's function, from steps to flat real arrays."""

    chart: Chart
    function: Callable[[Any], Any]

    @cached_property
    def parts(self) -> Array:
        """The value at the estimate, split into real parts."""
        value = np.asarray(self.function(self.chart.fit))
        if value.dtype.kind not in "fc" or not value.size or not np.isfinite(value).all():
            raise ValueError(
                "The function must return a finite real or complex number, or an array of them; "
                f"at the estimate it returned {value!r:.80}."
            )
        return split(value.astype(np.result_type(value, float)))

    def change(self, step: Array) -> Array:
        """The value after a step, less that at the estimate."""
        value = np.asarray(self.function(self.chart.moved(step)))
        moved = split(value.astype(complex if len(self.parts) == 2 else float))
        return np.asarray(moved - self.parts).ravel()

    def slope(self, step: Array) -> Array:
        """The derivative along a step."""
        rise = self.change(SLOPE_STEP * step) - self.change(-SLOPE_STEP * step)
        return np.asarray(rise / (2 * SLOPE_STEP))

    def far_change(self, step: Array) -> Array:
        """`change`, with NaN where the step has left the function's domain."""
        try:
            with np.errstate(all="ignore"):
                change = self.change(step)
        except (ValueError, ArithmeticError):
            return np.full(self.parts.size, np.nan)
        return np.where(np.isfinite(change), change, np.nan)

    def bend(self, step: Array) -> Array:
        """Half the second difference along a step: the bias that noise along it causes."""
        return np.asarray(np.nan_to_num(self.far_change(step) + self.far_change(-step)) / 2)

    def blocks(self) -> list[int]:
        """The blocks of the chart on which the value depends."""
        rng, origin = np.random.default_rng(0), np.zeros(self.chart.size)
        unmoved, found = self.change(origin), []
        for block, run in enumerate(self.chart.runs):
            step = origin.copy()
            step[run] = PROBE_STEP * rng.standard_normal(run.stop - run.start)
            if not np.array_equal(self.far_change(step), unmoved):
                found.append(block)
        return found


def estimate(errors: Errors, function: Callable[[Any], Any], level: float) -> Estimate:
    """The function at the MLE, with the delta method's standard error.

    The ends of the interval are values of the function along the direction in which the estimate's
    error moves it most, after a shift for the bias to second order. So they respect the function's
    range, and follow any monotone transformation of it.
    """
    tail, chart = tail_of(level), errors.chart
    f = _Function(chart, function)
    if f.parts.size * chart.size > MAX_VALUES or chart.fit.n_params * chart.size > MAX_WORK:
        raise ValueError(
            f"{f.parts.size:,} values of a function of {chart.fit.n_params:,} parameters are too "
            "many to differentiate. Return fewer values, or use fit.summary()."
        )
    error, bias, steepest = _differentiate(errors, f)
    if not np.isfinite(error).all():
        raise ValueError("The function has no finite derivative at the estimate.")
    quantile = -special.stdtrit(errors.freedom.min(), tail)
    ends = np.zeros((2, len(error)))
    for k in np.flatnonzero(error):
        centre = (f.bend(steepest[k])[k] - bias[k]) / error[k]
        reaches = centre + quantile * np.array([-1, 0, 1])
        changes = np.array([f.far_change(reach * steepest[k])[k] for reach in reaches])
        changes = np.where(np.isnan(changes), reaches * error[k], changes)
        ends[:, k] = changes.min(), changes.max()
    lower, upper = f.parts + ends.reshape(2, *f.parts.shape)
    return Estimate(f.parts, error.reshape(f.parts.shape), lower, upper).map(join)


def _differentiate(errors: Errors, f: _Function) -> tuple[Array, Array, Array]:
    """For each value: its standard error, its bias, and the step that moves it by one error."""
    chart = errors.chart
    error, steepest = np.zeros(f.parts.size), np.zeros((f.parts.size, chart.size))
    bias = errors.allowance.scale_bias * f.slope(np.eye(1, chart.size)[0])
    for steps in batched(errors.steps(f.blocks()), BATCH):
        slopes = np.array([f.slope(step) for step in steps])
        # The square of a slope could overflow: values may have any units.
        error = np.hypot(error, np.hypot.reduce(slopes, axis=0, initial=0))
        steepest += slopes.T @ np.array(steps)
        bias += sum(map(f.bend, steps))
    return error, bias, steepest / np.where(error > 0, error, 1)[:, None]

"""EM, accelerated: limited-memory BFGS whose first guess at every step is the EM step.

Plain EM converges at the rate of the missing information, and climbs only for scale mixtures.
Here a line search on the observed likelihood makes every step climb, for every family.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from groupmodels.missing.likelihood import Iterate, Likelihood
from groupmodels.numerics.linalg import Array

MEMORY = 30
MAX_REACH = 1.5
"""Beyond this change in the logarithm of a scale, a quadratic model says nothing."""
MAX_TRIALS = 20
DECREASE, CURVATURE = 1e-4, 0.9
"""The usual constants of Wolfe's conditions."""
VALUE_ROUNDING = 1e-12
"""Values that agree to this fraction are equal, and only their slopes can rank them."""


def value_slack(point: Iterate) -> float:
    """The least difference in the objective that is more than rounding."""
    return VALUE_ROUNDING * (1 + abs(point.value)) + 10 * point.noise


class Ascent:
    """Remembers the curvature from run to run, and counts the steps."""

    def __init__(self) -> None:
        self._pairs: deque[tuple[Array, Array]] = deque(maxlen=MEMORY)
        self.n_iter = 0

    def run(self, likelihood: Likelihood, point: Iterate) -> Iterator[Iterate]:
        """Yield the start and every iterate. Ends if no step gains anything."""
        while True:
            yield point
            found = _search(likelihood, point, self._direction(point.gradient))
            if found is None and self._pairs:
                self._pairs.clear()
                found = _search(likelihood, point, -point.gradient)
            if found is None:
                return
            step, after = found
            change = after.gradient - point.gradient
            if step @ change > 0:
                self._pairs.append((step, change))
            point, self.n_iter = after, self.n_iter + 1

    def _direction(self, gradient: Array) -> Array:
        direction, coefficients = -gradient, []
        for step, change in reversed(self._pairs):
            coefficients.append(step @ direction / (step @ change))
            direction = direction - coefficients[-1] * change
        if self._pairs:
            step, change = self._pairs[-1]
            direction = direction * (step @ change / (change @ change))
        for (step, change), coefficient in zip(self._pairs, reversed(coefficients)):
            direction = direction + step * (coefficient - change @ direction / (step @ change))
        return direction


def _search(
    likelihood: Likelihood, start: Iterate, direction: Array
) -> tuple[Array, Iterate] | None:
    """A step that meets Wolfe's conditions, or else the longest that gains; None if none does."""
    slope = float(start.gradient @ direction)
    if not slope < 0:
        return None
    longest = MAX_REACH / likelihood.reach(direction)
    low, high, length, best = 0.0, np.inf, min(1.0, longest), None
    for _ in range(MAX_TRIALS):
        trial = _attempt(likelihood, start, length * direction)
        if trial is None or not _gains(start, trial, length * direction):
            high = length
        else:
            low, best = length, (length * direction, trial)
            if trial.gradient @ direction >= CURVATURE * slope or length == longest:
                break
        length = (low + high) / 2 if high < np.inf else min(4 * length, longest)
    return best


def _gains(start: Iterate, trial: Iterate, step: Array) -> bool:
    slope, change = float(start.gradient @ step), trial.value - start.value
    if abs(change) <= value_slack(start):
        change = (slope + float(trial.gradient @ step)) / 2
    return change <= DECREASE * slope


def _attempt(likelihood: Likelihood, start: Iterate, step: Array) -> Iterate | None:
    try:
        with np.errstate(all="ignore"):
            trial = likelihood.moved(start, step)
    except np.linalg.LinAlgError:
        return None
    return trial if np.isfinite(trial.value) and np.isfinite(trial.gradient).all() else None

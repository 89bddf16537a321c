"""What the errors so far say about the next sweep, and about stopping."""

from itertools import pairwise

from groupmodels_flip_flop.sweeps import Sweep

NEAR = 0.2
"""Below this error the iteration is close to linear, so that it can be extrapolated."""
SLOW = 0.02
"""Extrapolation pays once a sweep leaves more than this fraction of the error."""
HIDDEN = 30
"""Extrapolation hides the slowest mode from the observed rate, the more so the slower it is."""
MEMORY = 10
"""The rate is the worst ratio of successive errors among this many."""
SHARP = 0.3
"""Rounding may disturb a sweep by this fraction of the error that the sweep leaves."""


class Schedule:
    """The history of one run."""

    def __init__(self, tolerance: float, patience: int) -> None:
        self.tolerance, self.patience = tolerance, patience
        self.errors: list[float] = []
        self.rate = self._likely_rate = 1.0

    def record(self, sweep: Sweep) -> None:
        """Take note of a sweep."""
        self.errors.append(sweep.error)
        # The first step is nonlinear, and no guide to the rate.
        recent = self.errors[1:][-MEMORY:]
        ratios = [b / a for a, b in pairwise(recent) if a > 0]
        linear = [b / a for a, b in pairwise(recent) if b < a < NEAR]
        self.rate = max(linear + ratios[-2:], default=1.0)
        first, *others = sweep.sizes
        self._likely_rate = self.rate
        if len(others) == 1 and first > 0:
            # Two turns of one sweep show the present rate, before two sweeps can.
            within = min((others[0] / first) ** 2, 1)
            self._likely_rate = within if len(recent) == 1 else self.rate
            self.rate = max(self.rate, min(within, SLOW))

    @property
    def near(self) -> bool:
        """Whether the linear regime has begun."""
        return bool(self.errors) and self.errors[-1] < NEAR

    @property
    def improving(self) -> bool:
        """Whether the last sweep continues a linear convergence."""
        return self.errors[-1] < min([NEAR, *self.errors[-2:-1]])

    @property
    def converged(self) -> bool:
        """Whether the distance to the optimum is now within the tolerance."""
        return _remaining(self.errors[-1], self.rate) < self.tolerance

    @property
    def stalled(self) -> bool:
        """Whether ``patience`` sweeps have failed to cut the error to a third."""
        old, new = self.errors[: -self.patience], self.errors[-self.patience :]
        return bool(old) and 3 * min(new) > min(old)

    @property
    def accuracy(self) -> float:
        """What the next sweep needs of its sums; 0 if it may be the last."""
        if not self.errors:
            return NEAR
        rate = min(self._likely_rate, 1)
        expected = min(self.errors[-1], NEAR) * rate
        if _remaining(expected, rate) < 2 * self.tolerance:
            return 0.0
        # An error is harmless too if the sweep after this one brings it within the tolerance.
        harmless = min(self.tolerance / _remaining(1, rate), expected)
        return SHARP * max(expected * max(rate, SLOW), harmless)


def _remaining(error: float, rate: float) -> float:
    """The rest of the geometric series after a step of this size."""
    rate = min(rate, 0.9)
    return error * rate * (1 + HIDDEN * rate) / (1 - rate) ** 2

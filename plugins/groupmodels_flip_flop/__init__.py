"""Flip-flop: fit one factor at a time, with the overall scale split off (Theorem 3.5)."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

import groupmodels as gm
from groupmodels.kit import TOLERANCE, Anderson, Element, Problem, Solution, certify, linalg
from groupmodels_flip_flop.sweeps import Sweeper

MAX_SWEEPS = 2000
NEAR = 0.2
"""Below this error the iteration is close to linear, so that it can be extrapolated."""
SLOW = 0.02
"""Extrapolation pays once a sweep leaves more than this fraction of the error."""
PATIENCE = 6
"""The solver gives way if this many sweeps have not cut the error to a third."""
LARGE = 2**20
"""Newton's method holds several copies of the data, so with more values patience is tenfold."""


class FlipFlop(gm.Solver):
    """The fast path for ordinary data. It only makes passes, so the data may be of any size."""

    priority = 20

    def solve(self, problem: Problem, start: Element | None = None) -> Solution:
        sweeper, accelerator = Sweeper(problem), Anderson()
        linear = all(factor.linear for factor in problem.group.factors)
        large = problem.samples.n_rows * problem.samples.size > LARGE
        large = (
            large
            and problem.samples.n_rows > 10 * max(problem.group.shape) ** 2 / problem.group.dim
        )
        patience = 10 * PATIENCE if large else PATIENCE
        g, tolerance = start or sweeper.first_guess(), TOLERANCE
        errors: list[float] = []
        trace: list[float] = []
        while len(errors) < MAX_SWEEPS:
            try:
                with np.errstate(over="raise", invalid="raise"):
                    g, step, moment = sweeper.sweep(g, near=bool(errors) and errors[-1] < NEAR)
            except (np.linalg.LinAlgError, FloatingPointError):
                return Solution(None, len(errors))
            errors.append(2 * np.sqrt(linalg.squared_norm(step)))
            problem.progress(errors[-1])
            if capacity := problem.capacity_at(g):
                trace.append(capacity)
            rate = _rate(errors)
            if _remaining(errors[-1], moment, rate) < tolerance:
                verdict = certify(problem, g, moment)
                if verdict or not large or tolerance < TOLERANCE:
                    return Solution(g, len(errors), verdict, capacity, tuple(trace))
                # The few samples that the certificate looks at may need a smaller moment.
                tolerance = TOLERANCE / 1000
            if len(errors) > patience and 3 * min(errors[-patience:]) > min(errors[:-patience]):
                break
            if linear and errors[-1] < min([NEAR, *errors[-2:-1]]):
                extrapolated = accelerator.extrapolate(g, step)
                g = extrapolated if rate > SLOW else g
            else:
                accelerator.reset()
        return Solution(g, len(errors), trace=tuple(trace))


def _rate(errors: list[float]) -> float:
    """The worst recent ratio of successive errors. The first step is no guide: it is nonlinear."""
    recent = errors[1:][-4:]
    return max((b / a for a, b in pairwise(recent) if a > 0), default=1.0)


def _remaining(error: float, moment: float, rate: float) -> float:
    """The distance to the optimum after the last step.

    ``moment`` is the gradient before the last factor moved. Extrapolation hides the slowest mode
    from the observed rate, which the square allows for.
    """
    if rate >= 0.9:
        return 1000 * error
    return max(error * rate, moment * rate**0.5 if moment < error / 2 else 0) / (1 - rate) ** 2


@gm.plugins.hookimpl
def groupmodels_solvers() -> dict[str, Callable[[], gm.Solver]]:
    """Provide ``"flip_flop"``."""
    return {"flip_flop": FlipFlop}

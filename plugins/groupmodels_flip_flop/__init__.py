"""Flip-flop: fit one factor at a time, with the overall scale split off (Theorem 3.5)."""

from collections.abc import Callable

import numpy as np

import groupmodels as gm
from groupmodels.kit import TOLERANCE, Anderson, Element, Problem, Solution, certify
from groupmodels_flip_flop.schedule import SLOW, Schedule
from groupmodels_flip_flop.sweeps import Sweeper

PATIENCE = 6
LARGE = 2**20
"""Newton's method holds several copies of the data, so with more values patience is tenfold."""


class FlipFlop(gm.Solver):
    """The fast path for ordinary data. It only makes passes, so the data may be of any size."""

    priority = 20

    def solve(self, problem: Problem, start: Element | None = None) -> Solution:
        sweeper, accelerator, group = Sweeper(problem), Anderson(), problem.group
        linear = all(factor.linear for factor in group.factors)
        large = problem.samples.n_rows * group.dim > max(LARGE, 10 * max(group.shape) ** 2)
        schedule = Schedule(TOLERANCE, 10 * PATIENCE if large else PATIENCE)
        g, trace = start or sweeper.first_guess(), []
        while not schedule.stalled:
            accuracy = 0.0 if start and not schedule.errors else schedule.accuracy
            try:
                with np.errstate(over="raise", divide="raise", invalid="raise"):
                    sweep = sweeper.sweep(g, schedule.near, accuracy)
            except (np.linalg.LinAlgError, FloatingPointError):
                if not sweeper.passes.has_single:
                    return Solution(None, len(schedule.errors))
                sweeper.passes.drop_single()
                continue
            g = sweep.g
            schedule.record(sweep)
            problem.progress(sweep.error)
            if capacity := problem.capacity_at(g):
                trace.append(capacity)
            if schedule.converged and not (accuracy and sweeper.passes.has_single):
                sweeper.passes.drop_single()
                verdict = certify(problem, g, sweep.sizes[-1])
                if verdict or not large or schedule.tolerance < TOLERANCE:
                    return Solution(g, len(schedule.errors), verdict, capacity, tuple(trace))
                # The few samples that the certificate looks at may need a smaller moment.
                schedule.tolerance /= 1000
            if linear and schedule.improving:
                extrapolated = accelerator.extrapolate(g, sweep.step)
                g = extrapolated if schedule.rate > SLOW else g
            else:
                accelerator.reset()
        return Solution(g, len(schedule.errors), trace=tuple(trace))


@gm.plugins.hookimpl
def groupmodels_solvers() -> dict[str, Callable[[], gm.Solver]]:
    """Provide ``"flip_flop"``."""
    return {"flip_flop": FlipFlop}

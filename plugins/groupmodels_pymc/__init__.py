"""The solver that goes through PyMC. It imports PyMC only when it runs."""

from collections.abc import Callable

import groupmodels as gm
from groupmodels.kit import Element, Problem, Solution


class PyMC(gm.Solver):
    """Maximise with ``pm.find_MAP``, from a diagonal scatter: a route of its own to the same fit.

    With a prior, the mode is that of the density relative to the group's invariant measure.
    """

    def refusal(self, problem: Problem) -> str | None:
        if problem.radial.is_complex:
            return "PyMC does not support complex data"
        return super().refusal(problem)

    def solve(self, problem: Problem, start: Element | None = None) -> Solution:
        from groupmodels_pymc.ascent import maximize

        return maximize(problem, start)


@gm.plugins.hookimpl
def groupmodels_solvers() -> dict[str, Callable[[], gm.Solver]]:
    """Provide ``"pymc"``."""
    return {"pymc": PyMC}

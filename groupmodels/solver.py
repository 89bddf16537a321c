"""The Solver extension point."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from groupmodels.numerics.linalg import Element
from groupmodels.problem import Problem
from groupmodels.verdicts.verdict import Verdict

TOLERANCE = 4e-8
"""The relative error in the scatter that solvers aim for, safely inside the promised 1e-7."""


@dataclass(frozen=True)
class Solution:
    """Where a solver stopped.

    Attributes
    ----------
    element
        The last iterate g, one matrix per factor, scaled so that g* g is the precision.
    verdict
        What the solver proved. None leaves the question to the next solver.
    capacity
        For the Gaussian, the least squared norm over |det g| = 1, if the solver knows it.
    trace
        For the Gaussian, that squared norm after each iteration.
    """

    element: Element | None
    n_iter: int = 0
    verdict: Verdict | None = None
    capacity: float | None = None
    trace: tuple[float, ...] = ()


class Solver(ABC):
    """A way to minimise the objective over a group. It knows no family by name."""

    priority: int | None = None
    """``solver="auto"`` tries solvers from the highest priority down, until one has a verdict.

    With None, the solver runs only when it is asked for.
    """

    def refusal(self, problem: Problem) -> str | None:
        """Why the solver cannot take the problem; None if it can."""
        if problem.group.self_adjoint:
            return None
        return "it needs a group that a self-adjoint Lie algebra defines"

    @abstractmethod
    def solve(self, problem: Problem, start: Element | None = None) -> Solution:
        """Minimise. ``start`` is a good guess, which the solver may ignore."""

"""Checking a solver on problems whose answers are known."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from groupmodels import plugins
from groupmodels.data.reading import read
from groupmodels.distributions import Seed
from groupmodels.fitter import NAMED_SOLVER_RESIDUAL
from groupmodels.fitting.prior import Shrinkage
from groupmodels.groups import Dag, Diagonal, Finite, General, Group, Invariant, Kronecker, Torus
from groupmodels.model import ModelLike
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array
from groupmodels.problem import Problem
from groupmodels.question import Question
from groupmodels.solver import Solution, Solver
from groupmodels.testing.findings import Findings, differs

SAMPLES = 40


def check_solver(
    solver: Solver | str,
    groups: Sequence[Group] | None = None,
    families: Sequence[ModelLike] = ("gaussian", "laplace"),
    rng: Seed = 0,
) -> None:
    """Check that a solver solves the problems it accepts, and claims nothing false.

    Each pair of a group and a family is tried on real data, on complex data with weights, and with
    a prior. The result must be a stationary point within the group, and any certificate must hold.
    On data with no maximum the solver may give way or say so, but not claim one.

    Parameters
    ----------
    solver
        A solver, or its registered name.
    groups
        The groups to try; by default, small ones of most built-in kinds.
    families
        The families to try, with no free parameters.
    rng
        The seed for the data.

    Raises
    ------
    AssertionError
        With one line for each fault, or if the solver refuses every problem.

    Examples
    --------
    >>> check_solver("closed_form")
    """
    checked = plugins.lookup("solvers", solver)() if isinstance(solver, str) else solver
    if not isinstance(checked, Solver):
        raise TypeError(f"Expected an instance of a Solver, or a name; got {solver!r}.")
    findings, generator = Findings(type(checked).__name__), np.random.default_rng(rng)
    accepted = 0
    for group, family in product(groups or _usual_groups(), families):
        for case, problem, regular in _problems(group, family, generator):
            if checked.refusal(problem) is None:
                accepted += 1
                name = f"{problem.radial.family.name} under {group}, {case}"
                findings.run(name, _solving if regular else _declining, checked, problem)
    if not accepted:
        raise AssertionError(
            f"{type(checked).__name__} refuses every problem; pass groups= or families= it accepts."
        )
    findings.conclude()


def _usual_groups() -> list[Group]:
    return [
        General(3),
        Diagonal(3),
        Kronecker(General(2), General(3)),
        Invariant([[1, 2, 3, 0]]),
        Torus([[0, 1, 2]]),
        Dag(3, [(0, 2), (1, 2)]),
        Finite([[[1, -1], [0, -1]]]),
    ]


def _problems(
    group: Group, family: ModelLike, rng: np.random.Generator
) -> Iterator[tuple[str, Problem, bool]]:
    """A name, a problem, and whether it has a maximum."""

    def pose(values: Array, weights: Array | None = None) -> Problem:
        dataset = read(values.reshape(SAMPLES, *group.shape))
        return Question.read(dataset, family, group, 0, weights).pose(dataset)

    real, imaginary = rng.standard_normal((2, SAMPLES, group.dim)) @ (np.eye(group.dim) + 0.5)
    values = real + 1j * imaginary if group.is_complex else real
    plain = pose(values)
    yield "plain", plain, True
    yield "complex and weighted", pose(real + 1j * imaginary, rng.integers(4, size=SAMPLES)), True
    yield "with a prior", replace(plain, penalty=Shrinkage(3).penalty(plain)), True
    # If the group can rescale a coordinate alone, zeros there make the likelihood unbounded.
    first = np.eye(group.shape[0])[0]
    if group.factors[0].spans(first):
        yield "a column of zeros", pose(values * (1 - first).repeat(group.dim // len(first))), False


def _solving(solver: Solver, problem: Problem) -> Iterator[str]:
    solution = solver.solve(problem)
    g, verdict = solution.element, solution.verdict
    if verdict and False in (verdict.bounded, verdict.exists, verdict.unique):
        yield "The verdict denies a unique maximum, but there is one."
    yield from _evidence(solution, problem)
    if g is None:
        yield "It returns no element for ordinary data."
        return
    for factor, part in zip(problem.group.factors, g, strict=True):
        if not factor.admits(linalg.inverse(linalg.product(linalg.adjoint(part), part))):
            yield "The element is outside the group."
    if not problem.residual(g) < NAMED_SOLVER_RESIDUAL:
        yield (
            f"The element is not the maximum: the gradient exceeds {NAMED_SOLVER_RESIDUAL:g}. Its "
            "scale counts too: g* g must be the precision."
        )
    capacity = problem.capacity_at(g)
    if (
        capacity
        and solution.capacity
        and differs(solution.capacity, capacity, NAMED_SOLVER_RESIDUAL)
    ):
        yield "The capacity is not the squared norm at the element, rescaled to |det| = 1."


def _declining(solver: Solver, problem: Problem) -> Iterator[str]:
    solution = solver.solve(problem)
    if solution.verdict and (solution.verdict.exists or solution.verdict.bounded):
        yield "The verdict claims a maximum or a bound, but the likelihood is unbounded."
    yield from _evidence(solution, problem)


def _evidence(solution: Solution, problem: Problem) -> Iterator[str]:
    certificate = solution.verdict.certificate if solution.verdict else None
    if certificate and not certificate.holds(problem):
        yield "The certificate does not hold."

"""Choosing solvers, and running them until one has a verdict."""

from dataclasses import replace

import numpy as np

from groupmodels import plugins
from groupmodels.numerics.linalg import MAX_FACTOR, Element
from groupmodels.problem import Problem
from groupmodels.solver import Solution, Solver
from groupmodels.verdicts import counting
from groupmodels.verdicts.verdict import Verdict

type SolverLike = Solver | str

WITNESS_DIMENSION = 300
"""Too few samples are proof enough. Up to this sum of dimensions, a subgroup is found too."""


def automatic_solvers(problem: Problem) -> list[Solver]:
    """The solvers that accept a problem, by falling priority and then by name."""
    offered = plugins.solvers()
    refusals = {name: s.refusal(problem) for name, s in offered.items() if s.priority is not None}
    able = [offered[name] for name, refusal in refusals.items() if refusal is None]
    if not able:
        reasons = "".join(f"\n  - {name}: {refusal}" for name, refusal in refusals.items())
        raise ValueError(
            f"No solver fits {problem.radial.family.name} under {problem.group}"
            f"{' with a prior' * bool(problem.penalty)}:{reasons}"
        )
    return sorted(able, key=lambda solver: -solver.priority)


def chosen_solver(solver: SolverLike, problem: Problem) -> Solver | None:
    """The solver that the user named; None for ``"auto"``."""
    if solver == "auto":
        return None
    chosen = plugins.lookup("solvers", solver)() if isinstance(solver, str) else solver
    if not isinstance(chosen, Solver):
        raise TypeError(f"solver must be 'auto', a name or a Solver, got {solver!r}.")
    if refusal := chosen.refusal(problem):
        raise ValueError(
            f"The solver {solver!r} cannot fit {problem.radial.family.name} under "
            f"{problem.group}: {refusal}."
        )
    return chosen


def settle(problem: Problem, start: Element | None = None) -> tuple[Solution, Verdict]:
    """Minimise, and decide whether there is a minimum."""
    solvers = automatic_solvers(problem)
    scarce = None if problem.penalty else counting.too_few_samples(problem)
    if verdict := counting.no_variation(problem) or counting.at_location(problem):
        return Solution(None), _noting(verdict, scarce)
    if scarce and not _has_cheap_witness(problem):
        return Solution(None), scarce
    require_room(problem)
    n_iter = 0
    for solver in solvers[-1:] if scarce else solvers:
        solution = solver.solve(problem.as_norm() if scarce else problem, start)
        n_iter, start = n_iter + solution.n_iter, solution.element or start
        if solution.verdict:
            break
    verdict = solution.verdict or Verdict.undecided("No solver converged.")
    if scarce and verdict.bounded is not False:
        verdict = scarce
    return replace(solution, element=start, n_iter=n_iter), _noting(verdict, scarce)


def require_room(problem: Problem) -> None:
    """Refuse a factor that is too large to hold."""
    for factor in problem.group.factors:
        if not factor.diagonal and factor.dim > MAX_FACTOR:
            raise ValueError(
                f"{factor} is too large to fit: the limit is {MAX_FACTOR:,} for a full factor. "
                "Use a diagonal or a Kronecker group."
            )


def _has_cheap_witness(problem: Problem) -> bool:
    samples, algebra = problem.samples, problem.objective.algebra
    rank_deficient = (samples.n_rows - samples.estimated) * samples.size < max(samples.shape) ** 2
    if rank_deficient:
        return sum(samples.shape) <= WITNESS_DIMENSION
    return algebra.is_small(np.broadcast_to(0, samples.n_rows * samples.size))


def _noting(verdict: Verdict, scarce: Verdict | None) -> Verdict:
    """Too few samples explain whatever else was found."""
    return replace(verdict, reason=scarce.reason, remedies=scarce.remedies) if scarce else verdict

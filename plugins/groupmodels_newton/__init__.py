"""Geodesic Newton's method: the solver that needs only the Lie algebra, and decides every case."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

import groupmodels as gm
from groupmodels.kit import (
    Cloud,
    Element,
    Problem,
    Solution,
    Verdict,
    certify,
    equalize,
    linalg,
    stabilizer,
    stacks,
    unique_maximum,
)
from groupmodels_newton.decision import Decision
from groupmodels_newton.descent import Descent, rescaled
from groupmodels_newton.explanations import explain_deficiency
from groupmodels_newton.rank import Deficiency, find_deficiency, whitening

OUTLIER = 100
"""A sample this many times farther out than the ordinary ones may hide them."""
TOO_LARGE = Verdict.undecided(
    "The sweeps did not converge, and the data is too large for the closer analysis in memory.",
    "run gm.stability on a subset of the samples that fits in memory",
)


class Newton(gm.Solver):
    """Converges near the sample-size threshold, and finds the subgroup if there is no minimum."""

    priority = 10

    def solve(self, problem: Problem, start: Element | None = None) -> Solution:
        if problem.penalty:
            return _posterior_mode(problem, start)
        first = None if find_deficiency(_tame(problem)) else _of_full_rank(problem, start)
        if first and first.verdict and first.verdict.exists is not None:
            return first
        # One outlier's rounding may hide the other samples, whose own digits are good.
        robust = replace(problem, samples=problem.samples.tamed(recentre=True)).as_norm()
        shrinkage = robust.samples.rows.mixing
        if first and (shrinkage is None or shrinkage.max() < OUTLIER**2):
            return first
        if found := find_deficiency(robust):
            return Solution(None, 0, _deficient(robust, found))
        verdict = _of_full_rank(robust, None).verdict
        if verdict and not verdict.exists:
            return first or Solution(None, 0, verdict)
        exact = replace(problem, samples=problem.samples.as_exact())
        if find_deficiency(_tame(exact)):
            return Solution(None, 0, _swamped(exact))
        return _of_full_rank(exact, start)


def _tame(problem: Problem) -> Problem:
    """Outside the Gaussian, the size of a sample says little of its pull."""
    return (
        problem if problem.radial.quadratic else replace(problem, samples=problem.samples.tamed())
    )


def _of_full_rank(problem: Problem, start: Element | None) -> Solution:
    cloud = Cloud.gather(problem.samples, problem.radial.quadratic)
    if cloud is None:
        return Solution(start, 0, TOO_LARGE)
    g = whitening(_tame(problem))
    if problem.radial.quadratic and len(g) == 1 and problem.group.linear:
        # Here the rank test is the whole test.
        point = rescaled(problem.objective, g, stacks.act(g, cloud.stack), cloud.weights)
        verdict = unique_maximum(point.g, point.residual, 1.0)
        return Solution(point.g, 1, verdict, problem.capacity_at(point.g))
    return Decision(problem, cloud, g).solve()


def _posterior_mode(problem: Problem, start: Element | None) -> Solution:
    cloud = Cloud.gather(problem.samples, problem.radial.quadratic)
    if cloud is None:
        return Solution(start, 0, TOO_LARGE)
    g = start or equalize(problem.group, problem.samples.variation)
    descent, n_iter = (
        Descent(rescaled(problem.objective, g, stacks.act(g, cloud.stack), cloud.weights), None),
        0,
    )
    for n_iter, step in enumerate(descent, start=1):  # noqa: B007
        problem.progress(descent.point.residual)
        if step.spread < 1e-9:
            descent.converged = True
            break
    point = descent.point
    return Solution(
        point.g, n_iter, certify(problem, point.g, point.residual) if descent.converged else None
    )


def _deficient(problem: Problem, found: Deficiency) -> Verdict:
    if found.count == problem.group.shape[found.factor]:
        return Verdict.undecided("The data varies by little more than its own rounding.")
    reason, remedy = explain_deficiency(problem, found)
    return Verdict.unbounded(
        found.escape, reason, remedy, stabilizer_dim=_stabilizer_dim(problem, found)
    )


def _stabilizer_dim(problem: Problem, found: Deficiency) -> int | None:
    group, escape, objective = problem.group, found.escape, problem.as_norm().objective
    if isinstance(group, gm.groups.General | gm.groups.Diagonal):
        return found.count * (1 if group.diagonal else group.dim) - 1
    cloud = Cloud.gather(problem.samples, quadratic=True)
    if cloud is None or not objective.algebra.is_small(cloud.stack):
        return None
    kept = escape.restrict(cloud, escape.flag.grid < 0)
    point = rescaled(objective, escape.element, kept.stack, kept.weights)
    noise = np.sqrt(kept.noise.sum() / linalg.squared_norm(kept.stack))
    return stabilizer.stabilizer_dimension(point, noise)


def _swamped(problem: Problem) -> Verdict:
    samples = problem.samples
    t, _ = problem.distances(equalize(problem.group, samples.spread))
    row = samples.dataset.describe_rows([samples.positions[t.argmax()]])
    return Verdict.undecided(
        f"The rounding error of {row} alone "
        "exceeds the spread of the other samples, so double precision cannot hold the scatter.",
        "correct or drop that sample",
        "use a family with power-law tails, such as 'student_t'",
    )


@gm.plugins.hookimpl
def groupmodels_solvers() -> dict[str, Callable[[], gm.Solver]]:
    """Provide ``"newton"``."""
    return {"newton": Newton}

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
        quadratic = problem.radial.quadratic
        tame = problem if quadratic else replace(problem, samples=problem.samples.tamed())
        if find_deficiency(tame):
            second = replace(problem, samples=problem.samples.tamed(recentre=True))
            if confirmed := find_deficiency(second):
                return Solution(None, 0, _deficient(problem, second, confirmed))
            # One outlier's rounding hid the other samples, whose own digits are good.
            verdict = self.solve(second.as_norm()).verdict
            if verdict and not verdict.exists:
                return Solution(None, 0, verdict)
            problem, tame = (replace(p, samples=p.samples.as_exact()) for p in (problem, tame))
            if find_deficiency(tame):
                return Solution(None, 0, _swamped(problem))
        g = whitening(tame)
        cloud = Cloud.gather(problem.samples, quadratic)
        if cloud is None:
            return Solution(start, 0, TOO_LARGE)
        if quadratic and len(g) == 1 and problem.group.linear:
            # Here the rank test is the whole test.
            point = rescaled(problem.objective, g, stacks.act(g, cloud.stack), cloud.weights)
            verdict = unique_maximum(point.g, point.residual, 1.0)
            return Solution(point.g, 1, verdict, problem.capacity_at(point.g))
        return Decision(problem, cloud, g).solve()


def _posterior_mode(problem: Problem, start: Element | None) -> Solution:
    cloud = Cloud.gather(problem.samples, problem.radial.quadratic)
    if cloud is None:
        return Solution(start, 0, TOO_LARGE)
    g = start or equalize(
        problem.group, np.where(problem.samples.constant, 0, problem.samples.spread)
    )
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


def _deficient(problem: Problem, tame: Problem, found: Deficiency) -> Verdict:
    if found.count == problem.group.shape[found.factor]:
        return Verdict.undecided("The data varies by little more than its own rounding.")
    reason, remedy = explain_deficiency(tame, found)
    return Verdict.unbounded(
        found.escape, reason, remedy, stabilizer_dim=_stabilizer_dim(tame, found)
    )


def _stabilizer_dim(problem: Problem, found: Deficiency) -> int | None:
    group, escape, objective = problem.group, found.escape, problem.as_norm().objective
    if isinstance(group, gm.groups.General | gm.groups.Diagonal):
        return found.count * (1 if group.diagonal else group.dim) - 1
    cloud = Cloud.gather(problem.samples, quadratic=True)
    if cloud is None or not objective.algebra.is_small(cloud.stack):
        return None
    kept = stacks.view((escape.flag.grid < 0)[None], group.shape)
    cleaned = stacks.act(escape.basis, cloud.stack) * kept
    noise = stacks.act(tuple(map(linalg.abs2, escape.basis)), problem.samples.noise) * kept
    point = rescaled(
        objective, escape.element, stacks.act(escape.flag.frames, cleaned), cloud.weights
    )
    return stabilizer.stabilizer_dimension(
        point, np.sqrt(noise.sum() / linalg.squared_norm(cleaned))
    )


def _swamped(problem: Problem) -> Verdict:
    samples = problem.samples
    t, _ = problem.distances(equalize(problem.group, samples.spread))
    rows = (
        np.arange(len(t)) if samples.rows.weights is None else np.flatnonzero(samples.rows.weights)
    )
    return Verdict.undecided(
        f"The rounding error of {samples.dataset.describe_rows([rows[t.argmax()]])} alone "
        "exceeds the spread of the other samples, so double precision cannot hold the scatter.",
        "correct or drop that sample",
        "use a family with power-law tails, such as 'student_t'",
    )


@gm.plugins.hookimpl
def groupmodels_solvers() -> dict[str, Callable[[], gm.Solver]]:
    """Provide ``"newton"``."""
    return {"newton": Newton}

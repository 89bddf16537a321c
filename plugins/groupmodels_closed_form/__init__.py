"""The Gaussian fit in closed form: the sample scatter, projected onto the group's algebra."""

from collections.abc import Callable

import numpy as np

import groupmodels as gm
from groupmodels.kit import Element, Problem, Solution, equalize, linalg, stacks, unique_maximum

MAX_AMPLIFICATION = 1e6
"""Forming the scatter squares the condition number; this keeps the error below 1e-9."""


class ClosedForm(gm.Solver):
    """For one factor whose Lie algebra is closed under products. It makes no pass of its own."""

    priority = 30

    def refusal(self, problem: Problem) -> str | None:
        group = problem.group
        if not problem.radial.quadratic or len(group.factors) > 1:
            return "it needs a Gaussian likelihood and a group that is not a Kronecker product"
        if not (group.self_adjoint and group.linear):
            return "it needs a self-adjoint group whose Lie algebra is closed under products"
        if problem.samples.squares.ndim == 1 and not group.diagonal:
            return "it needs at least as many samples as columns"
        return None

    def solve(self, problem: Problem, start: Element | None = None) -> Solution:
        samples, group, penalty = problem.samples, problem.group, problem.penalty
        scatter, count = samples.squares, samples.count
        if penalty:
            prior = penalty.toward * penalty.target[0]
            scatter = scatter + (prior if scatter.ndim == 1 else np.diag(prior))
            count += penalty.toward
        (units,) = equalize(group, linalg.diagonal(scatter).real[:, None])
        try:
            whitener = group.whitener(linalg.congruence(units, scatter / count))
        except np.linalg.LinAlgError:
            return Solution(None)
        g = (linalg.product(whitener, units),)
        mass = count * samples.size
        amplification = stacks.amplified(g, samples.spread)[0] / mass
        noise = 0.0 if penalty else np.sqrt(stacks.amplified(g, samples.noise)[0] / mass)
        # Below this noise every direction passes the rank test, which is the whole test here.
        if not (amplification < MAX_AMPLIFICATION and 4 * samples.size * noise < 1):
            return Solution(None, 1)
        capacity = problem.capacity_at(g)
        verdict = unique_maximum(g, linalg.EPS * amplification, 1.0)
        return Solution(g, 1, verdict, capacity, (capacity,) if capacity else ())


@gm.plugins.hookimpl
def groupmodels_solvers() -> dict[str, Callable[[], gm.Solver]]:
    """Provide ``"closed_form"``."""
    return {"closed_form": ClosedForm}

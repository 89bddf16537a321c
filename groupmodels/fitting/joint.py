"""Estimating the location and the family's own parameters along with the scatter.

The likelihood is convex in neither, so these alternate with the solvers: each takes its best value
given the rest. The verdict then certifies the scatter at the values found.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from groupmodels.fitting.location import LocationSteps, allows_joint, robustly_centred
from groupmodels.fitting.parameters import best_parameter, with_family
from groupmodels.fitting.solving import settle
from groupmodels.numerics.linalg import Array, Element
from groupmodels.problem import Problem
from groupmodels.solver import TOLERANCE, Solution
from groupmodels.verdicts.counting import AtLocation, rows_at_location
from groupmodels.verdicts.verdict import Verdict

type LocationRule = Literal["fixed", "mean", "joint", "robust"]
type Ranges = Mapping[str, tuple[float, float]]

MAX_ROUNDS = 300
FINE = TOLERANCE / 4
ROUGH = 1e-4
"""The accuracy of the first stage, which only has to show that a maximum exists."""
GLANCE = 2e-2
"""The accuracy that tells whether a second start leads to a higher maximum."""
PATIENCE = 8
"""If this many rounds do not halve the step, the location may be collapsing on the data."""


@dataclass(frozen=True)
class Outcome:
    """A problem at its final location and parameters, and what became of it."""

    problem: Problem
    solution: Solution
    verdict: Verdict
    rule: LocationRule


def optimize(problem: Problem, start: Element | None = None) -> Outcome:
    """Solve a problem for everything in it that is unknown."""
    family, dim = problem.radial.family, problem.radial.dim
    # Heavier tails give more ways to be unbounded, so the heaviest decide existence for all.
    free, heaviest = family.free_parameters(), family.heaviest(dim)
    rule: LocationRule = heaviest.location_rule(dim) if problem.samples.estimated else "fixed"
    if rule != "joint" and not free:
        return Outcome(problem, *settle(problem, start), rule)
    problem = with_family(problem, heaviest)
    if rule == "joint":
        problem = robustly_centred(problem)
        if not allows_joint(problem):
            rule = "robust"
    outcome = _alternate(problem, start, rule, {}, ROUGH if free else FINE)
    if rule == "joint" and not outcome.verdict.exists:
        outcome = _alternate(problem, start, "robust", {}, ROUGH if free else FINE)
    if not outcome.verdict.exists:
        kind, values = type(heaviest), ", ".join(f"{name}=..." for name in free)
        call = f"{kind.__module__}.{kind.__name__}({values})"
        hint = f"fix lighter tails than those of {heaviest.name}, with {call}"
        remedies = (*outcome.verdict.remedies, *[hint] * bool(free))
        return replace(outcome, verdict=replace(outcome.verdict, remedies=remedies))
    if free:
        outcome = _release(outcome, with_family(problem, family.corners(dim)[-1]), free)
    given = [*["location"] * (outcome.rule in ("joint", "robust")), *free]
    scope = f"This verdict is on the scatter, at the {' and '.join(given)} found."
    reason = f"{outcome.verdict.reason} {scope}".strip()
    return replace(outcome, verdict=replace(outcome.verdict, reason=reason))


def _release(heavy: Outcome, light: Problem, free: Ranges) -> Outcome:
    """Estimate the parameters from both ends of their range, and keep the higher maximum.

    Two clusters, for one, can be read as heavy tails about one or as light tails about both.
    """
    best = _alternate(heavy.problem, heavy.solution.element, heavy.rule, free, FINE)
    if heavy.rule == "robust":
        return best
    other = _alternate(light, best.solution.element, heavy.rule, free, GLANCE)
    if _objective(other) < _objective(best):
        other = _alternate(other.problem, other.solution.element, heavy.rule, free, FINE)
    return min(best, other, key=_objective)


def _objective(outcome: Outcome) -> float:
    problem, g = outcome.problem, outcome.solution.element
    if g is None or not outcome.verdict.exists:
        return np.inf
    return problem.objective.value(*problem.distances(g), g, problem.group.log_det(g))


def _alternate(
    problem: Problem, g: Element | None, rule: LocationRule, free: Ranges, tolerance: float
) -> Outcome:
    origin, robust = problem.samples.location, rule == "robust"
    steps = LocationSteps(origin, robust=robust) if robust or rule == "joint" else None
    changes: list[float] = []
    n_iter, last = 0, None
    while len(changes) < MAX_ROUNDS:
        solution, verdict = settle(problem, g)
        g, n_iter = solution.element, n_iter + solution.n_iter
        outcome = Outcome(problem, replace(solution, n_iter=n_iter), verdict, rule)
        if g is None or not verdict.exists:
            return (_collapse(last) if last and steps else None) or outcome
        last, change = outcome, 0.0
        if free:
            problem, g, change = _parameter_step(problem, g, free)
        if steps:
            problem, shift = steps.take(problem, g)
            change += shift
        if change < tolerance:
            return outcome
        changes.append(change)
        due = steps and len(changes) > PATIENCE and len(changes) % PATIENCE == 1
        if (
            due
            and 2 * min(changes[-PATIENCE:]) > min(changes[:-PATIENCE])
            and (end := _collapse(last))
        ):
            return end
    reason = f"The location or the parameters had not settled after {MAX_ROUNDS} rounds."
    return replace(outcome, verdict=Verdict.undecided(reason, "fix the location or the parameters"))


def _parameter_step(problem: Problem, g: Element, free: Ranges) -> tuple[Problem, Element, float]:
    t, weights = problem.distances(g)
    before: Array = problem.radial.slopes(t)[0]
    for name, bounds in free.items():
        value = best_parameter(problem, g, t, weights, name, bounds)
        problem = replace(problem, radial=problem.radial.with_parameters({name: value}))
    scale = problem.objective.best_scale(t, weights, g)
    moved = np.abs(problem.radial.slopes(t * scale)[0] - before).sum() / before.sum()
    return problem, (g[0] * np.sqrt(scale), *g[1:]), abs(scale - 1) + moved


def _collapse(last: Outcome) -> Outcome | None:
    """The outcome in the limit, if the location is closing in on samples that leave no maximum.

    The nearest sample is one of them, so the analysis is exact with the location on it.
    """
    problem, g = last.problem, last.solution.element
    if g is None:
        return None
    nearest = problem.samples.positions[problem.distances(g)[0].argmin(keepdims=True)]
    samples = problem.samples.moved_to(problem.samples.rows.select(nearest).loaded().values[0])
    problem = replace(problem, samples=samples)
    solution, verdict = settle(problem)
    # A robust mean cannot collapse on fewer than half of the samples.
    lone = (
        isinstance(verdict.certificate, AtLocation)
        and 2 * rows_at_location(samples)[0] < samples.count
    )
    return (
        Outcome(problem, solution, verdict, last.rule)
        if verdict.exists is False and not lone
        else None
    )

"""Estimating the location and the family's own parameters along with the scatter.

The likelihood is convex in neither, so these alternate with the solvers: each takes its best value
given the rest. The verdict then certifies the scatter at the values found.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal

import numpy as np

from groupmodels.data.passes import Rows
from groupmodels.data.samples import Batch
from groupmodels.families import Family, Radial
from groupmodels.fitting.solving import settle
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.anderson import Anderson
from groupmodels.numerics.linalg import TINY, Array, Element
from groupmodels.problem import Problem
from groupmodels.solver import TOLERANCE, Solution
from groupmodels.verdicts.verdict import Verdict

type LocationRule = Literal["fixed", "mean", "joint", "robust"]

MAX_ROUNDS = 300
ROUGH = 1e-5
"""The accuracy of the first stage, which only has to show that a maximum exists."""
_STEP = 0.02
_STENCIL = {-2: 1 / 12, -1: -2 / 3, 1: 2 / 3, 2: -1 / 12}


@dataclass(frozen=True)
class Outcome:
    """A problem at its final location and parameters, and what became of it."""

    problem: Problem
    solution: Solution
    verdict: Verdict
    rule: LocationRule


def optimize(problem: Problem, start: Element | None = None) -> Outcome:
    """Solve a problem for everything in it that is unknown."""
    free, dim = problem.radial.family.free_parameters(), problem.radial.dim
    # Heavier tails give more ways to be unbounded, so the heaviest decide existence for all.
    heaviest = problem.radial.family.heaviest(dim)
    rule: LocationRule = heaviest.location_rule(dim) if problem.samples.estimated else "fixed"
    if rule != "joint" and not free:
        return Outcome(problem, *settle(problem, start), rule)
    problem = with_family(problem, heaviest)
    if rule == "joint":
        problem = robustly_centred(problem)
        if not ties_allow_joint(problem):
            rule = "robust"
    outcome = _alternate(problem, start, rule, {}, ROUGH if free else TOLERANCE)
    if rule == "joint" and not outcome.verdict.exists:
        outcome = _alternate(problem, start, "robust", {}, ROUGH if free else TOLERANCE)
    if not free:
        return outcome
    if outcome.verdict.exists:
        return _alternate(outcome.problem, outcome.solution.element, outcome.rule, free, TOLERANCE)
    hint = f"fix {' and '.join(free)} for lighter tails than those of {heaviest.name}"
    return replace(
        outcome, verdict=replace(outcome.verdict, remedies=(*outcome.verdict.remedies, hint))
    )


def with_family(problem: Problem, family: Family) -> Problem:
    """The same problem for another member of the family."""
    return replace(problem, radial=replace(problem.radial, family=family))


def robustly_centred(problem: Problem) -> Problem:
    """The problem about a first location that no outlier moves."""
    tamed = problem.samples.tamed(recentre=True)
    return replace(problem, samples=problem.samples.moved_to(tamed.moments.mean.copy()))


def ties_allow_joint(problem: Problem) -> bool:
    """Whether the tails outweigh the most frequent row, on which the location could collapse."""
    samples = problem.samples
    keys, weights = samples.rows.total(_keys)
    which = np.unique(np.concatenate(keys), return_inverse=True)[1]
    most = np.bincount(which, np.concatenate(weights)).max()
    return bool((samples.count - most) * problem.objective.limits[1] > samples.count * samples.size)


def _keys(rows: Rows) -> tuple[list[Array], list[Array]]:
    """A hash of each row that does not depend on the other rows of its block."""
    bits = linalg.as_real(np.ascontiguousarray(rows.values + 0.0)).view(np.uint64)
    odd = 2 * np.random.default_rng(0).integers(2**62, size=bits.shape[1], dtype=np.uint64) + 1
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    return [((bits ^ (bits >> 32)) * odd).sum(axis=1)], [weights]


def _alternate(
    problem: Problem,
    g: Element | None,
    rule: LocationRule,
    free: Mapping[str, tuple[float, float]],
    tolerance: float,
) -> Outcome:
    values: dict[str, float] = {}
    accelerator, n_iter, previous = Anderson(), 0, np.inf
    for _ in range(MAX_ROUNDS):
        solution, verdict = settle(problem, g)
        g, n_iter = solution.element, n_iter + solution.n_iter
        outcome = Outcome(problem, replace(solution, n_iter=n_iter), verdict, rule)
        if g is None or not verdict.exists:
            return outcome
        change = 0.0
        if free or rule == "robust":
            t, weights = problem.distances(g)
        if free:
            before = problem.radial.slopes(t)[0]
            for name, bounds in free.items():
                values[name] = best_parameter(problem, g, t, weights, name, bounds)
                problem = with_family(problem, problem.radial.family.with_parameters(**values))
            scale = problem.objective.best_scale(t, weights, g)
            g, t = (g[0] * np.sqrt(scale), *g[1:]), t * scale
            change = (
                abs(scale - 1) + np.abs(problem.radial.slopes(t)[0] - before).sum() / before.sum()
            )
        if rule in ("joint", "robust"):
            samples = problem.samples
            cap = None if rule == "joint" else float(linalg.median(t, weights))
            mass, moved = samples.total(partial(_pulled_sum, problem.radial, g, cap))
            whitened = stacks.act(g, moved / mass).ravel()
            location = samples.location + moved.ravel() / mass
            # A location far from zero cannot move by less than its own rounding.
            grain = stacks.amplified(g, stacks.view(linalg.abs2(location)[None], samples.shape))[0]
            shift = max(np.sqrt(linalg.squared_norm(whitened)) - linalg.EPS * np.sqrt(grain), 0)
            if not 0 < shift < min(previous, 1):
                accelerator.reset()
            if shift:
                (location,) = accelerator.extrapolate((location,), whitened)
            problem, previous = replace(problem, samples=samples.moved_to(location)), shift
            change += shift / np.sqrt(samples.size)
        if change < tolerance:
            return outcome
    reason = f"The location or the parameters had not settled after {MAX_ROUNDS} rounds."
    return replace(outcome, verdict=Verdict.undecided(reason, "fix the location or the parameters"))


def _pulled_sum(radial: Radial, g: Element, cap: float | None, batch: Batch) -> tuple[float, Array]:
    """The sum of the samples under the likelihood's weights, or under weights that have a cap.

    With a cap, half of the samples share the top weight, so the mean cannot collapse on one.
    """
    t = np.maximum(stacks.lengths(stacks.act(g, batch.stack)), TINY)
    pulls = radial.slopes(t)[0] / t if cap is None else max(cap, TINY) / np.maximum(t, cap)
    weights = batch.weights * pulls
    return float(weights.sum()), stacks.scale(batch.stack, weights).sum(axis=1, keepdims=True)


def best_parameter(
    problem: Problem, g: Element, t: Array, weights: Array, name: str, bounds: tuple[float, float]
) -> float:
    """Maximise over one parameter and the overall scale, which are strongly coupled."""
    from scipy.optimize import brentq

    def at(logarithm: float) -> Problem:
        family = problem.radial.family.with_parameters(**{name: float(np.exp(logarithm))})
        return with_family(problem, family)

    @cache
    def score(logarithm: float) -> float:
        scaled = t * at(logarithm).objective.best_scale(t, weights, g)
        terms = (
            c * at(logarithm + k * _STEP).radial.log_density(scaled) for k, c in _STENCIL.items()
        )
        return float(weights @ sum(terms))

    low, high = map(float, np.log(bounds))
    if score(low) <= 0 or score(high) >= 0:
        return bounds[0] if score(low) <= 0 else bounds[1]
    return float(np.exp(brentq(score, low, high, xtol=TOLERANCE / 10)))

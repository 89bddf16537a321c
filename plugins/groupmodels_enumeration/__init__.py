"""The fit under a finite group: try every element."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import groupmodels as gm
from groupmodels.kit import Certificate, Element, Problem, Solution, Verdict, linalg

TIE = 1e-13
"""Objectives this close are equal, in addition to what the rounding of the data explains."""


def _best_elements(problem: Problem) -> list[Element]:
    """One element, at its best scale, for each distinct precision that attains the maximum."""
    group, objective = problem.group, problem.objective
    assert isinstance(group, gm.groups.Finite)
    precisions = (group.elements.conj().mT @ group.elements).reshape(len(group.elements), -1)
    keys = np.round(linalg.as_real(precisions) / np.abs(precisions).max(), 9) + 0.0
    candidates, values = [], []
    for index in np.sort(np.unique(keys, axis=0, return_index=True)[1]):
        g = (group.elements[index],)
        t, weights = problem.distances(g)
        scale = objective.best_scale(t, weights, g)
        candidates.append((g[0] * np.sqrt(scale),))
        values.append(objective.value(t * scale, weights, g, group.dim * np.log(scale) / 2))
        problem.progress(1 - index / len(keys))
    samples, least = problem.samples, min(values)
    noise = np.sqrt(samples.noise.sum() / samples.spread.sum() / samples.n_rows)
    return [
        g
        for g, value in zip(candidates, values)
        if value <= least + TIE * (1 + abs(least)) + 4 * noise
    ]


@dataclass(frozen=True)
class Enumerated(Certificate):
    """No element of the group has a higher likelihood than ``elements``, and no other as high."""

    elements: tuple[Element, ...]

    def holds(self, problem: Problem) -> bool:
        if problem.samples.constant.all():
            return False
        best = _best_elements(problem)
        return len(best) == len(self.elements) and all(
            np.linalg.norm(g - h) < 1e-6 * np.linalg.norm(g)
            for (g,), (h,) in zip(best, self.elements)
        )

    def maximisers(self, problem: Problem, n: int, rng: np.random.Generator) -> list[Element]:
        return list(self.elements)


class Enumeration(gm.Solver):
    """Solves for the scale at each element of a `Finite` group."""

    priority = 30

    def refusal(self, problem: Problem) -> str | None:
        if not isinstance(problem.group, gm.groups.Finite):
            return "it needs a Finite group"
        return "a Finite group takes no prior" if problem.penalty else None

    def solve(self, problem: Problem, start: Element | None = None) -> Solution:
        best = _best_elements(problem)
        reason = f"Exactly {len(best)} scatters of the finite group attain the maximum." * (
            len(best) > 1
        )
        verdict = Verdict(True, True, len(best) == 1, 0, Enumerated(tuple(best)), reason)
        return Solution(best[0], 1, verdict, problem.capacity_at(best[0]))


@gm.plugins.hookimpl
def groupmodels_solvers() -> dict[str, Callable[[], gm.Solver]]:
    """Provide ``"enumeration"``."""
    return {"enumeration": Enumeration}

"""The Gaussian fit under a transitive DAG: regress each variable on its parents."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import groupmodels as gm
from groupmodels.kit import (
    Array,
    Certificate,
    Cloud,
    Element,
    Problem,
    Solution,
    Verdict,
    stabilizer,
    stacks,
)


@dataclass(frozen=True)
class _Regression:
    """One variable on its parents.

    Attributes
    ----------
    row
        The coefficients that give the residual, and ``length`` its norm.
    slack
        Rows that can be added to ``row`` without changing the residual.
    exact
        Whether the residual is only rounding noise.
    """

    row: Array
    length: float
    slack: Array
    exact: bool


def _regressions(problem: Problem) -> list[_Regression]:
    group, samples = problem.group, problem.samples
    cloud = Cloud.gather(samples, quadratic=True)
    if cloud is None or not isinstance(group, gm.groups.Dag):
        raise ValueError(f"The data is too large to fit {group} in memory.")
    noise = np.sqrt(samples.noise.ravel())
    noise = np.where(noise > 0, noise, 1.0)
    # In these units the rounding noise of every column has norm 1.
    columns = stacks.rows(cloud.stack) * np.sqrt(cloud.weights)[:, None] / noise
    found = []
    for child, parents in enumerate(group.parents):
        margin = stabilizer.RANK_MARGIN * np.sqrt(len(parents) + 1)
        padded = np.pad(columns[:, [*parents, child]], ((0, len(parents)), (0, 0)))
        left, values, right = np.linalg.svd(padded[:, :-1], full_matrices=False)
        kept = values > margin
        row, slack = (
            np.zeros(group.dim, columns.dtype),
            np.zeros(((~kept).sum(), group.dim), columns.dtype),
        )
        row[child] = 1
        row[parents] = -(padded[:, -1] @ left[:, kept].conj() / values[kept]) @ right[kept].conj()
        slack[:, parents] = right[~kept].conj()
        length = float(np.linalg.norm(columns @ row))
        exact = bool(length <= margin * np.linalg.norm(row))
        found.append(_Regression(row / noise, length, slack / noise, exact))
    return found


def _element(problem: Problem, regressions: list[_Regression]) -> Element:
    root = np.sqrt(problem.samples.count)
    return (np.array([fit.row * (root / fit.length) for fit in regressions]),)


@dataclass(frozen=True)
class InSpanOfParents(Certificate):
    """The combination ``row`` of a variable and its parents is zero in every sample.

    Scaling that row of g up by exp(s), and all of g down to determinant 1, sends the norm to zero.
    """

    child: int
    row: Array

    def holds(self, problem: Problem) -> bool:
        return _regressions(problem)[self.child].exact


@dataclass(frozen=True)
class Regressions(Certificate):
    """Each row of ``element`` gives a least-squares residual, scaled to mean square 1."""

    element: Element
    unique: bool

    def holds(self, problem: Problem) -> bool:
        found = _regressions(problem)
        if any(fit.exact for fit in found) or self.unique == any(len(fit.slack) for fit in found):
            return False
        gap = problem.loglik(_element(problem, found)) - problem.loglik(self.element)
        return abs(gap) < 1e-9 * problem.objective.mass

    def maximisers(self, problem: Problem, n: int, rng: np.random.Generator) -> list[Element]:
        if self.unique:
            return [self.element]
        (g,), slacks = self.element, [fit.slack for fit in _regressions(problem)]
        scales = np.sqrt(problem.samples.spread.ravel() / problem.samples.count)
        units = np.where(problem.samples.constant.ravel(), 1 / np.abs(g).max(), scales)
        slacks = [rows / np.linalg.norm(rows * units, axis=1, keepdims=True) for rows in slacks]
        return [
            (g + np.array([rng.standard_normal(len(s)) @ s for s in slacks]),) for _ in range(n)
        ]


class Regression(gm.Solver):
    """Least squares, which is exact for a `Dag` and the Gaussian or complete-data likelihood."""

    priority = 30

    def refusal(self, problem: Problem) -> str | None:
        if not isinstance(problem.group, gm.groups.Dag):
            return "it needs a Dag group"
        if not problem.objective.is_norm:
            return "a Dag is fitted only for the Gaussian or with mixing=, and without a prior"
        return None

    def solve(self, problem: Problem, start: Element | None = None) -> Solution:
        found, labels = _regressions(problem), problem.samples.labels
        dimension = sum(len(fit.slack) + fit.exact for fit in found)
        for child, fit in enumerate(found):
            if fit.exact:
                parents = np.setdiff1d(np.flatnonzero(fit.row), child)
                what = (
                    f"a combination of its parents, {labels.describe(0, parents)},"
                    if len(parents)
                    else "constant"
                )
                reason = (
                    f"The {labels.describe(0, [child])} is {what} within the rounding of the data."
                )
                remedy = "remove edges into it, or collect more samples than it has parents"
                verdict = Verdict.unbounded(
                    InSpanOfParents(child, fit.row), reason, remedy, stabilizer_dim=dimension - 1
                )
                return Solution(None, 1, verdict)
        g = _element(problem, found)
        loose = [child for child, fit in enumerate(found) if len(fit.slack)]
        reason = f"The parents of {labels.describe(0, loose)} are collinear." if loose else ""
        verdict = Verdict(True, True, not loose, dimension, Regressions(g, not loose), reason)
        return Solution(g, 1, verdict, problem.capacity_at(g))


@gm.plugins.hookimpl
def groupmodels_solvers() -> dict[str, Callable[[], gm.Solver]]:
    """Provide ``"regression"``."""
    return {"regression": Regression}

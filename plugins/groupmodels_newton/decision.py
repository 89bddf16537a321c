"""Following the descent until it proves a minimum, or that there is none."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from groupmodels.kit import (
    Cloud,
    Element,
    Escape,
    Minimum,
    Problem,
    Solution,
    Verdict,
    flags,
    linalg,
    proves_bounded,
    stabilizer,
    stacks,
)
from groupmodels_newton.descent import Descent, Step, rescaled
from groupmodels_newton.explanations import explain_escape
from groupmodels_newton.search import Search

TRUSTED_NOISE = 1e-4
"""With more noise than this at the start, only a stable verdict can be trusted."""
MAX_NOISE = 1e-2
"""The descent ends once it has amplified the rounding noise to this."""
SAFETY = 0.01
"""L |moment| must be below this fraction of the gap."""
NEAR_LIMIT = 1e-4
"""The norm exceeds its infimum by about the moment, so this gives the capacity to three digits."""
LONG = 0.05
"""A step with this spread may be following a subgroup."""
CHECKPOINTS = (6, 9, 12, 16, 24, 32, 48, 64, 96, 128)
"""The steps at which a long step is examined for a subgroup."""


class Decision:
    """The classification of one problem whose samples have full rank."""

    def __init__(self, problem: Problem, cloud: Cloud, g: Element) -> None:
        self.problem, self.cloud = problem, cloud
        self.start = rescaled(problem.objective, g, stacks.act(g, cloud.stack), cloud.weights)
        self.descent = Descent(self.start, cloud.noise)
        self.noise = self.descent.noise
        self.search = Search(problem, self.start, self.noise)
        self.steps: list[Step] = []
        self.trace: list[float] = []
        self.balanced: Element | None = None
        self.level: Escape | None = None
        self.limit: Descent | None = None

    def solve(self) -> Solution:
        """Descend, and report."""
        verdict = self._descend() or self._at_minimum() or self._look_back() or self._undecided()
        g, capacity = self.descent.point.g, None
        if verdict.exists:
            capacity = self.problem.capacity_at(g)
        elif verdict.bounded and self.level and self.problem.objective.is_norm:
            capacity = self._capacity_of_limit(self.level)
        return Solution(g, len(self.steps), verdict, capacity, tuple(self.trace))

    def _descend(self) -> Verdict | None:
        if verdict := self._by_constants() or self._judge(self.search.along_axes()):
            return verdict
        for step in self.descent:
            point = self.descent.point
            self.steps.append(step)
            self.problem.progress(point.residual)
            if capacity := self.problem.capacity_at(point.g):
                self.trace.append(capacity)
            self._note_balance()
            if step.noise > max(MAX_NOISE, 3 * self.noise):
                break
            due = len(self.steps) in CHECKPOINTS and step.spread > LONG
            if due and (verdict := self._judge(self.search.along(step, roughness=0.03))):
                return verdict
        self._note_balance()
        return None

    def _by_constants(self) -> Verdict | None:
        """Constant entries give a subgroup at once, however long its flag."""
        escape = self.search.along_constants()
        if escape is None:
            return None
        if escape.slope(self.problem) < -flags.TIE:
            return self._no_maximum(escape)
        if not (escape.has_limit(self.problem) and escape.leaves_orbit(self.problem, self.cloud)):
            return None
        limit = self._descend_limit(escape)
        if not proves_bounded(limit.point, 2 * limit.noise):
            return None
        self.level, self.limit = escape, limit
        return self._no_maximum(replace(escape, balanced=limit.point.g, at_limit=True))

    def _note_balance(self) -> None:
        if self.balanced is None and proves_bounded(self.descent.point, 2 * self.descent.noise):
            self.balanced = self.descent.point.g

    def _judge(self, candidates: Iterable[Escape]) -> Verdict | None:
        """The verdict of the first subgroup that holds. One with slope 0 waits for a bound."""
        if self.noise > TRUSTED_NOISE:
            return None
        for escape in candidates:
            slope = escape.slope(self.problem)
            if slope < -flags.TIE:
                return self._no_maximum(escape)
            if (
                not self.level
                and slope < flags.TIE
                and escape.leaves_orbit(self.problem, self.cloud)
            ):
                self.level = escape
            if self.level and self.balanced:
                break
        if self.level and self.balanced:
            return self._no_maximum(replace(self.level, balanced=self.balanced))
        return None

    def _no_maximum(self, escape: Escape) -> Verdict:
        # The report takes the stabiliser from the verdict on the norm.
        is_norm = self.problem.objective.is_norm
        dimension = stabilizer.stabilizer_dimension(self.start, self.noise) if is_norm else None
        bounded = escape.balanced is not None
        return Verdict(
            bounded, False, False, dimension, escape, explain_escape(self.problem, escape)
        )

    def _at_minimum(self) -> Verdict | None:
        point, noise = self.descent.point, self.descent.noise
        if not self.descent.converged or self.level:
            return None
        small = point.algebra.is_small(point.stack)
        found = stabilizer.spectrum(
            point, noise, stabilizer.stabilizer_dimension(self.start, self.noise) if small else None
        )
        if found is None:
            return None
        curved = found.gap > (stabilizer.zero_level(noise) + stabilizer.RESOLUTION) ** 2
        proved = curved and point.algebra.reach * point.residual < SAFETY * found.gap
        if found.flat:
            # Data that is only semistable looks polystable once its noise has grown to this.
            drifted = not small and noise**2 > 1e-4 * self.noise
            proved = proved and found.exact and self.noise < TRUSTED_NOISE and not drifted
        if proved:
            minimum = Minimum(point.g, point.residual, found.gap, found.flat, found.compact)
            return Verdict(True, True, found.compact, found.dimension, minimum, _explain(found))
        if found.direction is None:
            return None
        # A kernel that appears only in the limit points along the way out, forwards or backwards.
        steps = (self.descent.step_along(sign * found.direction) for sign in (1, -1))
        return self._judge(e for step in steps for e in self.search.along(step, roughness=0.03))

    def _look_back(self) -> Verdict | None:
        """Search the last long steps at several levels of noise."""
        long = [step for step in self.steps if step.spread > LONG]
        latest = (
            [step for step in long if step.noise < limit][-1:] for limit in (1e-3, 1e-6, 1, 1e-9)
        )
        chosen = {id(step): step for steps in latest for step in steps}
        others = self.steps[-1:] + long[-2::-3][:4]
        steps = chosen | {id(step): step for step in others}
        return self._judge(
            e for step in steps.values() for e in self.search.along(step, roughness=0.5)
        )

    def _undecided(self) -> Verdict:
        if self.noise > TRUSTED_NOISE:
            cause = f"only {max(-np.log10(self.noise), 0):.0f} digits of the data survive whitening"
        else:
            cause = "the data is degenerate, or within its own rounding of degenerate data"
        verdict = Verdict.undecided(
            f"The precision of the data cannot tell: {cause}.",
            "supply the data in higher precision",
        )
        trusted = self.noise < TRUSTED_NOISE and self.balanced is not None
        return replace(verdict, bounded=True) if trusted else verdict

    def _descend_limit(self, escape: Escape) -> Descent:
        """The infimum is that of the limit point, where the descent converges faster."""
        limit, objective = escape.limit(self.cloud), self.problem.objective
        start = rescaled(objective, objective.group.identity(), limit.stack, limit.weights)
        descent = Descent(start, limit.noise)
        for step in descent:
            if step.noise > TRUSTED_NOISE or descent.point.residual < 1e-8:
                break
        return descent

    def _capacity_of_limit(self, escape: Escape) -> float | None:
        point = (self.limit or self._descend_limit(escape)).point
        g = tuple(map(linalg.product, point.g, escape.element))
        return self.problem.capacity_at(g) if point.residual < NEAR_LIMIT else None


def _explain(found: stabilizer.Spectrum) -> str:
    if not found.flat:
        return ""
    size = "" if found.dimension is None else f" of dimension {found.dimension}"
    if found.compact:
        return f"A group{size} leaves the data unchanged, but it only rotates the whitened samples."
    return (
        f"A group{size} leaves the data unchanged while it moves the scatter: in suitable bases, "
        "the samples fall into blocks that can be rescaled against each other."
    )

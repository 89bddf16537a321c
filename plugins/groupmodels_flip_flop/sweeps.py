"""One sweep of flip-flop."""

from dataclasses import dataclass
from math import exp, sqrt

import numpy as np

from groupmodels.kit import Array, Element, Problem, Sums, equalize, linalg
from groupmodels_flip_flop.passes import Passes

RIDGE = 1e-14
MAX_RIDGES = 3
"""Each ridge gains seven digits of whitening; if three do not suffice, the rank is deficient."""


@dataclass(frozen=True)
class Sweep:
    """Where a sweep ended, the step that it took, and the relative size of each turn's share."""

    g: Element
    step: Array
    sizes: list[float]

    @property
    def error(self) -> float:
        """The relative change in the scatter."""
        return sqrt(sum(size * size for size in self.sizes))


class Sweeper:
    """Each pass gives the marginals of the whitened samples, and each step whitens them."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.objective = problem, problem.objective
        self.factors = problem.group.factors
        self.passes = Passes(problem)
        self.ridges = 0

    def first_guess(self) -> Element:
        """Whitening by the variances alone."""
        samples, penalty = self.problem.samples, self.problem.penalty
        if penalty:
            scales = (variances**-0.5 for variances in penalty.target)
            return tuple(s if f.diagonal else np.diag(s) for f, s in zip(self.factors, scales))
        if self.objective.limits[1] < np.inf:
            samples = samples.tamed()
        units = equalize(self.problem.group, samples.spread / samples.count)
        return tuple(map(linalg.diagonal, units))

    def sweep(self, g: Element, near: bool, accuracy: float) -> Sweep:
        """Move every factor once, on sums that are good to ``accuracy``.

        Far from the optimum the factors take turns, which never raises the objective. Near it, a
        family that needs the distances moves all factors on one pass.
        """
        indices = tuple(range(len(g)))
        together = near and not self.problem.radial.quadratic
        parts, steps, sizes = list(g), [], []
        for turn in [indices] if together else [(j,) for j in indices]:
            current, squared = tuple(parts), 0.0
            sums = self.passes.sums(current, turn, accuracy)
            for j, move in zip(turn, self._moves(current, turn, sums, near)):
                parts[j] = linalg.product(move, parts[j])
                steps.append(linalg.shift(move, -1).ravel() / sqrt(len(move)))
                squared += linalg.squared_norm(steps[-1])
            sizes.append(2 * sqrt(squared))
        return Sweep(tuple(parts), np.concatenate(steps), sizes)

    def _moves(self, g: Element, turn: tuple[int, ...], sums: Sums, near: bool) -> list[Array]:
        penalty = self.problem.penalty
        terms = penalty.terms(g) if penalty else ()
        scale = self.objective.scale_step(sums.pull, sums.slope, *(term.value for term in terms))
        # Fisher scoring: for elliptical data the Hessian is this multiple of the Gaussian one.
        softness = 1 - sums.slope / max(sums.pull, linalg.TINY)
        curvature = 1 - 2 * softness / (self.problem.radial.dim + 2) if near and not terms else 1
        moves = []
        for j, marginal in zip(turn, sums.marginals):
            if terms:
                forward, back = terms
                marginal = marginal + forward.value * forward.marginals[j]
                if back.value:
                    # The reverse term pushes the other way; this shift keeps the step a safe one.
                    push = back.value * back.marginals[j]
                    marginal = linalg.shift(marginal - push, 2 * linalg.eigenvalues(push)[-1])
            marginal = marginal * (len(marginal) / curvature / linalg.diagonal(marginal).real.sum())
            if curvature != 1:
                marginal = linalg.shift(marginal, 1 - 1 / curvature)
            moves.append(self._whitener(j, marginal))
        moves[0] = moves[0] * exp(scale / 2)
        return moves

    def _whitener(self, j: int, marginal: Array) -> Array:
        try:
            return self.factors[j].whitener(marginal)
        except np.linalg.LinAlgError:
            self.ridges += 1
            if self.ridges > MAX_RIDGES or self.passes.has_single or not self.factors[j].linear:
                raise
            return self.factors[j].whitener(linalg.shift(marginal, RIDGE * len(marginal) ** 2))

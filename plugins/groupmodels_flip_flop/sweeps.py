"""One sweep of flip-flop."""

from functools import partial

import numpy as np

from groupmodels.kit import Array, Batch, Element, Problem, Sums, equalize, linalg, stacks

MAX_AMPLIFICATION = 1e6
"""A Gram matrix of unwhitened data loses this factor of accuracy at most, leaving about 1e-10."""
RIDGE = 1e-14
MAX_RIDGES = 3
"""Each ridge gains seven digits of whitening; if three do not suffice, the rank is deficient."""


class Sweeper:
    """Each pass gives the marginals of the whitened samples, and each step whitens them."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.objective = problem, problem.objective
        self.factors = problem.group.factors
        self.ridges = 0
        self.condensed = _condense(problem)

    def first_guess(self) -> Element:
        """Whitening by the variances alone."""
        samples, penalty = self.problem.samples, self.problem.penalty
        if penalty:
            scales = (variances**-0.5 for variances in penalty.target)
            return tuple(s if f.diagonal else np.diag(s) for f, s in zip(self.factors, scales))
        if self.objective.limits[1] < np.inf:
            samples = samples.tamed()
        return equalize(self.problem.group, samples.spread / samples.count)

    def sweep(self, g: Element, near: bool) -> tuple[Element, Array, float]:
        """Move every factor once. Returns the new g, the step, and the last gradient's norm.

        Far from the optimum the factors take turns, which never raises the objective. Near it, a
        family that needs the distances moves all factors on one pass.
        """
        indices = tuple(range(len(g)))
        quadratic = self.problem.radial.quadratic
        turns = [indices] if near and not quadratic else [(j,) for j in indices]
        parts, steps = list(g), []
        for turn in turns:
            current = tuple(parts)
            sums = (
                self._norm_sums(current, turn[0]) if quadratic else self.problem.sums(current, turn)
            )
            latest = []
            for j, move in zip(turn, self._moves(current, turn, sums, near)):
                parts[j] = linalg.product(move, parts[j])
                latest.append(linalg.shift(move, -1).ravel() / len(move) ** 0.5)
            steps += latest
        return (
            tuple(parts),
            np.concatenate(steps),
            2 * np.sqrt(sum(map(linalg.squared_norm, latest))),
        )

    def _norm_sums(self, g: Element, j: int) -> Sums:
        """For the Gaussian, the factor's own matrix can wait until the samples are summed."""
        samples, diagonal = self.problem.samples, self.factors[j].diagonal
        if stacks.amplified(g, samples.spread)[0] > MAX_AMPLIFICATION * self.objective.mass:
            return self.problem.sums(g, (j,))
        if self.condensed is None:
            inner = samples.total(partial(_marginal_of_batch, g, j, diagonal))
        else:
            inner = _marginal(g, j, diagonal, self.condensed)
        marginal = linalg.congruence(g[j], inner)
        pull = float(linalg.diagonal(marginal).real.sum())
        return Sums(pull, pull, (marginal,))

    def _moves(self, g: Element, turn: tuple[int, ...], sums: Sums, near: bool) -> list[Array]:
        penalty = self.problem.penalty
        terms = penalty.terms(g) if penalty else ()
        scale = self.objective.scale_step(sums.pull, sums.slope, *(term.value for term in terms))
        # Fisher scoring: for elliptical data the Hessian is this multiple of the Gaussian one.
        curvature = 1 - (1 - sums.slope / max(sums.pull, linalg.TINY)) * 2 / (
            self.problem.radial.dim + 2
        )
        moves = []
        for j, marginal in zip(turn, sums.marginals):
            if terms:
                forward, back = terms
                marginal = marginal + forward.value * forward.marginals[j]
                if back.value:
                    # The reverse term pushes the other way; this shift keeps the step a safe one.
                    push = back.value * back.marginals[j]
                    marginal = linalg.shift(marginal - push, 2 * linalg.eigenvalues(push)[-1])
            marginal = marginal * (len(marginal) / linalg.diagonal(marginal).real.sum())
            if near and curvature < 1 and not terms:
                marginal = linalg.shift(marginal / curvature, 1 - 1 / curvature)
            moves.append(self._whitener(j, marginal))
        moves[0] = moves[0] * np.exp(scale / 2)
        return moves

    def _whitener(self, j: int, marginal: Array) -> Array:
        try:
            return self.factors[j].whitener(marginal)
        except np.linalg.LinAlgError:
            self.ridges += 1
            if self.ridges > MAX_RIDGES or not self.factors[j].linear:
                raise
            return self.factors[j].whitener(linalg.shift(marginal, RIDGE * len(marginal) ** 2))


def _condense(problem: Problem) -> Array | None:
    """As many samples as one has values, with the second moments of all; if those are at hand."""
    squares = problem.samples.squares
    if not problem.radial.quadratic:
        return None
    if squares.ndim == 1:
        all_diagonal = all(factor.diagonal for factor in problem.group.factors)
        return np.sqrt(problem.samples.spread) if all_diagonal else None
    try:
        return np.ascontiguousarray(stacks.view(np.linalg.cholesky(squares).T, problem.group.shape))
    except np.linalg.LinAlgError:
        return None


def _marginal(g: Element, j: int, diagonal: bool, stack: Array) -> Array:
    moved = stacks.act(g, stack, skip=j)
    return stacks.marginal(moved, moved, j, diagonal)


def _marginal_of_batch(g: Element, j: int, diagonal: bool, batch: Batch) -> Array:
    weighted = batch.rows.weights is not None
    return _marginal(
        g, j, diagonal, stacks.scale(batch.stack, batch.weights**0.5) if weighted else batch.stack
    )

"""The cheapest pass that is accurate enough for the next step."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from groupmodels.kit import Array, Batch, Element, Problem, Sums, linalg, stacks, total_over

MAX_AMPLIFICATION = 1e6
"""A Gram matrix of unwhitened data loses this factor of accuracy at most, leaving about 1e-10."""
SINGLE_EPS = 3e-8
"""The error of a sum in single precision, in which many roundings average out."""
SINGLE_RANGE = 1e20
"""Variances within this ratio of each other are far from the ends of single precision."""
SINGLE_WORK = 2**21
"""A copy in single precision pays once a pass multiplies about this many pairs of values."""


class Passes:
    """The marginals of the whitened samples, by one of three routes.

    The Gaussian needs only second moments, so a few samples can stand for many. Otherwise a pass
    reads the data: in the first sweeps, whose steps are long, a copy in single precision.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.samples = problem, problem.samples
        self.condensed = _condense(problem)
        dense = sum(factor.dim for factor in problem.group.factors if not factor.diagonal)
        spread = self.samples.spread
        self.has_single = (
            self.condensed is None
            and self.samples.rows.in_memory
            and not self.samples.dataset.is_copy
            and self.samples.n_rows * self.samples.size * dense > SINGLE_WORK
            and spread.max() < SINGLE_RANGE * spread.min()
        )
        typical = np.sqrt(spread.max() / self.samples.count)
        self._unit = 1.0 if 1e-3 < typical < 1e6 else float(typical)

    @cached_property
    def _single(self) -> list[Batch]:
        return self.samples.total(partial(_in_single_precision, self._unit))

    def drop_single(self) -> None:
        """Use double precision from now on, and free the copy."""
        self.has_single = False
        vars(self).pop("_single", None)

    def amplification(self, g: Element) -> float:
        """The factor by which whitening by g magnifies relative errors in second moments."""
        return float(stacks.amplified(g, self.samples.spread)[0] / self.problem.objective.mass)

    def sums(self, g: Element, turn: tuple[int, ...], accuracy: float) -> Sums:
        """The sums for some factors, to within ``accuracy``; 0 asks for double precision."""
        problem, quadratic = self.problem, self.problem.radial.quadratic
        amplification = self.amplification(g) if quadratic or (accuracy and self.has_single) else 1
        # Rounding enters a Gram matrix that is whitened later, or samples that are whitened first.
        rounding = SINGLE_EPS * (amplification if quadratic else 5 * amplification**0.5)
        if self.has_single and rounding < accuracy:
            scales = [np.abs(part).max() for part in g[1:]]
            g = (g[0] * (self._unit * np.prod(scales)), *map(np.divide, g[1:], scales))
            rounded = tuple(map(linalg.single, g))
            over = partial(total_over, self._single)
            if quadratic:
                return self._norm_sums(g, rounded, turn[0], over)
            return over(problem.summand(rounded, turn))
        if quadratic and amplification < MAX_AMPLIFICATION:
            held = self.condensed
            return self._norm_sums(
                g, g, turn[0], self.samples.total if held is None else lambda f: f(held)
            )
        return problem.sums(g, turn)

    def _norm_sums(
        self,
        g: Element,
        applied: Element,
        j: int,
        over: Callable[[Callable[[Batch], Array]], Array],
    ) -> Sums:
        """For the Gaussian, the factor's own matrix can wait until the samples are summed."""
        inner = over(partial(_marginal, applied, j, self.problem.group.factors[j].diagonal))
        marginal = linalg.congruence(g[j], inner)
        pull = float(linalg.diagonal(marginal).real.sum())
        return Sums(pull, pull, (marginal,))


def _in_single_precision(unit: float, batch: Batch) -> list[Batch]:
    stack = batch.stack if unit == 1 else batch.stack / unit
    return [Batch(linalg.single(stack), batch.weights).kept()]


def _condense(problem: Problem) -> Batch | None:
    """As many samples as one has values, with the second moments of all; if those are at hand."""
    samples, group = problem.samples, problem.group
    if not problem.radial.quadratic:
        return None
    if all(factor.diagonal for factor in group.factors):
        return Batch(np.sqrt(samples.spread), np.ones(1)).kept()
    if samples.squares.ndim == 1:
        return None
    try:
        rows = np.linalg.cholesky(samples.squares).T
    except np.linalg.LinAlgError:
        return None
    return Batch(np.ascontiguousarray(stacks.view(rows, group.shape)), np.ones(len(rows))).kept()


def _marginal(g: Element, j: int, diagonal: bool, batch: Batch) -> Array:
    moved = stacks.act(g, batch.stack, skip=j, consume=True)
    if np.count_nonzero(batch.weights != 1):
        moved = stacks.scale(moved, np.sqrt(batch.weights))
    return linalg.double(stacks.marginal(moved, moved, j, diagonal))

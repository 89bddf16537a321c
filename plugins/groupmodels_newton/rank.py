"""Whitening to the last digit, and the rank test that comes with it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

import groupmodels as gm
from groupmodels.kit import (
    Array,
    Element,
    Escape,
    Problem,
    equalize,
    flags,
    linalg,
    stabilizer,
    stacks,
)

ARITHMETIC = 32 * linalg.EPS
"""Columns that were computed from others carry the rounding of more than one operation."""
RIDGE = 1e-14
WELL_CONDITIONED = 1e6
MAX_ROUNDS = 6
"""Each round whitens by seven more digits."""


@dataclass(frozen=True)
class Deficiency:
    """Along one factor, ``count`` directions hold nothing but noise."""

    factor: int
    count: int
    escape: Escape


def _replaced(g: Element, j: int, part: Array) -> Element:
    return (*g[:j], part, *g[j + 1 :])


def _whiten(factor: gm.Group, part: Array, scatter_at: Callable[[Array], Array]) -> Array:
    """Whiten again and again, so that no Gram matrix has to hold more than half of the digits."""
    for _ in range(MAX_ROUNDS):
        scatter = scatter_at(part)
        values = linalg.eigenvalues(factor.project(scatter))
        settled = values[-1] < WELL_CONDITIONED * values[0]
        ridge = 0 if settled else RIDGE * min(factor.dim, 10_000) * values[-1]
        part = linalg.product(factor.whitener(linalg.shift(scatter, ridge)), part)
        if settled:
            break
    return part


def _marginal(problem: Problem, g: Element, j: int, noise: Array | None, part: Array) -> Array:
    (marginal,) = problem.sums(_replaced(g, j, part), (j,)).marginals
    return marginal if noise is None else marginal + linalg.congruence(part, noise)


def find_deficiency(problem: Problem) -> Deficiency | None:
    """Look along each factor for directions in which the data is no larger than its noise.

    Whitening the scatter plus the noise leaves the noise with eigenvalues 1 / (1 + r^2), where r
    is the ratio of the two in that direction.
    """
    problem, samples = problem.as_norm(), problem.samples
    variances = samples.noise + ARITHMETIC**2 * samples.spread
    allowance = np.sqrt(np.max(variances / np.maximum(samples.noise, linalg.TINY), initial=1))
    units = equalize(problem.group, variances, sweeps=3)
    gains = tuple(linalg.abs2(linalg.diagonal(part)) for part in units)
    for j, factor in enumerate(problem.group.factors):
        if not factor.linear:
            continue
        noise = stacks.slice_sums(stacks.act(gains, variances, skip=j), j)
        noise = np.where(noise > 0, noise, 1 / gains[j])
        part = _whiten(factor, units[j], partial(_marginal, problem, units, j, noise))
        shares = factor.project(linalg.congruence(part, noise))
        values, frame = (
            (shares.real, np.ones(factor.dim)) if factor.diagonal else np.linalg.eigh(shares)
        )
        margin = stabilizer.RANK_MARGIN * (1 if factor.diagonal else np.sqrt(factor.dim))
        empty = values >= 1 / (1 + margin**2)
        if empty.any():
            flag = flags.Flag(
                _replaced(problem.group.identity(), j, frame),
                _replaced(tuple(map(np.zeros, problem.group.shape)), j, empty - empty.mean()),
            )
            escape = Escape(_replaced(units, j, part), flag, tolerance=2 * margin * allowance)
            return Deficiency(j, int(empty.sum()), escape)
    return None


def whitening(problem: Problem, sweeps: int = 2) -> Element:
    """A start at which data of full rank is well-conditioned along every factor."""
    problem, samples = problem.as_norm(), problem.samples
    g = equalize(problem.group, np.where(samples.constant, samples.noise, samples.spread), sweeps=3)
    for _ in range(sweeps if len(g) > 1 else 1):
        for j, factor in enumerate(problem.group.factors):
            if factor.linear:
                g = _replaced(g, j, _whiten(factor, g[j], partial(_marginal, problem, g, j, None)))
    return g

"""The certificate that the likelihood has no maximum."""

from dataclasses import dataclass
from functools import partial
from math import lcm

import numpy as np

from groupmodels.data.samples import Batch
from groupmodels.geometry import flags
from groupmodels.geometry.cloud import Cloud
from groupmodels.geometry.flags import TIE, Flag
from groupmodels.geometry.point import Point
from groupmodels.geometry.stabilizer import zero_level
from groupmodels.groups import Diagonal, General
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import Array, Element
from groupmodels.problem import Problem
from groupmodels.verdicts.verdict import Certificate

NEARLY_BALANCED = 1e-3
GRAIN = 0.1
"""Where no theorem gives a threshold, a bounded likelihood needs a moment map below the first,
and below this fraction of what one sample, or one entry of all samples, could unbalance."""
LEAST_OBSTRUCTION = 1e-9
VISIBLE = 1e-10
"""A column that the element shrinks to this fraction of the data could hide in the slack."""


@dataclass(frozen=True)
class Escape(Certificate):
    """The likelihood climbs for ever along a one-parameter subgroup.

    In the frames of ``flag``, the samples ``element`` Y have only rounding noise in their entries
    of high weight. So the elements ``subgroup(s)``, suitably scaled, raise the likelihood as s
    grows: without bound, or towards a supremum that no element attains.

    Attributes
    ----------
    balanced
        None if the likelihood is unbounded. Otherwise an element at which the moment map is so
        small that it must be bounded.
    per_sample
        Whether the claim uses the family's pole and tail, which see each sample on its own.
    tolerance, slack
        An entry vanishes if it is within ``tolerance`` times its rounding noise, plus ``slack``
        times the length of its sample.
    at_limit
        Whether ``balanced`` acts on the `limit`, which has the same supremum as the data.
    """

    element: Element
    flag: Flag
    balanced: Element | None = None
    per_sample: bool = False
    tolerance: float = 10.0
    slack: float = 1e-13
    at_limit: bool = False

    def subgroup(self, s: float) -> Element:
        """The element exp(s X) ``element``, where X is ``flag.generator``."""
        scales = tuple(np.exp(s * w) for w in self.flag.weights)
        moves = map(linalg.congruence, self.flag.frames, scales)
        return tuple(map(linalg.product, moves, self.element))

    @property
    def basis(self) -> Element:
        """The matrices that take raw samples to the frames."""
        return tuple(map(linalg.product, map(linalg.adjoint, self.flag.frames), self.element))

    def rates(self, problem: Problem) -> tuple[Array, Array]:
        """The growth rate and frequency of each sample, or of the data as a whole."""
        samples, basis = problem.samples, self.basis
        if self.per_sample:
            cloud = Cloud.of(samples)
            energy = linalg.abs2(stacks.act(basis, cloud.stack))
            weights, noise = cloud.weights, cloud.noise
        else:
            energy, weights = samples.total(partial(_energy, basis)), np.ones(1)
            noise = samples.noise
        energy = stacks.rows(energy)
        noise = stacks.rows(stacks.act(tuple(map(linalg.abs2, basis)), noise))
        floor = self.slack**2 * energy.mean(axis=1, keepdims=True)
        return flags.levels(self.flag, energy, self.tolerance**2 * noise + floor), weights

    def slope(self, problem: Problem) -> float:
        """The final slope of minus the log-likelihood along the subgroup, per value in the data."""
        limits = problem.objective.limits if self.per_sample else (0.0, np.inf)
        return flags.slope(*self.rates(problem), limits, problem.samples.size)

    def has_limit(self, problem: Problem) -> bool:
        """Whether no sample grows or shrinks along the subgroup."""
        return bool(np.abs(self.rates(problem)[0]).max() <= TIE)

    def limit(self, cloud: Cloud) -> Cloud:
        """What ``element`` Y tends to along the subgroup, if it `has_limit`."""
        return self.restrict(cloud, np.abs(self.flag.grid) < TIE)

    def restrict(self, cloud: Cloud, entries: Array) -> Cloud:
        """The samples ``element`` Y with only these of their entries in the frames."""
        frames, shape = self.flag.frames, tuple(map(len, self.element))
        kept = stacks.view(entries[None], shape)
        noise = stacks.act(tuple(map(linalg.abs2, self.basis)), cloud.noise) * kept
        return Cloud(
            stacks.act(frames, stacks.act(self.basis, cloud.stack) * kept),
            cloud.weights,
            stacks.act(tuple(map(linalg.abs2, frames)), noise),
        )

    def holds(self, problem: Problem) -> bool:
        problem = problem if self.per_sample else problem.as_norm()
        pairs = zip(problem.group.factors, self.flag.generator, self.flag.weights)
        if not all(f.spans(linalg.shift(x, 1.0)) and abs(w.mean()) < TIE for f, x, w in pairs):
            return False
        with np.errstate(over="ignore", invalid="ignore"):
            if not self._sees_every_column(problem):
                return False
            slope = self.slope(problem)
        if self.balanced is None:
            return slope < -TIE
        cloud = Cloud.gather(problem.samples, problem.radial.quadratic)
        if cloud is None or abs(slope) > TIE:
            return False
        if self.at_limit and not self.has_limit(problem):
            return False
        witness = self.limit(cloud) if self.at_limit else cloud
        point = witness.at(problem.objective, self.balanced)
        bounded = proves_bounded(point, point.noise(witness.noise))
        return bounded and self.leaves_orbit(problem, cloud)

    def _sees_every_column(self, problem: Problem) -> bool:
        """Where the group can change a column's units, being small does not make it zero."""
        samples = problem.samples
        least = VISIBLE**2 * samples.total(partial(_energy, self.element)).mean()
        gains = tuple(map(linalg.column_squares, self.element))
        seen, varies = stacks.act(gains, samples.spread), ~samples.constant
        return all(
            (stacks.slice_sums(seen, j) > least)[stacks.slice_sums(varies, j) > 0].all()
            for j, factor in enumerate(problem.group.factors)
            if isinstance(factor, General | Diagonal)
        )

    def leaves_orbit(self, problem: Problem, cloud: Cloud) -> bool:
        """Whether the limit lies outside the orbit, so that no element attains it."""
        point = cloud.at(problem.objective, self.element)
        zero = zero_level(point.noise(cloud.noise)) + LEAST_OBSTRUCTION
        stack = self.flag.coordinates(point.weighted)
        return any(bound > zero for bound in flags.obstructions(point.algebra, self.flag, stack))


def _energy(basis: Element, batch: Batch) -> Array:
    energy = stacks.scale(linalg.abs2(stacks.act(basis, batch.stack)), batch.weights)
    result: Array = energy.sum(axis=1, keepdims=True)
    return result


def proves_bounded(point: Point, noise: float) -> bool:
    """Whether the moment map here is smaller than it can be anywhere on an unbounded orbit.

    For unstable p x q matrices, the two marginals are always at least 1 / lcm(p, q) from uniform
    in trace distance.
    """
    group, total = point.algebra.group, point.shares.sum()
    is_matrix = [isinstance(f, General | Diagonal) for f in group.factors] == [True, True]
    if point.objective.is_norm and is_matrix:
        parts = point.algebra.unpack(point.moment / total)
        distance = sum(np.abs(linalg.eigenvalues(part)).mean() / 2 for part in parts)
        return bool(distance + 4 * noise < 1 / lcm(*group.shape))
    least = 1 / group.dim
    if not point.objective.radial.quadratic:
        lightest = min(point.weights.min(), 1) / point.weights.sum()
        least = min(least, lightest / point.algebra.reach)
    return bool(point.residual / total + noise < min(NEARLY_BALANCED, GRAIN * least))

"""The certificate that a maximum of the likelihood exists."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from groupmodels.geometry.cloud import MAX_GATHERED_VALUES, Cloud
from groupmodels.geometry.gaps import Bound, probed_gap, spanning_gap, two_sided_gap
from groupmodels.geometry.point import Point
from groupmodels.geometry.stabilizer import (
    flat_directions,
    spectrum,
    stabilizer_dimension,
    zero_level,
)
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Element
from groupmodels.problem import Problem
from groupmodels.verdicts.verdict import Certificate, Verdict

SAFETY = 0.3
"""A verdict asks the moment to be this much smaller than the theorem does."""
AT_MINIMUM = 1e-3
"""With a larger moment the element is not the minimiser, whatever the gap."""
SPANNING_SIZE = 128
"""Up to this many values a sample, an eigenvalue of the full scatter is the cheapest bound."""
SMALL = 2**17
"""With fewer values, a second kind of bound is worth trying."""
FIRST_VALUES = 2**20
"""A bound holds a dozen copies of its samples, so the first try takes at most this many values."""
SPARE = 4
"""Generic samples have a wide gap at twice the threshold and this many more."""


@dataclass(frozen=True)
class Minimum(Certificate):
    """The objective is at its minimum at ``element``.

    Its third derivative along a geodesic is at most L = sqrt(2 sum p_j) times its second. So if
    L |moment| < gap, it rises in every direction off the stabiliser within a short distance, and
    by convexity a global minimum lies inside.

    Attributes
    ----------
    element
        The minimising g, as one matrix per factor; the precision is g* g.
    moment
        The norm of the moment map there, or a bound on it.
    gap
        The least eigenvalue of the Hessian off the stabiliser, or a lower bound on it.
    flat, unique
        Whether the stabiliser is infinite, and whether it leaves the scatter fixed.
    """

    element: Element
    moment: float
    gap: float
    flat: bool = False
    unique: bool = True

    def holds(self, problem: Problem) -> bool:
        moment = problem.residual(self.element)
        if not moment < AT_MINIMUM:
            return False
        if not self.flat and _gap_of_subsets(problem, self.element, moment, 1, with_noise=False):
            return True
        cloud = Cloud.gather(problem.samples, problem.radial.quadratic)
        if cloud is None:
            return False
        point = cloud.at(problem.objective, self.element)
        noise = point.noise(cloud.noise) if self.flat else 0.0
        counted = self.flat and point.algebra.is_small(point.stack)
        found = spectrum(point, noise, stabilizer_dimension(point, noise) if counted else None)
        return bool(
            found
            and (found.flat, found.compact, found.exact) == (self.flat, self.unique, True)
            and point.algebra.reach * moment < found.gap
        )

    def maximisers(self, problem: Problem, n: int, rng: np.random.Generator) -> list[Element]:
        if self.unique:
            return [self.element]
        cloud = Cloud.gather(problem.samples, problem.radial.quadratic)
        if cloud is None:
            raise ValueError("The other maxima need the data in memory.")
        point = cloud.at(problem.objective, self.element)
        moves = []
        for direction in flat_directions(point, point.noise(cloud.noise), n, rng):
            widest = max(
                np.abs(linalg.eigenvalues(x)).max() for x in point.algebra.unpack(direction)
            )
            moves.append(point.algebra.exp(direction * rng.uniform(0.1, 1) / widest))
        return [tuple(map(linalg.product, move, self.element)) for move in moves]


def unique_maximum(g: Element, moment: float, gap: float) -> Verdict:
    """The verdict for stable data."""
    return Verdict(True, True, True, 0, Minimum(g, moment, gap))


def certify(problem: Problem, g: Element, moment: float) -> Verdict | None:
    """Prove cheaply that the minimum near g is unique; None if that takes a closer look."""
    if problem.penalty:
        # The prior is strictly convex and grows in every direction.
        return unique_maximum(g, moment, np.nan)
    gap = _gap_of_subsets(problem, g, moment, SAFETY, with_noise=True)
    return unique_maximum(g, moment, gap) if gap else None


def _gap_of_subsets(
    problem: Problem, g: Element, moment: float, safety: float, with_noise: bool
) -> float | None:
    """A sufficient lower bound on the gap from a few samples, then from more."""
    samples, algebra, factors = problem.samples, problem.objective.algebra, problem.group.factors
    size, shape = samples.size, samples.shape
    if not algebra.dimension:
        return np.inf
    bounds: list[Callable[[Point], Bound]] = [probed_gap]
    needed, probing = max(shape) ** 2 / size, True
    if len(shape) == 1 and factors[0].diagonal:
        bounds, needed, probing = [partial(spanning_gap, diagonal=True)], 1, False
    elif samples.n_rows > size and (len(shape) == 1 or size <= SPANNING_SIZE):
        bounds, needed, probing = [partial(spanning_gap, diagonal=False), probed_gap], size, False
    elif len(shape) == 2 and not any(factor.diagonal for factor in factors):
        bounds = [two_sided_gap, probed_gap]
    least = int(2 * needed) + SPARE
    count = max(least, min(samples.n_rows // 128, FIRST_VALUES // size))
    room = MAX_GATHERED_VALUES if samples.rows.in_memory else 2 * FIRST_VALUES
    most = min(samples.n_rows, max(room // size, 2 * least))
    if probing and samples.rows.in_memory:
        # Probing visits its samples many times, so beyond this the closer analysis is as cheap.
        most = min(most, 16 * count)
    while True:
        cloud = Cloud.of(samples, min(count, most))
        point = cloud.at(problem.objective, g)
        # All the noise may sit in one direction of one factor, as it does for a constant column.
        noise = point.noise(cloud.noise) * max(shape) ** 0.5 if with_noise else 0.0
        for bound in bounds if count >= most and cloud.stack.size < SMALL else bounds[:1]:
            gap, scale = bound(point)
            if gap > max(scale * zero_level(noise) ** 2, algebra.reach * moment / safety):
                return gap
        if count >= most:
            return None
        count *= 4

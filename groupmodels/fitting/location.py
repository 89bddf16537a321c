"""Estimating a location under heavy tails."""

from dataclasses import replace
from functools import partial

import numpy as np

from groupmodels.data.samples import Batch
from groupmodels.families import Radial
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.anderson import Anderson
from groupmodels.numerics.linalg import TINY, Array, Element
from groupmodels.problem import Problem


def robustly_centred(problem: Problem) -> Problem:
    """The problem about a first location that no outlier moves."""
    tamed = problem.samples.tamed(recentre=True)
    return replace(problem, samples=problem.samples.moved_to(tamed.moments.mean.copy()))


def allows_joint(problem: Problem) -> bool:
    """Whether the location can be a maximum along with the scatter.

    The tails must outweigh the most frequent row, on which the location could collapse. And they
    must be no heavier than Cauchy's, or there is a local maximum near every cluster.
    """
    radial = problem.radial
    if 2 * radial.heaviest.family.tail(radial.dim) < radial.dim + 1:
        return False
    samples, weights = problem.samples, problem.samples.rows.weights
    most = np.bincount(
        samples.kinds(), None if weights is None else weights[samples.positions]
    ).max()
    return bool((samples.count - most) * problem.objective.limits[1] > samples.count * samples.size)


class LocationSteps:
    """Reweighted means: under the likelihood's own weights, or if ``robust`` under capped ones.

    With the cap, half of the samples share the top weight, so the mean cannot collapse on one.
    """

    def __init__(self, origin: Array, *, robust: bool) -> None:
        self._robust, self._accelerator, self._previous = robust, Anderson(), np.inf
        self._origin = origin

    def take(self, problem: Problem, g: Element) -> tuple[Problem, float]:
        """The problem at the next location, and the whitened size of the step per coordinate."""
        samples = problem.samples
        cap = float(linalg.median(*problem.distances(g))) if self._robust else None
        mass, moved = samples.total(partial(_pulled_sum, problem.radial, g, cap))
        whitened = stacks.act(g, moved / mass).ravel()
        location = samples.location + moved.ravel() / mass
        # A location far from zero cannot move by less than its own rounding.
        squares = linalg.abs2(location) * (moved.ravel() != 0)
        grain = stacks.amplified(g, stacks.view(squares[None], samples.shape))[0]
        shift = max(np.sqrt(linalg.squared_norm(whitened)) - linalg.EPS * np.sqrt(grain), 0)
        if not 0 < shift < min(self._previous, 1):
            self._accelerator.reset()
        if shift:
            # Combining displacements keeps an entry that never moves exactly in place.
            (step,) = self._accelerator.extrapolate((location - self._origin,), whitened)
            location = self._origin + step
        self._previous = shift
        return replace(problem, samples=samples.moved_to(location)), shift / np.sqrt(samples.size)


def _pulled_sum(radial: Radial, g: Element, cap: float | None, batch: Batch) -> tuple[float, Array]:
    t = np.maximum(stacks.lengths(stacks.act(g, batch.stack)), TINY)
    pulls = radial.slopes(t)[0] / t if cap is None else max(cap, TINY) / np.maximum(t, cap)
    weights = batch.weights * pulls
    return float(weights.sum()), stacks.scale(batch.stack, weights).sum(axis=1, keepdims=True)

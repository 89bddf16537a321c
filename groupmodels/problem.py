"""What a solver is asked."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from groupmodels.data.samples import Batch, Samples
from groupmodels.families import Radial
from groupmodels.geometry.objective import Objective
from groupmodels.geometry.penalty import Penalty
from groupmodels.groups import Group
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import Array, Element

SINGLE_TINY = 1e-30
"""Stands in for a squared length of zero in single precision."""


@dataclass(frozen=True)
class Sums:
    """The sums of one pass at v = g Y: of u, of du, and of u / t v v* along some factors."""

    pull: float
    slope: float
    marginals: Element

    def __add__(self, other: "Sums") -> "Sums":
        marginals = tuple(map(np.add, self.marginals, other.marginals))
        return Sums(self.pull + other.pull, self.slope + other.slope, marginals)


def _silence(error: float) -> None:
    """Show no progress."""


@dataclass(frozen=True)
class Problem:
    """Minimise ``-sum_i log_radial(|g y_i|^2) - N log |det g|``, plus a penalty, over a group.

    Attributes
    ----------
    samples
        The centred y_i. With mixing variables they are y_i / sqrt(W_i), and ``radial`` is Gaussian.
    progress
        Call it once an iteration, with the current error.
    """

    samples: Samples
    group: Group
    radial: Radial
    penalty: Penalty | None = None
    progress: Callable[[float], None] = field(default=_silence, compare=False)

    @cached_property
    def objective(self) -> Objective:
        """The function to minimise, without the data."""
        return Objective(self.group, self.radial, self.samples.count, self.penalty)

    def as_norm(self) -> "Problem":
        """Plain norm minimisation for the same samples."""
        return replace(
            self, radial=Radial.norm(self.radial.size, self.radial.is_complex), penalty=None
        )

    def sums(self, g: Element, factors: tuple[int, ...] | None = None) -> Sums:
        """One pass over the data, for the marginals along some factors or all."""
        return self.samples.total(self.summand(g, factors))

    def summand(
        self, g: Element, factors: tuple[int, ...] | None = None
    ) -> Callable[[Batch], Sums]:
        """The share of one batch in `sums`, computed in the batch's own precision."""
        chosen = range(len(g)) if factors is None else factors
        wanted = tuple((j, self.group.factors[j].diagonal) for j in chosen)
        return partial(_sums, self.radial, g, wanted)

    def residual(self, g: Element) -> float:
        """The norm of the moment map at g together with the error in scale: zero at a minimum."""
        sums, objective = self.sums(g), self.objective
        marginals, values = sums.marginals, []
        for sign, term in zip((1, -1), self.penalty.terms(g) if self.penalty else ()):
            marginals = tuple(m + sign * term.value * t for m, t in zip(marginals, term.marginals))
            values.append(term.value)
        moment = objective.algebra.gradient(marginals, hermitian=True) / objective.mass
        scale = objective.scale_step(sums.pull, sums.slope, *values)
        return float(np.sqrt(linalg.squared_norm(moment) + scale**2))

    def capacity_at(self, g: Element) -> float | None:
        """In norm minimisation, the squared norm at g rescaled to |det| = 1; otherwise None.

        g must have its best scale, at which the mean of t is the dimension.
        """
        if not self.objective.is_norm:
            return None
        mean_log = sum(linalg.log_abs_det(part) / len(part) for part in g)
        return float(self.objective.mass * np.exp(-2 * mean_log))

    def distances(self, g: Element) -> tuple[Array, Array]:
        """The squared distance t and the frequency of every sample of positive weight."""
        t, weights = self.samples.total(partial(_distances, g))
        return np.concatenate(t), np.concatenate(weights)

    def loglik(self, g: Element) -> float:
        """The log-likelihood of the samples at the precision g* g, without the penalty."""
        return self.samples.total(partial(_loglik, self.radial, g, self.group.log_det(g)))


def _sums(radial: Radial, g: Element, wanted: tuple[tuple[int, bool], ...], batch: Batch) -> Sums:
    v = stacks.act(g, batch.stack, consume=True)
    t = stacks.lengths(v)
    t = np.maximum(t, linalg.TINY if t.dtype == float else SINGLE_TINY, dtype=float)
    u, du = radial.slopes(t)
    v = stacks.scale(v, np.sqrt(batch.weights * u / t), in_place=True)
    marginals = tuple(linalg.double(stacks.marginal(v, v, j, diagonal)) for j, diagonal in wanted)
    return Sums(float(batch.weights @ u), float(batch.weights @ du), marginals)


def _distances(g: Element, batch: Batch) -> tuple[list[Array], list[Array]]:
    return [stacks.lengths(stacks.act(g, batch.stack, consume=True))], [batch.weights]


def _loglik(radial: Radial, g: Element, log_det: float, batch: Batch) -> float:
    t = stacks.lengths(stacks.act(g, batch.stack, consume=True))
    return float(batch.weights @ radial.log_density(t, log_det))

"""The likelihood of the observed cells, and its gradient from one E-step."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import expm

from groupmodels.families import Family
from groupmodels.geometry.algebra import Algebra
from groupmodels.missing.gaps import Gaps
from groupmodels.missing.incomplete import Incomplete
from groupmodels.missing.marginals import Marginals
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import EPS, TINY, Array, Element
from groupmodels.problem import Problem


@dataclass(frozen=True)
class Iterate:
    """Parameters at their best overall scale, and the likelihood there.

    Attributes
    ----------
    shift
        The location less the data's first centre.
    value
        The objective: minus the log-posterior, per value in the data.
    gradient
        In whitened coordinates of the shape and the location, in which complete Gaussian data has
        the identity as its Hessian. So minus the gradient is the EM step, to first order.
    stride
        The whitened length of a unit step in the location.
    amplification
        How far whitening magnifies the entries' own spread: about the condition number.
    """

    g: Element
    shift: Array
    t: Array
    loglik: float
    value: float
    gradient: Array
    stride: float
    amplification: float

    @property
    def noise(self) -> float:
        """The rounding error of the value and of the gradient."""
        return EPS * self.amplification


@dataclass(frozen=True)
class Likelihood:
    """The objective for incomplete data.

    Attributes
    ----------
    problem
        The group, the penalty and the `Marginals`. Its samples only stand in for the data.
    located
        Whether the location moves along with the scatter.
    """

    data: Incomplete
    problem: Problem
    gaps: Gaps
    located: bool

    @classmethod
    def of(cls, data: Incomplete, problem: Problem, located: bool) -> "Likelihood":
        """The likelihood of ``data`` under the family, group and penalty of a complete problem."""
        radial = Marginals.of(problem.radial, data.missing, data.weights)
        gaps = Gaps(data.missing, data.weights, problem.group)
        return cls(data, replace(problem, radial=radial), gaps, located)

    def for_family(self, family: Family) -> "Likelihood":
        """The same likelihood for another member of the family."""
        return replace(
            self, problem=replace(self.problem, radial=replace(self.radial, family=family))
        )

    @property
    def radial(self) -> Marginals:
        """The radial function of each sample."""
        assert isinstance(self.problem.radial, Marginals)
        return self.problem.radial

    @property
    def _algebra(self) -> Algebra:
        return self.problem.objective.algebra

    def _stack(self, rows: Array) -> Array:
        return np.ascontiguousarray(stacks.view(np.atleast_2d(rows), self.problem.group.shape))

    @cached_property
    def _stacks(self) -> tuple[Array, Array]:
        return self._stack(self.data.deviations), self._stack(~self.data.missing)

    def at(self, g: Element, shift: Array) -> Iterate:
        """Take the E-step, and solve for the overall scale (Theorem 3.5)."""
        problem, radial, weights = self.problem, self.radial, self.data.weights
        objective, (deviations, observed) = problem.objective, self._stacks
        completion = self.gaps.complete(g, (deviations - self._stack(shift)) * observed)
        v = stacks.act(g, completion.stack)
        t = stacks.lengths(v)
        scale = objective.best_scale(t, weights, g)
        g, t = (g[0] * np.sqrt(scale), *g[1:]), t * scale
        lost = (completion.log_det / objective.count + radial.mean_missing * np.log(scale)) / 2
        log_det = problem.group.log_det(g)
        loglik = float(weights @ radial.log_density(t, log_det - lost))
        value = (
            objective.value(t, weights, g, log_det) + 2 * objective.count * lost / objective.mass
        )

        pulls = radial.observed_slopes(t)[0] / np.maximum(t, TINY)
        pulled = stacks.scale(v, weights * pulls * np.sqrt(scale))
        marginals = tuple(
            np.sqrt(scale) * seen + unseen
            for seen, unseen in zip(self._algebra.marginals(pulled, v), completion.marginals)
        )
        for sign, term in zip((1, -1), problem.penalty.terms(g) if problem.penalty else ()):
            marginals = tuple(m + sign * term.value * p for m, p in zip(marginals, term.marginals))
        gradient, stride = self._algebra.gradient(marginals, problem.group.self_adjoint), 0.0
        if self.located:
            stride = float(np.sqrt(2 * radial.size / np.median(pulls[t > 0])))
            gradient = np.concatenate([gradient, -stride * pulled.sum(axis=1).ravel()])
        spread = stacks.amplified(g, self._stack(self.data.variances))[0]
        amplification = float(spread / min(np.average(t, weights=weights), radial.size))
        gradient = linalg.as_real(gradient) / (2 * objective.mass)
        return Iterate(g, shift, t, loglik, value / 4, gradient, stride, amplification)

    def _split(self, step: Array) -> tuple[Element, Array]:
        flat, length = step.view(self.data.values.dtype), self._algebra.length
        return self._algebra.unpack(flat[:length]), flat[length:]

    def moved(self, start: Iterate, step: Array) -> Iterate:
        """Follow a geodesic. Whitened coordinates are parallel along it, so steps compare."""
        vector, translation = self._split(step)
        g = tuple(
            linalg.product(np.exp(x) if x.ndim == 1 else expm(x), part)
            for x, part in zip(vector, start.g)
        )
        if not self.located:
            return self.at(g, start.shift)
        roots = tuple(map(linalg.inverse, start.g))
        return self.at(
            g, start.shift + start.stride * stacks.act(roots, self._stack(translation)).ravel()
        )

    def reach(self, step: Array) -> float:
        """The most that a step changes the logarithm of a scale, or the whitened location."""
        vector, translation = self._split(step)
        sizes = (np.abs(x).max() if x.ndim == 1 else np.linalg.norm(x, 2) for x in vector)
        return float(max(*sizes, np.linalg.norm(translation)))

    def random_step(self, rng: np.random.Generator) -> Array:
        """A random unit vector in the shape, and one in the location if that moves."""
        group, dtype = self.problem.group, self.data.values.dtype
        shape = np.zeros(self._algebra.length, dtype)
        if group.n_params(self.radial.is_complex) > 1:
            shape = self._algebra.random(rng, group.self_adjoint).astype(dtype)
        translation = rng.standard_normal(self.radial.dim * self.located)
        return np.concatenate([linalg.as_real(shape), translation / np.sqrt(self.radial.dim)])

    def distance(self, first: Iterate, second: Iterate) -> float:
        """The length of the step between two nearby iterates, apart from the overall scale."""
        total = 0.0
        for g, h in zip(first.g, second.g):
            ratio = linalg.product(h, linalg.inverse(g))
            square = linalg.product(linalg.adjoint(ratio), ratio)
            change = linalg.shift(square / linalg.diagonal(square).real.mean(), -1)
            total += linalg.squared_norm(change) / (4 * len(g))
        if self.located:
            moved = stacks.act(first.g, self._stack(second.shift - first.shift))
            total += linalg.squared_norm(moved) / first.stride**2
        return float(np.sqrt(total))

"""The objective to second order, at one point of an orbit."""

from functools import cached_property

import numpy as np

from groupmodels.geometry.algebra import tangent
from groupmodels.geometry.objective import Objective
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import TINY, Array, Element


class Point:
    """The samples v = g Y, with the moment map and the Hessian there.

    Write m_i = Re <v_i, X v_i> / t_i for the rate at which X stretches sample i. With the overall
    scale profiled out, the Hessian is the quadratic form

        sum_i  u_i |X v_i - m_i v_i|^2 / t_i  +  du_i (m_i - m)^2,

    where m is the mean of the m_i weighted by du_i. It vanishes exactly on the stabiliser. Any
    subset of the samples gives a lower bound, since every term is non-negative.
    """

    def __init__(self, objective: Objective, g: Element, stack: Array, weights: Array) -> None:
        self.objective, self.algebra = objective, objective.algebra
        self.g, self.stack, self.weights = g, stack, weights
        self.t = np.maximum(stacks.lengths(stack), TINY)
        u, du = objective.radial.slopes(self.t)
        self.shares = np.maximum(weights * u / objective.mass, TINY)
        self.stiffness = np.clip(du / np.maximum(u, TINY), 0, None)

    @cached_property
    def weighted(self) -> Array:
        """The samples, each scaled to the squared length of its share of the total pull."""
        return stacks.scale(self.stack, np.sqrt(self.shares / self.t))

    @cached_property
    def _terms(self) -> list[tuple[float, Element]]:
        penalty = self.objective.penalty
        terms = penalty.terms(self.g) if penalty else ()
        return [(term.value / self.objective.mass, term.marginals) for term in terms]

    @cached_property
    def moment(self) -> Array:
        """The moment map: half the gradient of the objective, as a flat vector."""
        marginals = self.algebra.marginals(self.weighted, self.weighted)
        for sign, (value, term) in zip((1, -1), self._terms):
            marginals = tuple(m + sign * value * part for m, part in zip(marginals, term))
        return self.algebra.gradient(marginals, hermitian=True)

    @cached_property
    def residual(self) -> float:
        """The norm of the moment map."""
        return float(np.sqrt(linalg.squared_norm(self.moment)))

    def noise(self, variances: Array, since: Element | None = None) -> float:
        """The relative size here of rounding noise that had these variances in the raw data.

        ``variances`` is a stack with one sample for each of the data, or with just their sum.
        If the noise arose later than in the raw data, ``since`` is the element applied after it.
        """
        amplified = stacks.amplified(since or self.g, variances)
        if len(amplified) != len(self.t):
            return float(np.sqrt(amplified[0] / (self.weights @ self.t)))
        if self.objective.radial.quadratic:
            return float(np.sqrt(self.weights @ amplified / (self.weights @ self.t)))
        return float(
            np.sqrt(self.shares @ (np.minimum(amplified, self.t) / self.t) / self.shares.sum())
        )

    def rates(self, image: Array) -> tuple[Array, float]:
        """The m_i and their mean m, given ``image`` = X applied to `weighted`."""
        rates = stacks.inner(self.weighted, image) / self.shares
        slopes = self.shares * self.stiffness
        return rates, float(slopes @ rates / max(slopes.sum(), TINY))

    def hessian(self, flat: Array, hermitian: bool = True) -> Array:
        """The Hessian times a vector."""
        vector = self.algebra.unpack(flat)
        image = stacks.push(vector, self.weighted)
        if self.objective.is_norm:
            # Every du is u, so the m_i cancel and only their mean remains.
            image -= np.vdot(self.weighted, image).real / self.shares.sum() * self.weighted
            return self.algebra.gradient(self.algebra.marginals(image, self.weighted), hermitian)
        rates, mean = self.rates(image)
        traces = [
            [float(np.vdot(m, x).real) for m, x in zip(term, vector)] for _, term in self._terms
        ]
        if traces:
            slope, values = self.shares @ self.stiffness, [value for value, _ in self._terms]
            mean = (slope * mean + np.dot(values, np.sum(traces, axis=1))) / (slope + sum(values))
        image -= stacks.scale(self.weighted, rates - self.stiffness * (rates - mean))
        marginals = self.algebra.marginals(image, self.weighted)
        for (value, term), own in zip(self._terms, traces):
            marginals = tuple(
                total + value * (linalg.product(x, m) + (sum(own) - trace - mean) * m)
                for total, x, m, trace in zip(marginals, vector, term, own)
            )
        return self.algebra.gradient(marginals, hermitian)

    def tangent_gram(self, flat: Array) -> Array:
        """T* T times a vector, for the tangent map T: X -> X v. Its kernel is the stabiliser."""
        image = stacks.push(self.algebra.unpack(flat), self.weighted)
        return self.algebra.gradient(self.algebra.marginals(image, self.weighted), hermitian=False)

    def tangent(self) -> Array:
        """The tangent map at norm 1, with one row for each vector of the full basis."""
        unit = self.weighted / np.sqrt(self.shares.sum())
        return tangent(self.algebra.bases(False), unit).reshape(-1, self.stack.size)

    def root(self, hermitian: bool = True) -> Array:
        """A real matrix A, with one row per basis vector, whose A A' is the data's Hessian."""
        samples = stacks.rows(self.weighted)
        images = tangent(self.algebra.bases(hermitian), self.weighted)
        rates = np.einsum("and,nd->an", images, samples.conj()).real / self.shares
        slopes = self.shares * self.stiffness
        means = rates @ slopes / max(slopes.sum(), TINY)
        along = rates - np.sqrt(self.stiffness) * (rates - means[:, None])
        return linalg.as_real((images - along[..., None] * samples).reshape(-1, samples.size))

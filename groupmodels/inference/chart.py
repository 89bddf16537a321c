"""Coordinates around an estimate, in which the fitted scatter is the identity."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from groupmodels.estimate import PointEstimate
from groupmodels.families import Radial
from groupmodels.model import GroupModel
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array, Element

RADIAL, LOCATION, FIRST_SHAPE = range(3)
"""The blocks of a step: scale and family, location, and then the shape of each factor."""


@dataclass(frozen=True)
class Chart:
    """Steps from an estimate, as flat real arrays.

    A step holds s, r, z and one traceless X_j per factor. With A_j the inverse of the fitted
    group element, it leads to the factors A_j exp(X_j) A_j*, all times exp(s); to the location
    m + A z; and to about exp(r) times the family's parameters. Nothing in it has units.
    """

    fit: PointEstimate

    @cached_property
    def radial(self) -> Radial:
        """The law in the likelihood: given the mixing variables, it is Gaussian."""
        fit = self.fit
        if fit.question.mixing is not None:
            return Radial.norm(fit.model.group.dim, fit.is_complex)
        return fit.distribution.radial

    @cached_property
    def parameters(self) -> dict[str, float]:
        """The estimated parameters of the family."""
        return {name: getattr(self.fit.model.family, name) for name in self.fit.free_parameters}

    @cached_property
    def element(self) -> Element:
        """The fitted element, with 1-D parts exactly for the diagonal factors."""
        pairs = zip(self.fit.model.group.factors, self.fit.element)
        return tuple(linalg.diagonal(g) if f.diagonal else linalg.dense(g) for f, g in pairs)

    @cached_property
    def roots(self) -> Element:
        """The A_j."""
        return tuple(map(linalg.inverse, self.element))

    @cached_property
    def unit_roots(self) -> Element:
        """The A_j with rows of length 1: square roots of the factors' correlations."""
        return tuple(
            np.ones(len(root)) if root.ndim == 1 else root / np.linalg.norm(root, axis=1)[:, None]
            for root in self.roots
        )

    @cached_property
    def runs(self) -> list[slice]:
        """Where each block lies in a step."""
        lengths = [1 + len(self.parameters), self.radial.dim * (self.fit.location_rule != "fixed")]
        lengths += [self.radial.reals * part.size for part in self.element]
        ends = list(accumulate(lengths))
        return list(map(slice, [0, *ends], ends))

    @property
    def size(self) -> int:
        """The length of a step."""
        return int(self.runs[-1].stop)

    @property
    def dtype(self) -> type:
        """The field of the data."""
        return complex if self.fit.is_complex else float

    def step(self, block: int, values: Array) -> Array:
        """The step that has these values in one block, and zeros elsewhere."""
        step = np.zeros(self.size)
        is_matrix = block >= FIRST_SHAPE
        step[self.runs[block]] = linalg.as_real(
            values.astype(self.dtype if is_matrix else float).ravel()
        )
        return step

    def shift(self, step: Array) -> Array:
        """The z of a step, in the shape that the group acts on."""
        values, shape = step[self.runs[LOCATION]], self.fit.model.group.shape
        return (
            values.view(self.dtype).reshape(shape) if len(values) else np.zeros(shape, self.dtype)
        )

    def shape(self, step: Array, factor: int) -> Array:
        """The X_j of a step."""
        values = step[self.runs[FIRST_SHAPE + factor]]
        return values.view(self.dtype).reshape(self.element[factor].shape)

    def multiplier(self, step: Array) -> Element:
        """What multiplies the group element: exp(-(X + s) / 2), to second order in X."""
        halves = (self.shape(step, j) / 2 for j in range(len(self.element)))
        first, *others = (linalg.shift(linalg.product(x, x) / 2 - x, 1) for x in halves)
        return (first * np.exp(-step[0] / 2), *others)

    def radial_at(self, step: Array) -> Radial:
        """The law with the family's parameters moved."""
        if not self.parameters:
            return self.radial
        # Where the data hardly bounds a parameter, r is large: exp(r) would overshoot by far.
        ratios = np.exp(np.arcsinh(step[self.runs[RADIAL]][1:]))
        moved = {name: v * float(r) for (name, v), r in zip(self.parameters.items(), ratios)}
        return self.radial.with_parameters(moved)

    def moved(self, step: Array) -> PointEstimate:
        """The parameters that a step leads to."""
        fit = self.fit
        family = self.radial_at(step).family if self.parameters else fit.model.family
        return replace(
            fit,
            model=GroupModel(family, fit.model.group),
            location=fit.location + act(self.roots, self.shift(step)).reshape(fit.location.shape),
            element=tuple(map(linalg.product, self.multiplier(step), self.element)),
        )


def act(g: Element, values: Array) -> Array:
    """Apply one matrix per trailing axis."""
    for axis, part in enumerate(g, start=values.ndim - len(g)):
        values = linalg.apply(part, values, axis)
    return values

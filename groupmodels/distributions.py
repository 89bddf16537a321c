"""Frozen distributions: densities, distances and draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from groupmodels.data.labels import Labels
from groupmodels.data.passes import Rows, block_length
from groupmodels.data.reading import align
from groupmodels.families import Radial
from groupmodels.model import GroupModel
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import Array, Element

type Seed = int | np.random.Generator | None


@dataclass(frozen=True, eq=False, repr=False)
class Distribution:
    """One law of a model, or a batch of them. Make one with `distribution`.

    Observations may have any leading batch axes, which broadcast against those of the parameters.
    A missing value gives NaN.

    Attributes
    ----------
    element
        The g, one lower triangular matrix per factor, for which g* g is the precision.
    location
        The centre, in the shape of an observation.
    """

    model: GroupModel
    element: Element
    location: Array
    labels: Labels
    is_complex: bool = False

    def __repr__(self) -> str:
        return f"Distribution({self.model}, shape={self.shape})"

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one observation."""
        return self.labels.shape

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        """The leading axes of the parameters."""
        leading = self.location.shape[: self.location.ndim - len(self.shape)]
        return np.broadcast_shapes(leading, *(part.shape[:-2] for part in self.element))

    @property
    def radial(self) -> Radial:
        """The family in this dimension and field."""
        return Radial(self.model.family, self.model.group.dim, self.is_complex)

    @cached_property
    def roots(self) -> Element:
        """The inverse of each matrix of `element`: a square root of each factor."""
        return tuple(map(linalg.inverse, self.element))

    @property
    def factors(self) -> Element:
        """The Kronecker factors of the scatter."""
        return tuple(factor.copy() for factor in self._factors)

    @cached_property
    def _factors(self) -> Element:
        for root in self.roots:
            linalg.require_dense(root.shape[-1], "A factor", "Use the variances instead.")
        return tuple(map(_square, self.roots))

    @property
    def scatter(self) -> Array:
        """The scatter of the raveled observation."""
        if any(factor.ndim > 2 for factor in self._factors):
            raise ValueError("A batch of distributions has no single scatter; use its factors.")
        return linalg.kron(self.factors)

    def logpdf(self, y: Any, *, mixing: ArrayLike | None = None) -> Any:
        """The log-density of each observation; with ``mixing``, the joint one of (y, W)."""
        t = self._squared_distance(y)
        if mixing is None:
            return self.radial.log_density(t, self._log_det)[()]
        w = np.asarray(mixing, dtype=float)
        if not ((w > 0) & (w < np.inf)).all():
            raise ValueError("mixing must be finite and positive.")
        gaussian = Radial.norm(self.radial.size, self.is_complex).log_density(t / w, self._log_det)
        return gaussian + self.radial.log_mixing_terms(w)

    def pdf(self, y: Any, *, mixing: ArrayLike | None = None) -> Any:
        """The density of each observation."""
        return np.exp(self.logpdf(y, mixing=mixing))

    def mahalanobis(self, y: Any) -> Any:
        """The distance |g (y - location)| of each observation, not squared."""
        return np.sqrt(self._squared_distance(y))

    def whiten(self, y: Any) -> Array:
        """The residuals g (y - location), whose scatter is the identity."""
        return self._transform(self.element, np.asarray(self._read(y)) - self.location)

    def rvs(
        self,
        size: int | Sequence[int] | None = None,
        rng: Seed = None,
        *,
        return_mixing: bool = False,
    ) -> Any:
        """Draw observations of shape ``(*size, *shape)``; ``size`` includes any batch axes.

        With ``return_mixing``, return the mixing variables W of a scale mixture as well.
        """
        rng, radial = np.random.default_rng(rng), self.radial
        leading = self.batch_shape if size is None else np.broadcast_shapes(size)
        if np.broadcast_shapes(leading, self.batch_shape) != leading:
            raise ValueError(f"size must end in the batch shape {self.batch_shape}, got {size}.")
        count, family = prod(leading), radial.family
        mixing = family.draw_mixing(count, rng)
        if return_mixing and mixing is None:
            raise ValueError(f"{family.name} is not a scale mixture, so it has no mixing variable.")
        scales = mixing
        if mixing is None and not family.quadratic:
            scales = family.draw_distance(count, radial.dim, rng)
        draws = np.empty((count, radial.size), complex if self.is_complex else float)
        step, shape = block_length(self.shape), self.model.group.shape
        for run in (slice(start, start + step) for start in range(0, count, step)):
            out = stacks.view(draws[run], shape)
            stack = rng.standard_normal((*out.shape[:-1], radial.reals * out.shape[-1]))
            stack = stack.view(draws.dtype)
            if scales is not None or self.is_complex:
                variances = np.ones(out.shape[1]) if scales is None else scales[run]
                if scales is not None and mixing is None:
                    variances = variances / stacks.lengths(stack)
                stack = stacks.scale(stack, np.sqrt(variances / radial.reals), in_place=True)
            out[...] = stack if self.batch_shape else stacks.act(self.roots, stack, consume=True)
        draws = draws.reshape((*leading, *self.shape))
        if self.batch_shape:
            draws = self._transform(self.roots, draws)
        if self.location.any():
            draws += self.location
        if return_mixing and mixing is not None:
            return draws[()], mixing.reshape(leading)[()]
        return draws[()]

    @cached_property
    def _log_det(self) -> Any:
        size = self.radial.size
        return sum(size / part.shape[-1] * linalg.log_abs_det(part) for part in self.element)

    def _read(self, y: Any) -> Any:
        values = align(y, self.labels.coords, "y", self.labels.dims)
        if values.shape[values.ndim - len(self.shape) :] != self.shape:
            if self.shape != (1,):
                raise ValueError(
                    f"Expected observations of shape {self.shape} on the last axes, got an array "
                    f"of shape {values.shape}."
                )
            values = values[..., None]
        if values.dtype.kind == "c" and not self.is_complex:
            raise ValueError("The observations are complex; give the distribution complex factors.")
        return values

    def _transform(self, matrices: Element, values: Array) -> Array:
        shape, leading = self.model.group.shape, values.shape[: values.ndim - len(self.shape)]
        moved = values.reshape(*leading, *shape)
        for axis, matrix in enumerate(matrices, start=-len(shape)):
            if matrix.ndim <= 2:
                moved = linalg.apply(matrix, moved, axis) if moved.size else moved
            else:
                spread = matrix.reshape(
                    *matrix.shape[:-2], *(1,) * (len(shape) - 1), *matrix.shape[-2:]
                )
                moved = np.moveaxis(np.matvec(spread, np.moveaxis(moved, axis, -1)), -1, axis)
        return moved.reshape(moved.shape[: -len(shape)] + self.shape)

    def _squared_distance(self, y: Any) -> Array:
        values = self._read(y)
        if self.batch_shape or not values.size:
            with np.errstate(over="ignore"):
                return np.asarray(
                    linalg.abs2(self.whiten(values)).sum(tuple(range(-len(self.shape), 0)))
                )
        leading = values.shape[: values.ndim - len(self.shape)]
        rows = Rows.of(values if len(leading) == 1 else values.reshape(-1, *self.shape))
        measure = partial(
            _squared_distances, self.element, self.location.ravel(), self.model.group.shape
        )
        return np.concatenate(rows.total(measure)).reshape(leading)


def _square(root: Array) -> Array:
    if root.ndim == 1:
        return np.diag(linalg.abs2(root))
    square = root @ root.conj().mT
    result: Array = (square + square.conj().mT) / 2
    return result


def _squared_distances(
    g: Element, location: Array, shape: tuple[int, ...], rows: Rows
) -> list[Array]:
    with np.errstate(over="ignore", invalid="ignore"):
        stack = stacks.centre(rows.values, location, shape)
        t = stacks.lengths(stacks.act(g, stack, consume=True))
    if np.isnan(t).any():
        # Whitening turns an infinite value into NaN, but its distance is infinite.
        t[np.isnan(t) & ~np.isnan(rows.values).any(axis=1)] = np.inf
    return [t]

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
from groupmodels.data.reading import align, is_instance, read_any
from groupmodels.families import Radial
from groupmodels.model import GroupModel, ModelLike, resolve_model
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import Array, Element

ASYMMETRY = 1e-6
"""Relative to the diagonal, a larger asymmetry is more than single-precision rounding."""

type Seed = int | np.random.Generator | None


@dataclass(frozen=True, eq=False, repr=False)
class Distribution:
    """One law of a model, or a batch of them. Make one with `distribution`.

    Observations may have any leading batch axes, which broadcast against those of the parameters.
    A missing value gives NaN.

    Attributes
    ----------
    element
        The g, one matrix per factor, for which g* g is the precision.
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

    @cached_property
    def factors(self) -> Element:
        """The Kronecker factors of the scatter."""
        for root in self.roots:
            linalg.require_dense(root.shape[-1], "A factor", "Use the variances instead.")
        return tuple(map(_square, self.roots))

    @property
    def scatter(self) -> Array:
        """The scatter of the raveled observation."""
        if any(factor.ndim > 2 for factor in self.factors):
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
        draws = rng.standard_normal((count, radial.dim))
        scales = mixing
        if mixing is None and not family.quadratic:
            scales = family.draw_distance(count, radial.dim, rng) / (draws * draws).sum(axis=1)
        if scales is not None:
            draws *= np.sqrt(scales)[:, None]
        draws = draws.view(complex) * np.sqrt(0.5) if self.is_complex else draws
        if self.batch_shape:
            draws = (
                self._transform(self.roots, draws.reshape(*leading, *self.shape)) + self.location
            )
        else:
            step = block_length(self.shape)
            for start in range(0, count, step):
                block = draws[start : start + step]
                np.add(
                    self._transform(self.roots, block, block.shape[:1]),
                    self.location.ravel(),
                    out=block,
                )
        draws = draws.reshape((*leading, *self.shape))[()]
        return (
            (draws, mixing.reshape(leading)[()]) if return_mixing and mixing is not None else draws
        )

    @cached_property
    def _log_det(self) -> Any:
        return sum(
            self.radial.size
            / part.shape[-1]
            * (np.linalg.slogdet(part)[1] if part.ndim > 1 else linalg.log_abs_det(part))
            for part in self.element
        )

    def _read(self, y: Any) -> Any:
        is_labelled = is_instance(y, "pandas", "DataFrame", "Series") or is_instance(
            y, "xarray", "DataArray"
        )
        values = align(y, self.labels.coords, "y") if is_labelled else read_any(y).values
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

    def _transform(
        self, matrices: Element, values: Array, leading: tuple[int, ...] | None = None
    ) -> Array:
        shape = self.model.group.shape
        leading = leading or values.shape[: values.ndim - len(self.shape)]
        trailing = values.shape[len(leading) :]
        moved = values.reshape(*leading, *shape)
        for axis, matrix in enumerate(matrices, start=-len(shape)):
            if matrix.ndim <= 2:
                moved = linalg.apply(matrix, moved, axis) if moved.size else moved
            else:
                spread = matrix.reshape(
                    *matrix.shape[:-2], *(1,) * (len(shape) - 1), *matrix.shape[-2:]
                )
                moved = np.moveaxis(np.matvec(spread, np.moveaxis(moved, axis, -1)), -1, axis)
        return moved.reshape(moved.shape[: -len(shape)] + trailing)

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
        t = stacks.lengths(stacks.act(g, stacks.centre(rows.values, location, shape)))
    if np.isnan(t).any():
        # Whitening turns an infinite value into NaN, but its distance is infinite.
        t[np.isnan(t) & ~np.isnan(rows.values).any(axis=1)] = np.inf
    return [t]


def _whitener(factor: Array, position: int) -> Array:
    """The inverse Cholesky factor of a scatter, of its diagonal, or of a batch of scatters."""
    name = f"Factor {position}"
    if not factor.size or (factor.ndim > 1 and factor.shape[-1] != factor.shape[-2]):
        raise ValueError(f"{name} must be a square matrix, got shape {factor.shape}.")
    if factor.ndim > 2:
        return np.array([_whitener(member, position) for member in factor])
    if not np.isfinite(factor).all():
        raise ValueError(f"{name} must be finite.")
    scales = np.sqrt(np.abs(linalg.diagonal(factor)))
    if (
        np.abs(factor - linalg.adjoint(factor))
        > ASYMMETRY * linalg.congruence(scales, np.ones(factor.shape))
    ).any():
        raise ValueError(
            f"{name} must be symmetric (Hermitian): a scatter, not its Cholesky factor."
        )
    try:
        return linalg.inverse_cholesky(linalg.hermitian_part(factor))
    except np.linalg.LinAlgError:
        raise ValueError(f"{name} must be positive definite.") from None


def distribution(model: ModelLike, *factors: ArrayLike, location: ArrayLike = 0) -> Distribution:
    """The law of a model with a given scatter and location.

    Parameters
    ----------
    model
        A name such as ``"laplace"``, a `Family` or a `GroupModel`.
    *factors
        The scatter, or its Kronecker factors: one per axis of an observation. Each is a positive
        definite matrix (with any leading batch axes), or a 1-D array for a diagonal one. A lone
        number gives a law of scalars. Complex parameters give a complex law.
    location
        The centre. It broadcasts against an observation, and may have leading batch axes.

    Examples
    --------
    >>> law = distribution("matrix_laplace", np.eye(2), [[2, 1, 0], [1, 2, 1], [0, 1, 2]])
    >>> draws = law.rvs(5, rng=0)
    >>> draws.shape, law.logpdf(draws).shape
    ((5, 2, 3), (5,))
    """
    if not factors:
        raise TypeError(
            "Give the scatter, or one factor per axis: distribution('laplace', scatter)."
        )
    *given, centre = (np.asarray(read_any(value).values) for value in (*factors, location))
    is_complex = any(value.dtype.kind == "c" for value in (*given, centre))
    scatters = [np.atleast_1d(value).astype(complex if is_complex else float) for value in given]
    element = tuple(_whitener(scatter, position) for position, scatter in enumerate(scatters))
    shape = tuple(scatter.shape[-1] for scatter in scatters)
    resolved = resolve_model(model, shape)
    if isinstance(model, GroupModel):
        _require_members(resolved, scatters)
    shape = shape if len(given) > 1 or given[0].ndim else ()
    if not np.isfinite(centre).all():
        raise ValueError("location must be finite.")
    try:
        full = np.broadcast_shapes(centre.shape, shape)
    except ValueError:
        full = ()
    if full[len(full) - len(shape) :] != shape:
        raise ValueError(
            f"location has shape {centre.shape}, but an observation has shape {shape}."
        )
    centre = np.broadcast_to(centre, full).astype(complex if is_complex else float)
    return Distribution(resolved, element, centre, Labels.blank(shape), is_complex)


def _require_members(model: GroupModel, scatters: list[Array]) -> None:
    if len(scatters) != len(model.group.factors):
        raise ValueError(
            f"{model.group} needs {len(model.group.factors)} factors, got {len(scatters)}."
        )
    for position, (factor, scatter) in enumerate(zip(model.group.factors, scatters)):
        members = scatter.reshape(-1, *scatter.shape[-2:])
        if not all(map(factor.admits, members)):
            raise ValueError(f"Factor {position} is not a scatter that {factor} allows.")

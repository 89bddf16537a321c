"""gm.distribution: from a scatter and a location to a frozen law."""

import numpy as np
from numpy.typing import ArrayLike

from groupmodels.data.labels import Labels
from groupmodels.data.reading import read_any
from groupmodels.distributions import Distribution
from groupmodels.model import GroupModel, ModelLike, resolve_model
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array

ASYMMETRY = 1e-6
"""Relative to the diagonal, a larger asymmetry is more than single-precision rounding."""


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

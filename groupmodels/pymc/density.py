"""The pieces of a log-density as PyTensor graphs: the namespace, the action and the distance."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Variable

from groupmodels.families import Family, Namespace
from groupmodels.families.symbolic import substituted
from groupmodels.pymc.bessel import log_bessel_k
from groupmodels.pymc.matrices import Product, Tensor

NEARLY_ZERO = np.float64(1e-150)
"""Small enough to leave a bounded density as it is, while its second derivative stays finite."""


def as_double(value: Any) -> Tensor:
    """A float64 tensor. Left alone, PyTensor computes with some numbers in single precision."""
    if isinstance(value, Variable):
        return pt.cast(value, "float64")
    return pt.as_tensor(np.asarray(value, dtype=float))


def _in_double(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda *arguments: function(*map(as_double, arguments))


PYTENSOR = Namespace(
    log=_in_double(pt.log),
    log1p=_in_double(pt.log1p),
    exp=_in_double(pt.exp),
    sqrt=_in_double(pt.sqrt),
    gammaln=_in_double(pt.gammaln),
    logaddexp=_in_double(pt.logaddexp),
    where=pt.where,
    log_bessel_k=log_bessel_k,
)
"""The ``xp`` with which ``family.log_radial(t, dim, xp)`` builds a graph."""


def log_radial(family: Family, t: Tensor, dim: int, parameters: Sequence[Tensor] = ()) -> Tensor:
    """The graph of ``family.log_radial``, with a finite gradient wherever the density is finite.

    At a cusp, such as the Laplace law of scalars has, the chain rule would give infinity times 0
    for a sample at the location. ``parameters`` are the values of the family's free parameters, in
    their order.
    """
    members = family.corners(dim)
    if not (family.quadratic or all(member.is_infinite_at_location(dim) for member in members)):
        t = t + pt.eq(t, 0) * NEARLY_ZERO
    values = dict(zip(family.free_parameters(), parameters))
    return substituted(family, dim, values).log_radial(t, dim, PYTENSOR)


def act(element: Sequence[Tensor], values: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Apply one matrix along each of the last axes of ``values``, which have this shape.

    A matrix may have batch axes; a 1-D tensor stands for a diagonal matrix.
    """
    for axis, matrix in enumerate(element, start=-len(shape)):
        if matrix.ndim == 1:
            values = values * pt.shape_padright(matrix, -axis - 1)
        else:
            spread = pt.expand_dims(matrix, tuple(range(-len(shape) - 1, -2)))
            moved = (spread @ pt.moveaxis(values, axis, -1)[..., None])[..., 0]
            values = pt.moveaxis(moved, -1, axis)
    return values


def squared_distance(
    element: Sequence[Tensor], residuals: Tensor, shape: tuple[int, ...]
) -> Tensor:
    """The squared length t of each observation after a group element has acted on it.

    Parameters
    ----------
    element
        One matrix per Kronecker factor, as for `act`.
    residuals
        Centred observations, of shape ``(..., *shape)``.
    shape
        The dimensions of the factors.
    """
    if any(matrix.ndim > 2 for matrix in element):
        return pt.sqr(act(element, residuals, shape)).sum(tuple(range(-len(shape), 0)))
    # With the samples between the first factor's axis and the others, the first and the last
    # factor each act on all the data by one plain matrix product.
    rows = residuals.reshape((-1, *shape))
    lengths = (shape[0], rows.shape[0], *shape[1:])
    stack = rows.swapaxes(0, 1)
    for position, matrix in enumerate(element):
        stack = _apply(matrix, stack, lengths, position + bool(position))
    rest = prod(shape[1:])
    t = pt.sqr(stack.reshape((shape[0], -1))).sum(axis=0)
    if rest > 1:
        # As a product, this sum is quicker both to compile and to run.
        t = Product()(t.reshape((-1, rest)), np.ones((rest, 1)))
    return t.reshape(tuple(residuals.shape)[: residuals.ndim - len(shape)])


def _apply(matrix: Tensor, stack: Tensor, lengths: tuple[Any, ...], axis: int) -> Tensor:
    """Multiply the fibres along one axis of an array that has, once reshaped, these lengths."""
    size, after = lengths[axis], prod(lengths[axis + 1 :])
    if axis == 0 or axis == len(lengths) - 1:
        flat = stack.reshape((-1, size) if axis else (size, -1))
        if matrix.ndim == 1:
            return flat * (matrix if axis else matrix[:, None])
        return Product(1)(flat, matrix) if axis else Product()(matrix, flat)
    fibres = stack.reshape((-1, size, after))
    if matrix.ndim == 1:
        return fibres * matrix[:, None]
    return pt.tensordot(matrix, fibres, (1, 1)).swapaxes(0, 1)

"""Whether the scatters of one group are among those of another."""

from functools import reduce

import numpy as np

from groupmodels.groups import General, Group
from groupmodels.groups.checks import STRUCTURE_TOLERANCE
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array, Element


def is_nested(smaller: Group, larger: Group, is_complex: bool) -> bool:
    """Whether ``larger`` allows every scatter of ``smaller``.

    The scatters of a connected group form an analytic manifold, so one generic point decides.
    """
    if isinstance(larger, General):
        return True
    rng = np.random.default_rng(0)
    factors = tuple(_generic_scatter(factor, rng, is_complex) for factor in smaller.factors)
    if smaller.shape != larger.shape:
        scatter = _product(factors)
        factors = _separated(scatter, larger.shape)
        rebuilt = _product(factors)
        if (
            np.abs(rebuilt / rebuilt.flat[0] - scatter / scatter.flat[0]).max()
            > STRUCTURE_TOLERANCE
        ):
            return False
    return all(group.admits(factor) for group, factor in zip(larger.factors, factors))


def _generic_scatter(group: Group, rng: np.random.Generator, is_complex: bool) -> Array:
    if group.diagonal:
        vector = group.generic_vector(rng).real
        return np.asarray(np.exp(vector / np.abs(vector).max()))
    root = linalg.inverse(group.random_element(rng, is_complex))
    return linalg.product(root, linalg.adjoint(root))


def _product(factors: Element) -> Array:
    """The Kronecker product, as a diagonal if all the factors are."""
    if all(factor.ndim == 1 for factor in factors):
        return reduce(np.kron, factors)
    return linalg.kron(factors)


def _separated(scatter: Array, shape: tuple[int, ...]) -> Element:
    """The blocks through the first entry: if the scatter is separable, its factors up to scale."""
    array, axes = scatter.reshape(shape * scatter.ndim), range(len(shape))
    return tuple(
        array[tuple(slice(None) if k == j else 0 for k in axes) * scatter.ndim] for j in axes
    )

"""The Group extension point."""

from abc import ABC, abstractmethod
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import expm, null_space

from groupmodels.groups.checks import STRUCTURE_TOLERANCE
from groupmodels.groups.whitening import whiten_by_newton
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array, Element


class Group(ABC):
    """A group of invertible matrices g, which models the precision matrices g* g.

    A subclass sets ``dim`` and defines `lie_algebra`; all the rest is derived, and may be
    overridden for speed. An element is a ``dim`` x ``dim`` matrix (or the diagonal of one); an
    element of a Kronecker product is a tuple of them.

    Examples
    --------
    >>> class Mirror(Group):
    ...     dim = 2
    ...     def lie_algebra(self):
    ...         return np.array([[[0.0, 1.0], [1.0, 0.0]]])
    >>> Mirror().n_params(), Mirror().self_adjoint
    (2, True)
    """

    dim: int
    """The number of coordinates that the group acts on."""

    diagonal: bool = False
    """If True, `basis`, `project` and `whitener` work on diagonals instead of matrices."""

    @abstractmethod
    def lie_algebra(self) -> Array:
        """Matrices, stacked on axis 0, that span the Lie algebra together with the identity."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.dim})"

    # Structure

    @property
    def factors(self) -> tuple["Group", ...]:
        """The Kronecker factors; a group that is no product is its own only factor."""
        return (self,)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The dimension of each factor."""
        return tuple(factor.dim for factor in self.factors)

    @cached_property
    def self_adjoint(self) -> bool:
        """Whether a Lie algebra closed under adjoints defines the group; convexity rests on it."""
        return self.spans(linalg.adjoint(self.generic_vector(0)))

    @cached_property
    def linear(self) -> bool:
        """Whether the Lie algebra is closed under products, which gives fits a closed form."""
        return self.spans(linalg.product(self.generic_vector(0), self.generic_vector(1)))

    def require_closed(self) -> None:
        """Refuse a span that is no Lie algebra, and so gives no group."""
        if self.linear:
            return
        # Closure is a bilinear condition, so one generic pair decides it.
        x, y = self.generic_vector(0), self.generic_vector(1)
        if not self.spans(linalg.product(x, y) - linalg.product(y, x) + x):
            raise ValueError(
                f"The Lie algebra of {self} is not closed under brackets: add the missing XY - YX."
            )

    @cached_property
    def is_complex(self) -> bool:
        """Whether the definition has complex entries, so that the data must too."""
        return np.iscomplexobj(self.generic_vector(0))

    def n_params(self, is_complex: bool = False) -> int:
        """The number of real parameters of the scatter, its scale included."""
        return 1 + len(self.hermitian_basis(is_complex))

    # The Lie algebra

    @cached_property
    def basis(self) -> Array:
        """An orthonormal basis of the traceless part of the Lie algebra."""
        given = np.asarray(self.lie_algebra()).reshape(-1, self.dim, self.dim)
        return traceless_span(given.diagonal(axis1=1, axis2=2) if self.diagonal else given)

    def hermitian_basis(self, is_complex: bool = False) -> Array:
        """The Hermitian part of `basis`, orthonormal over the reals: the scatter's coordinates."""
        basis = self.basis.astype(complex) if is_complex else self.basis
        if is_complex:
            basis = np.concatenate([basis, 1j * basis])
        parts = (basis + (basis if self.diagonal else basis.mT).conj()) / 2
        real_basis = np.ascontiguousarray(linalg.orthonormal_rows(linalg.as_real(parts)))
        return np.asarray(real_basis.view(parts.dtype))

    def project(self, matrix: Array) -> Array:
        """The orthogonal projection onto the Lie algebra."""
        flat = self.basis.reshape(-1, matrix.size)
        traceless = ((flat.conj() @ matrix.ravel()) @ flat).reshape(matrix.shape)
        return linalg.shift(traceless, linalg.diagonal(matrix).mean())

    def spans(self, matrix: Array) -> bool:
        """Whether the Lie algebra holds the matrix."""
        inside = self.project(linalg.diagonal(matrix) if self.diagonal else linalg.dense(matrix))
        outside = matrix - (linalg.dense(inside) if matrix.ndim == 2 else linalg.diagonal(inside))
        return linalg.squared_norm(outside) <= STRUCTURE_TOLERANCE**2 * linalg.squared_norm(matrix)

    def generic_vector(self, seed: int | np.random.Generator) -> Array:
        """A random vector of the Lie algebra."""
        shape = (self.dim,) if self.diagonal else (self.dim, self.dim)
        return self.project(np.random.default_rng(seed).standard_normal(shape))

    def project_units(self, log_scales: Array) -> Array:
        """Project onto the diagonal matrices of the Lie algebra: the allowed changes of units."""
        if self.diagonal:
            return self.project(log_scales)
        projected: Array = log_scales.mean() + (self._unit_basis @ log_scales) @ self._unit_basis
        return projected

    @cached_property
    def _unit_basis(self) -> Array:
        diagonals = self.basis.diagonal(axis1=1, axis2=2)
        outside = np.eye(self.dim) - (linalg.adjoint(diagonals) @ diagonals).real
        padded = np.vstack([outside, np.ones(self.dim)])
        result: Array = null_space(padded, rcond=STRUCTURE_TOLERANCE).T
        return result

    def whitener(self, scatter: Array) -> Array:
        """The element g that maximises 2 log |det g| - tr(g S g*): the Gaussian fit to S.

        Raises ``numpy.linalg.LinAlgError`` if it finds no maximum.
        """
        if not self.linear:
            return whiten_by_newton(self.hermitian_basis(np.iscomplexobj(scatter)), scatter)
        values = linalg.eigenvalues(projected := self.project(scatter))
        if not values[0] > self.dim * linalg.EPS * values[-1]:
            raise np.linalg.LinAlgError("the scatter is not positive definite")
        return self.project(linalg.spectral(lambda value: value**-0.5, projected))

    def admits(self, scatter: Array) -> bool:
        """Whether a positive definite matrix is a scatter of the model."""
        if self.linear:
            return self.spans(scatter)
        units = np.exp(-self.project_units(np.log(linalg.diagonal(scatter).real)) / 2)
        logarithm = linalg.spectral(np.log, linalg.congruence(units, scatter))
        return self.spans(linalg.shift(logarithm, 1.0))

    # Elements

    def identity(self) -> Element:
        """The identity, as one matrix (or diagonal) per factor."""
        return tuple(np.ones(f.dim) if f.diagonal else np.eye(f.dim) for f in self.factors)

    def split(self, g: Any) -> Element:
        """An element as a tuple with one array per factor."""
        alone = len(self.shape) == 1 and not (isinstance(g, tuple) and len(g) == 1)
        parts = tuple(np.asarray(part) for part in ((g,) if alone else g))
        found = [part.shape for part in parts]
        if len(found) != len(self.shape) or any(
            shape not in ((p,), (p, p)) for shape, p in zip(found, self.shape)
        ):
            expected = " and ".join(f"{p} x {p}" for p in self.shape)
            raise ValueError(f"An element of {self} has shape {expected}; got {found}.")
        return parts

    def join(self, parts: Element) -> Any:
        """The inverse of `split`."""
        return parts[0] if len(parts) == 1 else parts

    def action(self, g: Any, data: ArrayLike) -> Array:
        """Apply g to each observation; the trailing axes of ``data`` hold one."""
        array = np.asarray(data)
        if self.dim not in (prod(array.shape[k:]) for k in range(array.ndim + 1)):
            raise ValueError(f"{self} cannot act on the trailing axes of shape {array.shape}.")
        moved = array.reshape(-1, *self.shape)
        for axis, part in enumerate(self.split(g), start=1):
            moved = linalg.apply(part, moved, axis)
        return moved.reshape(array.shape)

    def representation(self, g: Any) -> Array:
        """The matrix by which g acts on a raveled observation."""
        return linalg.kron(self.split(g))

    def log_det(self, g: Any) -> float:
        """Log |det representation(g)|."""
        return float(sum(self.dim / len(part) * linalg.log_abs_det(part) for part in self.split(g)))

    def multiply(self, g: Any, h: Any) -> Any:
        """The product g h."""
        return self.join(tuple(map(linalg.product, self.split(g), self.split(h))))

    def random_element(
        self, rng: int | np.random.Generator | None = None, is_complex: bool = False
    ) -> Any:
        """A well-conditioned random element, as dense matrices."""
        rng = np.random.default_rng(rng)
        vector = linalg.dense(self.generic_vector(rng))
        if is_complex:
            vector = vector + 1j * linalg.dense(self.generic_vector(rng))
        return expm(vector / np.linalg.norm(vector, 2))


def traceless_span(matrices: Array) -> Array:
    """An orthonormal basis for the traceless parts of stacked matrices, or of stacked diagonals."""
    sizes = np.sqrt([linalg.squared_norm(matrix) for matrix in matrices])
    parts = [
        linalg.shift(matrix / size, -linalg.diagonal(matrix).mean() / size)
        for matrix, size in zip(matrices, sizes)
        if size > 0
    ]
    stacked = np.reshape(parts, (-1, *matrices.shape[1:]))
    # Entries that are zero in the whole algebra must not pick up rounding.
    result: Array = linalg.orthonormal_rows(stacked) * stacked.any(axis=0)
    return result

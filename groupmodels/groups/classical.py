"""All invertible matrices, the diagonal ones, and the scalars."""

import numpy as np
from scipy.linalg import helmert

from groupmodels.groups.base import Group
from groupmodels.groups.checks import dimension
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array


class _Classical(Group):
    """A group that its dimension alone defines, and that holds its Cholesky factors."""

    self_adjoint = True
    linear = True
    is_complex = False

    def __init__(self, dim: int) -> None:
        self.dim = dimension(dim)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Classical) and (type(self), self.dim) == (type(other), other.dim)

    def __hash__(self) -> int:
        return hash((type(self), self.dim))

    def whitener(self, scatter: Array) -> Array:
        return linalg.inverse_cholesky(self.project(scatter))


class General(_Classical):
    """All invertible matrices: any positive definite scatter.

    Examples
    --------
    >>> General(3).n_params(), General(3).n_params(is_complex=True)
    (6, 9)
    """

    def lie_algebra(self) -> Array:
        return np.eye(self.dim**2).reshape(-1, self.dim, self.dim)

    def n_params(self, is_complex: bool = False) -> int:
        return self.dim**2 if is_complex else self.dim * (self.dim + 1) // 2

    def project(self, matrix: Array) -> Array:
        return matrix

    def project_units(self, log_scales: Array) -> Array:
        return log_scales

    @property
    def basis(self) -> Array:
        symmetric, skew = self._halves()
        return np.concatenate([symmetric, skew])

    def hermitian_basis(self, is_complex: bool = False) -> Array:
        symmetric, skew = self._halves()
        return np.concatenate([symmetric, 1j * skew]) if is_complex else symmetric

    def _halves(self) -> tuple[Array, Array]:
        rows, columns = np.tril_indices(self.dim, -1)
        lower = np.zeros((len(rows), self.dim, self.dim))
        lower[np.arange(len(rows)), rows, columns] = np.sqrt(0.5)
        diagonals = helmert(self.dim)[:, None] * np.eye(self.dim)
        return np.concatenate([diagonals, lower + lower.mT]), lower - lower.mT


class Diagonal(_Classical):
    """The diagonal matrices: uncorrelated coordinates, each with its own scale."""

    diagonal = True

    def lie_algebra(self) -> Array:
        return np.eye(self.dim)[:, None] * np.eye(self.dim)

    def n_params(self, is_complex: bool = False) -> int:
        return self.dim

    def project(self, matrix: Array) -> Array:
        return matrix

    @property
    def basis(self) -> Array:
        result: Array = helmert(self.dim)
        return result


class Isotropic(_Classical):
    """The multiples of the identity: uncorrelated coordinates with one scale."""

    diagonal = True

    def lie_algebra(self) -> Array:
        return np.eye(self.dim)[None]

    def n_params(self, is_complex: bool = False) -> int:
        return 1

    def project(self, matrix: Array) -> Array:
        return np.full_like(matrix, matrix.mean())

    @property
    def basis(self) -> Array:
        return np.zeros((0, self.dim))

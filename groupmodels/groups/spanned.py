"""Groups given by a spanning set of their Lie algebra."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from groupmodels.groups.base import Group, traceless_span
from groupmodels.groups.checks import finite_copy, square_matrices
from groupmodels.numerics.linalg import Array


class Torus(Group):
    """Diagonal matrices whose logarithms combine the rows of a weight matrix.

    The log-variances follow a linear model, with an intercept, in the rows of ``weight_matrix``,
    which has one column per coordinate.

    Examples
    --------
    Variances that grow geometrically along four coordinates:

    >>> Torus([[0, 1, 2, 3]]).n_params()
    2
    """

    diagonal = True
    self_adjoint = True

    def __init__(self, weight_matrix: ArrayLike) -> None:
        self.weight_matrix = np.atleast_2d(finite_copy(weight_matrix, "The weights of a Torus"))
        weights = self.weight_matrix
        if weights.ndim != 2 or not weights.shape[1] or np.iscomplexobj(weights):
            raise ValueError("A Torus needs a real weight matrix with one column per coordinate.")
        self.dim = weights.shape[1]

    def lie_algebra(self) -> Array:
        return self.weight_matrix[:, None] * np.eye(self.dim)

    @cached_property
    def basis(self) -> Array:
        return traceless_span(self.weight_matrix)


class LieAlgebra(Group):
    """The connected group of a Lie algebra of matrices that is closed under adjoints.

    Examples
    --------
    The Lorentz boosts of the plane:

    >>> LieAlgebra([[[0, 1], [1, 0]]]).n_params()
    2
    """

    def __init__(self, basis: ArrayLike) -> None:
        self._spanning = square_matrices(basis, "The basis of a LieAlgebra")
        self.dim = self._spanning.shape[1]
        self.require_closed()
        if not self.self_adjoint:
            raise ValueError(
                "The basis of a LieAlgebra is not closed under adjoints: add the missing "
                "(conjugate) transposes, or use Dag for a triangular pattern."
            )

    def lie_algebra(self) -> Array:
        return self._spanning

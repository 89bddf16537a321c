"""Matrices that commute with a set of symmetries."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from groupmodels.groups.base import Group
from groupmodels.groups.checks import STRUCTURE_TOLERANCE, finite_copy, square_matrices
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array

MAX_MATRIX_DIM = 64
"""Symmetries given as general matrices cost an eigenproblem of side dim^2."""


class Invariant(Group):
    """The scatters that some symmetries leave unchanged: P S P' = S for each of them.

    Parameters
    ----------
    symmetries
        Generators of the symmetry group: a list of permutations of ``range(p)``, or a list of
        orthogonal (or unitary) p x p matrices.

    Examples
    --------
    Circulant scatters, which a cyclic shift leaves unchanged:

    >>> Invariant([[1, 2, 3, 0]]).n_params()
    3
    """

    self_adjoint = True
    linear = True

    def __init__(self, symmetries: ArrayLike) -> None:
        given = np.atleast_2d(finite_copy(symmetries, "The symmetries of Invariant"))
        self.dim = given.shape[-1]
        self._orbits: Array | None = None
        if given.ndim == 3 and np.isin(given, (0, 1)).all() and (given.sum(axis=2) == 1).all():
            given = square_matrices(given, "The symmetries of Invariant").real.argmax(axis=2)
        if given.ndim == 2:
            if not given.size or (np.sort(given) != np.arange(self.dim)).any():
                raise ValueError(
                    f"Invariant needs a list of permutations of 0..{self.dim - 1}, or a list of "
                    "orthogonal matrices."
                )
            self._orbits = _orbits_of_entries(given.astype(int))
        else:
            self._commutant = _commutant(square_matrices(given, "The symmetries of Invariant"))

    def lie_algebra(self) -> Array:
        if self._orbits is None:
            return self._commutant
        return np.equal.outer(np.arange(self._orbits.max() + 1), self._orbits).astype(float)

    def n_params(self, is_complex: bool = False) -> int:
        if self._orbits is None:
            return super().n_params(is_complex)
        return len(
            np.unique(self._orbits if is_complex else np.minimum(self._orbits, self._orbits.T))
        )

    def project(self, matrix: Array) -> Array:
        if self._orbits is None:
            return super().project(matrix)
        return _average(self._orbits, matrix)

    def project_units(self, log_scales: Array) -> Array:
        if self._orbits is None:
            return super().project_units(log_scales)
        return _average(self._orbits.diagonal(), log_scales)

    @cached_property
    def is_complex(self) -> bool:
        return self._orbits is None and np.iscomplexobj(self._commutant)


def _average(labels: Array, values: Array) -> Array:
    """Replace each value by the mean of those with its label."""
    if np.iscomplexobj(values):
        return _average(labels, values.real) + 1j * _average(labels, values.imag)
    flat = labels.ravel()
    result: Array = np.bincount(flat, values.ravel())[labels] / np.bincount(flat)[labels]
    return result


def _orbits_of_entries(permutations: Array) -> Array:
    """Label the entries (i, j) of a matrix by their orbit under the permutations."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    dim = permutations.shape[1]
    linalg.require_dense(dim, "The scatter", "Use a Kronecker product of smaller groups.")
    targets = (permutations[:, :, None] * dim + permutations[:, None, :]).ravel()
    sources = np.tile(np.arange(dim * dim), len(permutations))
    graph = coo_array((np.ones(len(targets)), (sources, targets)), shape=(dim * dim,) * 2)
    labels: Array = connected_components(graph, directed=False)[1]
    return labels.reshape(dim, dim)


def _commutant(matrices: Array) -> Array:
    """A basis of the matrices X with P X P* = X for every P."""
    dim = matrices.shape[1]
    if dim > MAX_MATRIX_DIM:
        raise ValueError(
            f"Invariant takes general matrices up to size {MAX_MATRIX_DIM}, got {dim}; "
            "permutations may be larger."
        )
    for index, matrix in enumerate(matrices):
        if np.abs(matrix @ linalg.adjoint(matrix) - np.eye(dim)).max() > STRUCTURE_TOLERANCE:
            raise ValueError(f"Symmetry {index} of Invariant is not an orthogonal matrix.")
    mean = sum(np.kron(matrix, matrix.conj()) for matrix in matrices) / len(matrices)
    values, vectors = np.linalg.eigh(linalg.hermitian_part(np.asarray(mean)))
    result: Array = vectors[:, values > 1 - STRUCTURE_TOLERANCE].T.reshape(-1, dim, dim)
    return result

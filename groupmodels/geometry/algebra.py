"""Coordinates on the Lie algebra of the subgroup with |det| = 1."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from groupmodels.groups import Group
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import Array, Element

DENSE_DIMENSION = 700
DENSE_ENTRIES = 2_500_000
"""Within these, X -> X v is formed and decomposed; beyond them it is only applied."""


@dataclass(frozen=True)
class Algebra:
    """Traceless vectors X = (X_0, X_1, ...) as flat arrays x, with |x|^2 = sum |X_j|^2 / p_j.

    In this metric the Hessian of the likelihood is near the identity for ample, whitened data.
    """

    group: Group
    is_complex: bool

    @cached_property
    def _layout(self) -> list[tuple[slice, tuple[int, ...], float]]:
        shapes = [(f.dim,) if f.diagonal else (f.dim, f.dim) for f in self.group.factors]
        ends = list(accumulate(shape[0] ** len(shape) for shape in shapes))
        return [(slice(a, b), s, s[0] ** 0.5) for a, b, s in zip([0, *ends], ends, shapes)]

    @property
    def length(self) -> int:
        """The length of the flat arrays."""
        return self._layout[-1][0].stop  # type: ignore[no-any-return]

    @cached_property
    def dimension(self) -> int:
        """The dimension of the algebra over its field."""
        # Each vector of a self-adjoint algebra adds one real parameter to a complex scatter.
        return self.group.n_params(is_complex=True) - 1

    @property
    def reach(self) -> float:
        """The bound L on the spread of the eigenvalues of a unit vector."""
        return float(np.sqrt(2 * sum(self.group.shape)))

    def is_small(self, stack: Array) -> bool:
        """Whether the tangent map at these samples can be formed."""
        basis_entries = self.dimension * self.length
        return (
            self.dimension <= DENSE_DIMENSION
            and max(self.dimension * stack.size, basis_entries) <= DENSE_ENTRIES
        )

    def unpack(self, flat: Array) -> Element:
        """The matrices of a flat vector."""
        return tuple(flat[run].reshape(shape) * root for run, shape, root in self._layout)

    def pack(self, vector: Element) -> Array:
        """The inverse of `unpack`."""
        return np.concatenate([x.ravel() / root for x, (*_, root) in zip(vector, self._layout)])

    def gradient(self, marginals: Element, hermitian: bool) -> Array:
        """The flat vector that represents X -> sum_j <X_j, M_j>."""
        parts = []
        for factor, matrix, (*_, root) in zip(self.group.factors, marginals, self._layout):
            part = factor.project(linalg.hermitian_part(matrix) if hermitian else matrix)
            parts.append(part.ravel() * root)
            diagonal = parts[-1] if factor.diagonal else parts[-1][:: factor.dim + 1]
            diagonal -= diagonal.sum() / factor.dim
        return np.concatenate(parts)

    def marginals(self, left: Array, right: Array) -> Element:
        """The marginal of two stacks along every factor."""
        factors = enumerate(self.group.factors)
        return tuple(stacks.marginal(left, right, j, factor.diagonal) for j, factor in factors)

    def random(self, rng: np.random.Generator, hermitian: bool) -> Array:
        """A random unit vector."""
        flat = rng.standard_normal(self.length)
        if self.is_complex:
            flat = flat + 1j * rng.standard_normal(self.length)
        parts = tuple(flat[run].reshape(shape) / root for run, shape, root in self._layout)
        flat = self.gradient(parts, hermitian)
        return np.asarray(flat / np.linalg.norm(flat))

    def bases(self, hermitian: bool) -> Element:
        """For each factor, an orthonormal basis stacked on axis 0."""
        return self._hermitian_bases if hermitian else self._full_bases

    @cached_property
    def _hermitian_bases(self) -> Element:
        return tuple(f.hermitian_basis(self.is_complex) * f.dim**0.5 for f in self.group.factors)

    @cached_property
    def _full_bases(self) -> Element:
        return tuple(f.basis * f.dim**0.5 for f in self.group.factors)

    def exp(self, flat: Array) -> Element:
        """The group element exp(X) of a Hermitian vector."""
        return tuple(linalg.spectral(np.exp, part) for part in self.unpack(flat))


def tangent(bases: Element, stack: Array) -> Array:
    """X v for every X of the bases, as an array (dimension, samples, entries)."""
    samples = stack.swapaxes(0, 1)
    images = []
    for axis, basis in enumerate(bases, start=1):
        if basis.ndim == 2:
            shape = (len(basis), *(-1 if k == axis else 1 for k in range(samples.ndim)))
            image = basis.reshape(shape) * samples if len(basis) else basis[:, :0]
        else:
            image = np.moveaxis(np.tensordot(basis, samples, (2, axis)), 1, axis + 1)
        images.append(image.reshape(len(basis), len(samples), samples[0].size))
    return np.concatenate(images)


def combine(bases: Element, coefficients: Array) -> Element:
    """The vector with these coefficients in the bases."""
    pieces = np.split(coefficients, np.cumsum([len(basis) for basis in bases])[:-1])
    return tuple(np.tensordot(piece, basis, 1) for piece, basis in zip(pieces, bases))

"""A finite group times the scalars."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from groupmodels.groups.base import Group
from groupmodels.groups.checks import STRUCTURE_TOLERANCE, square_matrices
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array

MAX_ORDER = 5040
"""Fits enumerate the group, so its order, up to scalars, is limited: here to that of S_7."""


class Finite(Group):
    """The scalar multiples of the finite group that some matrices generate.

    Attributes
    ----------
    elements
        One matrix with |det| = 1 from each class of scalar multiples, the identity first.

    Examples
    --------
    >>> len(Finite([[[1, -1], [0, -1]]]).elements)
    2
    """

    self_adjoint = False
    linear = False

    def __init__(self, matrices: ArrayLike) -> None:
        generators = square_matrices(matrices, "The matrices of Finite")
        self.dim = generators.shape[1]
        if (singular := np.flatnonzero(np.linalg.matrix_rank(generators) < self.dim)).size:
            raise ValueError(f"Matrix {singular[0]} of Finite is singular.")
        scales = np.exp(np.linalg.slogdet(generators)[1] / self.dim)
        self.elements = _closure(generators / scales[:, None, None])
        self.is_complex = np.iscomplexobj(self.elements)

    def lie_algebra(self) -> Array:
        return np.eye(self.dim)[None]

    def admits(self, scatter: Array) -> bool:
        whitened = self.elements @ linalg.dense(scatter) @ self.elements.conj().mT
        return any(map(self.spans, whitened))

    def random_element(
        self, rng: int | np.random.Generator | None = None, is_complex: bool = False
    ) -> Any:
        rng = np.random.default_rng(rng)
        return rng.choice(self.elements) * super().random_element(rng, is_complex)[0, 0]


def _closure(generators: Array) -> Array:
    """All products of the generators, up to scalars."""
    dim = generators.shape[1]
    probes = np.random.default_rng(0).standard_normal((3, dim * dim))

    def signature(matrix: Array) -> Array:
        values = probes @ matrix.ravel()
        result: Array = values * np.sign(values[0]).conj()
        return result

    elements = [np.eye(dim, dtype=generators.dtype)]
    seen = np.tile(signature(elements[0]), (MAX_ORDER, 1))
    for element in elements:
        for candidate in generators @ element:
            mark = signature(candidate)
            size = np.abs(mark).max()
            if np.abs(seen[: len(elements)] - mark).max(axis=1).min() > STRUCTURE_TOLERANCE * size:
                if len(elements) == MAX_ORDER or size > 1 / STRUCTURE_TOLERANCE:
                    raise ValueError(
                        f"The matrices of Finite generate more than {MAX_ORDER} elements, up to "
                        "scalars. Is the group finite?"
                    )
                seen[len(elements)] = mark
                elements.append(candidate)
    return np.array(elements)

"""Groups made of groups."""

from functools import cached_property
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from groupmodels.groups.base import Group
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array


class _Product(Group):
    """What Kronecker and Block share: the properties of the parts carry over."""

    def __init__(self, *parts: Group) -> None:
        kind = type(self).__name__
        if not parts or not all(isinstance(part, Group) for part in parts):
            raise TypeError(
                f"{kind} takes one or more groups, as in {kind}(General(2), General(3))."
            )
        for part in parts:
            if not part.self_adjoint:
                raise ValueError(
                    f"{part} is not defined by a self-adjoint Lie algebra, so it cannot be part "
                    f"of a {kind}."
                )
        self.parts = parts
        self.self_adjoint = True
        self.is_complex = any(part.is_complex for part in parts)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.parts))})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Product) and (type(self), self.parts) == (
            type(other),
            other.parts,
        )

    def __hash__(self) -> int:
        return hash((type(self), self.parts))


class Kronecker(_Product):
    """One group per axis, acting by the Kronecker product: separable scatters.

    On matrices, (A, B) acts as X -> A X B'.

    Examples
    --------
    >>> from groupmodels.groups import Diagonal, General
    >>> group = Kronecker(General(2), Diagonal(3))
    >>> group.shape, group.n_params()
    ((2, 3), 5)
    """

    def __init__(self, *groups: Group) -> None:
        super().__init__(*groups)
        self.parts = tuple(factor for group in groups for factor in group.factors)
        self.dim = prod(self.shape)

    @property
    def factors(self) -> tuple[Group, ...]:
        return self.parts

    def lie_algebra(self) -> Array:
        identities = [np.ones(p) for p in self.shape]
        return np.array(
            [
                linalg.kron((*identities[:axis], matrix, *identities[axis + 1 :]))
                for axis, factor in enumerate(self.factors)
                for matrix in factor.lie_algebra()
            ]
        )

    def n_params(self, is_complex: bool = False) -> int:
        return 1 + sum(factor.n_params(is_complex) - 1 for factor in self.factors)

    def random_element(
        self, rng: int | np.random.Generator | None = None, is_complex: bool = False
    ) -> Any:
        rng = np.random.default_rng(rng)
        return self.join(tuple(factor.random_element(rng, is_complex) for factor in self.factors))


class Block(_Product):
    """One group per run of coordinates: block-diagonal scatters.

    Examples
    --------
    >>> from groupmodels.groups import General, Isotropic
    >>> Block(General(2), Isotropic(3)).n_params()
    4
    """

    def __init__(self, *groups: Group) -> None:
        super().__init__(*groups)
        ends = list(accumulate(group.dim for group in groups))
        self.slices = tuple(map(slice, [0, *ends], ends))
        self.dim = ends[-1]
        self.diagonal = all(group.diagonal for group in groups)

    @cached_property
    def linear(self) -> bool:
        return all(part.linear for part in self.parts)

    def lie_algebra(self) -> Array:
        return np.array(
            [
                np.pad(matrix, (run.start, self.dim - run.stop))
                for part, run in zip(self.parts, self.slices)
                for matrix in (np.eye(part.dim), *part.lie_algebra())
            ]
        )

    def n_params(self, is_complex: bool = False) -> int:
        return sum(part.n_params(is_complex) for part in self.parts)

    def project(self, matrix: Array) -> Array:
        return self._assemble([part.project(block) for part, block in self._blocks(matrix)])

    def whitener(self, scatter: Array) -> Array:
        return self._assemble([part.whitener(block) for part, block in self._blocks(scatter)])

    def project_units(self, log_scales: Array) -> Array:
        pairs = zip(self.parts, self.slices)
        return np.concatenate([part.project_units(log_scales[run]) for part, run in pairs])

    def _blocks(self, matrix: Array) -> list[tuple[Group, Array]]:
        return [
            (part, linalg.diagonal(matrix)[run] if part.diagonal else matrix[run, run])
            for part, run in zip(self.parts, self.slices)
        ]

    def _assemble(self, blocks: list[Array]) -> Array:
        return np.concatenate(blocks) if self.diagonal else block_diag(*map(linalg.dense, blocks))

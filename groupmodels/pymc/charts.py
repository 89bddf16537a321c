"""Unconstrained coordinates for the scatters of any real self-adjoint group.

In a suitable orthonormal frame Q, each precision of such a group is h' h for exactly one lower
triangular h of the group (the Iwasawa decomposition; for the general group, Cholesky's). The
coordinates are the logarithms on the diagonal of h and its entries below. The group's invariant
measure has a closed form in them, and it is the same about any base point.
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import pytensor.tensor as pt
from scipy.linalg import helmert

from groupmodels.groups import General, Group
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array, Element
from groupmodels.problem import Problem
from groupmodels.pymc.matrices import Tensor

RANK_TOLERANCE = 1e-6
"""The parts of an orthonormal basis have singular values of 0 or above 0.7, up to rounding."""


def require_supported(group: Group, is_complex: bool = False) -> None:
    """Refuse, by name, what has no coordinates here."""
    if is_complex or group.is_complex:
        raise ValueError(
            "Complex data and complex groups are not supported in PyMC, which has no complex "
            "random variables. gm.fit takes them."
        )
    if not group.self_adjoint:
        raise ValueError(
            f"{group} is not supported in PyMC. The coordinates there are built from a Lie algebra "
            "that is closed under transposes, and a group of this kind is not defined by one. "
            "gm.fit takes it."
        )


@dataclass(frozen=True, eq=False)
class FactorChart:
    """The triangular elements of one factor that have determinant 1.

    Attributes
    ----------
    frame
        Q, or the diagonal of the identity.
    diagonals
        An orthonormal basis for the logarithms of the diagonal.
    lowers
        An orthonormal basis for the raveled part below the diagonal; None if every entry is free.
    """

    factor: Group
    frame: Array
    diagonals: Array
    lowers: Array | None

    @classmethod
    def of(cls, factor: Group) -> "FactorChart":
        """The chart of a factor."""
        p = factor.dim
        if isinstance(factor, General):
            return cls(factor, np.ones(p), helmert(p), None)
        basis = factor.hermitian_basis()
        if factor.diagonal:
            return cls(factor, np.ones(p), basis, np.zeros((0, p * p)))
        # The eigenvectors of a generic vector diagonalise a maximal commuting subspace.
        generic = np.tensordot(np.random.default_rng(0).standard_normal(len(basis)), basis, 1)
        frame = np.linalg.eigh(generic)[1]
        turned = frame.T @ basis @ frame
        diagonals, lowers = (
            linalg.orthonormal_rows(part, RANK_TOLERANCE)
            for part in (turned.diagonal(axis1=1, axis2=2), np.tril(turned, -1))
        )
        return cls(factor, frame, diagonals, lowers.reshape(-1, p * p))

    @property
    def size(self) -> int:
        """The number of coordinates."""
        return self.factor.n_params() - 1

    def at(self, x: Tensor, unit: float) -> tuple[Tensor, Tensor]:
        """The matrix h, and the log-density of the invariant measure.

        A step of 1 in x has the information that ``unit ** -2`` Gaussian fibres would give.
        """
        p, rank = self.factor.dim, len(self.diagonals)
        basis = self.diagonals * (unit / np.sqrt(2))
        logarithms = (x[:rank, None] * basis).sum(axis=0) if rank else pt.zeros(p)
        diagonal = pt.exp(logarithms)
        if self.factor.diagonal:
            return diagonal, 0.0
        if rank == self.size:
            return diagonal * np.eye(p), 0.0
        if self.lowers is None:
            pattern = np.tri(p, k=-1)
            positions = np.maximum(pattern.cumsum().astype(int) - 1, 0) + rank
            lower = x[positions].reshape((p, p)) * (unit * pattern)
        else:
            pattern = (self.lowers**2).sum(axis=0).reshape(p, p)
            lower = pt.dot(x[rank:], unit * self.lowers).reshape((p, p))
        # The invariant measure is Lebesgue's for h = exp(lower) diag. A group that is linear
        # allows Bartlett's diag + lower instead, in which a Gaussian posterior is independent.
        if not self.factor.linear:
            return pt.linalg.expm(lower) * diagonal, 0.0
        return diagonal * np.eye(p) + lower, -(logarithms * pattern.sum(axis=0)).sum()


class Chart:
    """Coordinates x about a base point g, in which the likelihood has about unit curvature.

    The point x is the element ``exp(log_scale) * h Q' g``, with one h and Q per factor. Each h has
    determinant 1, so the overall scale is a coordinate of its own: the first.

    Parameters
    ----------
    problem
        Its group, and the amount of data that sets the units.
    stiffness
        The second derivative of minus the log-density along ``log_scale``.
    """

    def __init__(self, problem: Problem, stiffness: float) -> None:
        require_supported(problem.group, problem.radial.is_complex)
        self.factors = tuple(map(FactorChart.of, problem.group.factors))
        self.size = problem.group.n_params()
        self._scale_unit = np.float64(stiffness) ** -0.5
        self._units = [(side / problem.objective.mass) ** 0.5 for side in problem.group.shape]

    def turn(self, g: Element) -> Element:
        """Q' g."""
        return tuple(linalg.product(f.frame.T, part) for f, part in zip(self.factors, g))

    def turn_back(self, g: Element) -> Element:
        """Q g."""
        return tuple(linalg.product(f.frame, part) for f, part in zip(self.factors, g))

    def at(self, x: Tensor) -> tuple[Tensor, list[Tensor], Tensor]:
        """The ``log_scale``, each h, and the log-density of the invariant measure."""
        runs = pairwise(accumulate((factor.size for factor in self.factors), initial=1))
        parts = [f.at(x[a:b], unit) for f, (a, b), unit in zip(self.factors, runs, self._units)]
        return x[0] * self._scale_unit, [h for h, _ in parts], sum(volume for _, volume in parts)

"""The group of a transitive directed acyclic graph."""

import operator
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

import numpy as np

from groupmodels.groups.base import Group
from groupmodels.groups.checks import STRUCTURE_TOLERANCE, dimension
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array


class Dag(Group):
    """Gaussian graphical models in which each variable is a regression on its parents.

    Parameters
    ----------
    dim
        The number of variables.
    edges
        Pairs ``(parent, child)``. Only a transitive graph gives a group.

    Examples
    --------
    Two independent causes of one effect:

    >>> Dag(3, [(0, 2), (1, 2)]).n_params()
    5
    """

    self_adjoint = False
    linear = True
    is_complex = False

    def __init__(self, dim: int, edges: Iterable[tuple[int, int]]) -> None:
        self.dim = dimension(dim)
        try:
            self.edges = tuple(sorted({(operator.index(a), operator.index(b)) for a, b in edges}))
        except TypeError:
            raise TypeError("The edges of a Dag are pairs (parent, child) of positions.") from None
        parents: dict[int, set[int]] = {child: set() for child in range(self.dim)}
        for parent, child in self.edges:
            if parent not in parents or child not in parents:
                raise ValueError(f"The edge {parent, child} leaves the variables 0..{dim - 1}.")
            parents[child].add(parent)
        try:
            TopologicalSorter(parents).prepare()
        except CycleError as error:
            cycle = " -> ".join(map(str, error.args[1]))
            raise ValueError(f"A Dag cannot have a cycle, but this one has {cycle}.") from None
        for parent, child in self.edges:
            if missing := parents[parent] - parents[child]:
                raise ValueError(
                    f"The graph is not transitive, so it gives no group: it has {min(missing)} -> "
                    f"{parent} -> {child}, but not the edge {min(missing), child}."
                )
        self.parents = tuple(sorted(parents[child]) for child in range(self.dim))

    def lie_algebra(self) -> Array:
        return np.eye(self.dim**2)[self._pattern().ravel()].reshape(-1, self.dim, self.dim)

    def n_params(self, is_complex: bool = False) -> int:
        return self.dim + (2 if is_complex else 1) * len(self.edges)

    def project(self, matrix: Array) -> Array:
        return np.where(self._pattern(), matrix, 0)

    def project_units(self, log_scales: Array) -> Array:
        return log_scales

    def whitener(self, scatter: Array) -> Array:
        g = np.zeros_like(scatter)
        for child, parents in enumerate(self.parents):
            family = [*parents, child]
            g[child, family] = linalg.inverse_cholesky(scatter[np.ix_(family, family)])[-1]
        return g

    def admits(self, scatter: Array) -> bool:
        whitened = linalg.congruence(self.whitener(linalg.dense(scatter)), scatter)
        return bool(np.abs(linalg.shift(whitened, -1)).max() < STRUCTURE_TOLERANCE)

    def _pattern(self) -> Array:
        pattern = np.eye(self.dim, dtype=bool)
        for child, parents in enumerate(self.parents):
            pattern[child, parents] = True
        return pattern

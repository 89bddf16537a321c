"""The directions in which a group lets a factor move, and how far they move its entries."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.linalg import block_diag

from groupmodels.groups import Block, Dag, Diagonal, General, Group
from groupmodels.inference.estimates import split
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array

MAX_VALUES = 50_000_000
"""The most values that a basis or a Jacobian may hold: 400 MB, and copies are made."""


@dataclass(frozen=True)
class Spread:
    """The variances of a factor's entries, over sigma_ii sigma_kk, and of its correlations.

    Axis 0 separates real from imaginary parts. A diagonal factor has only its diagonal.
    """

    entries: Array
    correlations: Array


def hermitian_basis(group: Group, is_complex: bool) -> Array:
    """The group's own basis of traceless Hermitian directions, if it can be held."""
    values = group.n_params(True) * group.dim ** (1 if group.diagonal else 2)
    if values > MAX_VALUES:
        raise ValueError(
            f"Standard errors under {group} need a basis of {values:,} values; the limit is "
            f"{MAX_VALUES:,}. Use a Kronecker or Block product of smaller groups."
        )
    return group.hermitian_basis(is_complex)


def directions(group: Group, is_complex: bool) -> Iterator[Array]:
    """An orthonormal basis of the Hermitian steps, the scale included, one matrix at a time."""
    size = group.dim
    if isinstance(group, Block):
        for part, run in zip(group.parts, group.slices):
            for x in directions(part, is_complex):
                yield np.pad(x if group.diagonal else linalg.dense(x), (run.start, size - run.stop))
    elif isinstance(group, General | Diagonal | Dag):
        for i in range(size):
            unit = np.eye(1, size, i)[0]
            yield unit if group.diagonal else np.diag(unit)
        pairs = combinations(range(size * (not group.diagonal)), 2)
        for i, k in group.edges if isinstance(group, Dag) else pairs:
            for phase in (1, 1j)[: 1 + is_complex]:
                x = np.zeros((size, size), complex if is_complex else float)
                x[i, k], x[k, i] = phase * 0.5**0.5, phase.conjugate() * 0.5**0.5
                yield x
    else:
        yield (np.ones(size) if group.diagonal else np.eye(size)) / size**0.5
        yield from hermitian_basis(group, is_complex)


def spread_along(steps: Iterable[Array], root: Array, is_complex: bool) -> Spread:
    """The spread that independent steps X cause in the correlation matrix R R*."""
    dtype = complex if is_complex else float
    correlation = linalg.product(root, linalg.adjoint(root))
    entries, correlations = np.zeros((2, 1 + is_complex, *root.shape))
    for step in steps:
        change = linalg.hermitian_part(linalg.congruence(root, step)).astype(dtype)
        entries += split(change) ** 2
        if root.ndim == 2:
            own = change.diagonal().real / 2
            correlations += split(change - correlation * np.add.outer(own, own)) ** 2
    return Spread(entries, correlations)


def unit_spread(group: Group, root: Array, is_complex: bool) -> Spread:
    """`spread_along` all the `directions`, in closed form where the group has one."""
    if isinstance(group, General):
        rho = (root @ linalg.adjoint(root)).astype(complex if is_complex else float)
        signs = np.array([1, -1])[: 1 + is_complex, None, None]
        correlations = (1 - linalg.abs2(rho)) * (1 - split(rho) ** 2) / 2
        return Spread((1 + signs * (rho * rho).real) / 2, correlations)
    if isinstance(group, Diagonal):
        entries = split(np.ones(group.dim, complex if is_complex else float))
        return Spread(entries, np.zeros_like(entries))
    if isinstance(group, Block):
        spreads = [
            unit_spread(part, np.ones(part.dim) if part.diagonal else root[run, run], is_complex)
            for part, run in zip(group.parts, group.slices)
        ]
        return Spread(
            _assemble(group, [spread.entries for spread in spreads]),
            _assemble(group, [spread.correlations for spread in spreads]),
        )
    return spread_along(directions(group, is_complex), root, is_complex)


def _assemble(group: Block, blocks: list[Array]) -> Array:
    if group.diagonal:
        return np.concatenate(blocks, axis=1)
    return np.array([block_diag(*map(linalg.dense, parts)) for parts in zip(*blocks)])

"""One-parameter subgroups for a pattern of zeros: linear programs."""

from typing import Any

import numpy as np
from scipy.linalg import block_diag

import groupmodels as gm
from groupmodels.kit import Array, Element, Objective, flags, linalg

MAX_CONSTRAINTS = 400_000


def _outside_the_algebra(factor: gm.Group, frame: Array) -> Array:
    """Rows A such that U diag(w) U* is traceless and in the Lie algebra exactly if A w = 0."""
    trace = np.ones((1, factor.dim))
    if isinstance(factor, gm.groups.General | gm.groups.Diagonal):
        return trace
    kept = [
        linalg.diagonal(
            linalg.congruence(linalg.adjoint(frame), factor.project(linalg.congruence(frame, unit)))
        )
        for unit in np.eye(factor.dim)
    ]
    values, vectors = np.linalg.eigh(np.eye(factor.dim) - np.real(kept))
    return np.vstack([trace, vectors[:, values > 1e-9].T])


def _picks(indices: Array, size: int) -> Any:
    from scipy import sparse

    return sparse.eye_array(size, format="csr")[indices]


def _constraints(group: gm.Group, frames: Element, entries: Array) -> tuple[Any, Any]:
    """Matrices that give the weight of each entry, and what of the weights is not allowed."""
    from scipy import sparse

    weight = sparse.hstack(list(map(_picks, np.unravel_index(entries, group.shape), group.shape)))
    return weight, sparse.csr_array(block_diag(*map(_outside_the_algebra, group.factors, frames)))


def _per_factor(group: gm.Group, solution: Array) -> Element | None:
    weights = solution[: sum(group.shape)]
    if (largest := np.abs(weights).max()) < flags.TIE:
        return None
    return tuple(np.split(weights / largest, np.cumsum(group.shape)[:-1]))


def deepest_weights(group: gm.Group, support: Array) -> Element | None:
    """Weights along the axes that shrink all they can of the support, and stretch none of it."""
    from scipy import sparse
    from scipy.optimize import linprog

    count = int(support.sum())
    if not 0 < count <= MAX_CONSTRAINTS:
        return None
    weight, algebra = _constraints(group, group.identity(), np.flatnonzero(support))
    # Each entry earns its fall, up to 1.
    result = linprog(
        np.append(np.zeros(weight.shape[1]), -np.ones(count)),
        sparse.hstack([weight, sparse.eye_array(count)]),
        np.zeros(count),
        sparse.hstack([algebra, sparse.csr_array((algebra.shape[0], count))]),
        np.zeros(algebra.shape[0]),
        [(None, None)] * weight.shape[1] + [(0, 1)] * count,
    )
    return None if result.status or result.fun > -0.5 else _per_factor(group, result.x)


def steepest_weights(
    objective: Objective, frames: Element, support: Array, shares: Array
) -> Element | None:
    """The weights with the least slope, if that is not positive.

    Row k of ``support`` marks the entries that are not zero in a share ``shares[k]`` of the
    samples. Those samples grow at the rate c + up_k - down_k, where the scale holds c in place.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    group, (at_pole, in_tail) = objective.group, objective.limits
    kinds, entries = np.nonzero(support)
    if not 0 < len(entries) <= MAX_CONSTRAINTS:
        return None
    (weight, algebra), kind = _constraints(group, frames, entries), _picks(kinds, len(shares))
    ones = np.ones((len(entries), 1))
    light = in_tail == np.inf
    slope = np.concatenate(
        [
            np.zeros(weight.shape[1]),
            [1],
            shares * (0 if light else in_tail / group.dim),
            -shares * at_pole / group.dim,
        ]
    )
    # The mean fall of the support is 1, which rules out the trivial subgroup.
    fall = np.concatenate([-weight.mean(axis=0), [1], 2 * kind.mean(axis=0), np.zeros(len(shares))])
    result = linprog(
        slope,
        sparse.vstack([sparse.hstack([weight, -ones, -kind, kind]), -slope[None]]),
        np.append(np.zeros(len(entries)), 1),
        sparse.vstack(
            [
                sparse.hstack([algebra, np.zeros((algebra.shape[0], 1 + 2 * len(shares)))]),
                fall[None],
            ]
        ),
        np.append(np.zeros(algebra.shape[0]), 1),
        [(None, None)] * (weight.shape[1] + 1)
        + [(0, 0 if light else None)] * len(shares)
        + [(0, None)] * len(shares),
    )
    return None if result.status or result.fun > flags.TIE else _per_factor(group, result.x)

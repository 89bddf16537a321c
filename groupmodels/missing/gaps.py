"""Conditioning the missing cells on the observed ones.

With K the precision and y zero in its missing cells m, their conditional centre is
``-inv(K_mm) (K y)_m`` and their conditional scatter ``inv(K_mm)``. The entries of K_mm are
products of entries of the factors, so K itself is never formed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from math import prod

import numpy as np

from groupmodels.groups import Group
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import Array, Element

MAX_COUPLED = 4000
"""Conditioning costs the cube of the number of correlated cells that one sample lacks."""
BATCH_ENTRIES = 2**17
"""Patterns are solved together up to this many matrix entries, which stay in the cache."""
SMALL_SIDE = 16
"""Up to this side, one call for a whole batch beats a triangular routine for each matrix."""


@dataclass(frozen=True)
class _Patterns:
    """Patterns that lack equally many cells, and occur equally often.

    Attributes
    ----------
    indices
        For each dense factor, the positions along it: (patterns, missing cells).
    cells
        Positions in the raveled stack: (patterns, occurrences, missing cells).
    weights
        The total frequency of each pattern.
    """

    indices: tuple[Array, ...]
    cells: Array
    weights: Array


@dataclass(frozen=True)
class Completion:
    """Samples with their gaps at the conditional centre.

    Attributes
    ----------
    log_det
        The sum over the samples of log det K_mm.
    marginals
        The sum of the whitened conditional scatters, along each factor.
    """

    stack: Array
    log_det: float
    marginals: Element


class Gaps:
    """The missing cells of some samples, grouped by pattern.

    Cells at different positions along a diagonal factor are uncorrelated, so each such slice of a
    sample has a pattern of its own.
    """

    def __init__(self, missing: Array, weights: Array, group: Group) -> None:
        mask = np.ascontiguousarray(stacks.view(missing, group.shape))
        totals = stacks.view((weights @ missing)[None], group.shape)
        self._counts = [stacks.slice_sums(totals, j) for j in range(len(group.shape))]
        self._dense = [j for j, factor in enumerate(group.factors) if not factor.diagonal]
        self._batches = list(self._grouped(mask, weights, group.shape)) if self._dense else []

    def _grouped(self, mask: Array, weights: Array, shape: tuple[int, ...]) -> Iterator[_Patterns]:
        sides = [shape[j] for j in self._dense]
        order = [j for j in range(len(shape)) if j not in self._dense] + self._dense
        grid = np.arange(mask.size).reshape(mask.shape).transpose(1, *map(stacks.axis_of, order))
        cells = grid.reshape(-1, prod(sides))
        slices, weights = mask.ravel()[cells], weights.repeat(len(cells) // len(weights))
        packed = np.ascontiguousarray(np.packbits(slices, axis=1))
        _, first, which, counts = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(),
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        members, starts = np.argsort(which, kind="stable"), np.cumsum(counts) - counts
        sizes = slices[first].sum(axis=1)
        if sizes.max() > MAX_COUPLED:
            raise ValueError(
                f"A sample lacks {sizes.max():,} correlated cells; the limit is {MAX_COUPLED:,}. "
                "Drop such samples, or use a diagonal group along an axis."
            )
        for size, count in np.unique(np.c_[sizes, counts][sizes > 0], axis=0):
            alike = np.flatnonzero((sizes == size) & (counts == count))
            step = max(BATCH_ENTRIES // size**2, 1)
            for chosen in np.split(alike, range(step, len(alike), step)):
                rows = members[starts[chosen, None] + np.arange(count)]
                where = np.nonzero(slices[first[chosen]])[1].reshape(-1, size)
                yield _Patterns(
                    np.unravel_index(where, sides),
                    cells[rows[..., None], where[:, None]],
                    weights[rows].sum(axis=1),
                )

    def complete(self, g: Element, stack: Array) -> Completion:
        """Fill the gaps of a contiguous stack of residuals, which hold zeros, in place."""
        precisions = [linalg.product(linalg.adjoint(part), part) for part in g]
        diagonals = [linalg.diagonal(precision).real for precision in precisions]
        log_det = sum(float(n @ np.log(diagonal)) for n, diagonal in zip(self._counts, diagonals))
        # With a unit diagonal, the inversions do not depend on the units of the data.
        units = [diagonals[j] ** -0.5 for j in self._dense]
        scaled = [
            linalg.congruence(u, linalg.dense(precisions[j])) for j, u in zip(self._dense, units)
        ]
        pulled = stack
        for j, unit in zip(self._dense, units):
            pulled = linalg.apply(linalg.product(unit, precisions[j]), pulled, stacks.axis_of(j))
        sums = [np.zeros(matrix.size, stack.dtype) for matrix in scaled]
        for batch in self._batches:
            pairs = [i[:, :, None] * len(m) + i[:, None] for m, i in zip(scaled, batch.indices)]
            blocks = [matrix.ravel()[pair] for matrix, pair in zip(scaled, pairs)]
            scatters, log_dets = _invert(reduce(np.multiply, blocks))
            log_det += float(batch.weights @ log_dets)
            unit = reduce(np.multiply, [u[i] for u, i in zip(units, batch.indices)])
            stack.ravel()[batch.cells] = pulled.ravel()[batch.cells] @ scatters.mT * -unit[:, None]
            scatters *= batch.weights[:, None, None]
            for k, (total, pair) in enumerate(zip(sums, pairs)):
                others = (block.conj() for block in (*blocks[:k], *blocks[k + 1 :]))
                np.add.at(total, pair.ravel(), reduce(np.multiply, others, scatters).ravel())
        marginals = list(self._counts)
        for j, unit, total in zip(self._dense, units, sums):
            marginals[j] = linalg.congruence(
                linalg.product(g[j], unit), total.reshape(len(unit), -1)
            )
        return Completion(stack, log_det, tuple(marginals))


def _invert(matrices: Array) -> tuple[Array, Array]:
    """The inverses and the log-determinants of positive definite matrices."""
    if matrices.shape[-1] <= SMALL_SIDE:
        roots = np.linalg.inv(np.linalg.cholesky(matrices))
    else:
        roots = np.array([linalg.inverse_cholesky(matrix) for matrix in matrices])
    log_dets = -2 * np.log(np.abs(roots.diagonal(axis1=1, axis2=2))).sum(axis=1)
    return roots.conj().mT @ roots, log_dets

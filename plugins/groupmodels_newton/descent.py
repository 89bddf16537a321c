"""Damped Newton steps along geodesics."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from groupmodels.kit import Array, Element, Objective, Point, combine, krylov, linalg, stacks

MAX_STEPS = 200
CG_STEPS = 500
DIRECT_ENTRIES = 500_000
"""Up to this size of the tangent map, forming the Hessian beats conjugate gradients."""
DAMPING = 0.3
"""Times |moment|, it keeps steps finite along flat directions and vanishes at a minimum."""
MAX_SPREAD = 2.0
"""No step stretches one direction by more than exp(this) against another."""
SHORT = 1e-9
"""After a step this short, convergence is complete."""
LINEAR = 1e-6
"""Below this moment, values of the objective no longer tell steps apart."""
FLOOR = 1e-13
"""A moment this small is mostly rounding."""


@dataclass(frozen=True)
class Step:
    """Where the descent was, and which way it went.

    Attributes
    ----------
    travel
        The element that takes the start to here.
    rates, pivot
        How fast the step stretches each sample, and the rate that the scale holds in place.
    spread
        The range of the step's eigenvalues, before any cut.
    """

    travel: Element
    direction: Element
    rates: Array
    pivot: float
    spread: float
    noise: float


def rescaled(objective: Objective, g: Element, stack: Array, weights: Array) -> Point:
    """The point at its best overall scale."""
    root = np.sqrt(objective.best_scale(stacks.lengths(stack), weights, g))
    return Point(objective, (g[0] * root, *g[1:]), stack * root, weights)


class Descent:
    """Iterating yields each step before it is taken; ``point`` is always the current point.

    The samples are whitened in place, so rounding enters once and the limit is sharp. Directions
    whose curvature is below the noise of the data are not followed.
    """

    def __init__(self, start: Point, variances: Array | None) -> None:
        self.point, self._variances = start, variances
        self._travel = start.algebra.group.identity()
        self.converged = False
        # A full factor spreads rounding along its axis, even into entries that were exactly zero.
        full = tuple(stacks.axis_of(j) for j, part in enumerate(start.g) if part.ndim == 2)
        energy = linalg.abs2(start.stack).mean(axis=full, keepdims=True)
        self._rounding = np.broadcast_to(linalg.EPS**2 * energy, start.stack.shape).copy()

    @property
    def noise(self) -> float:
        """The relative size here of the rounding in the data and in the descent itself."""
        if self._variances is None:
            return 0.0
        return max(
            self.point.noise(self._variances), self.point.noise(self._rounding, self._travel)
        )

    def step_along(self, flat: Array) -> Step:
        """Describe a step from the current point."""
        point = self.point
        direction = point.algebra.unpack(flat)
        spread = float(sum(np.ptp(linalg.eigenvalues(part)) for part in direction))
        rates, pivot = point.rates(stacks.push(direction, point.weighted))
        return Step(self._travel, direction, rates, pivot, spread, self.noise)

    def __iter__(self) -> Iterator[Step]:
        previous = np.inf
        floor = 20 * linalg.EPS if _is_direct(self.point) else FLOOR
        for _ in range(MAX_STEPS):
            point, noise = self.point, self.noise
            stalled = previous / 2 < point.residual < max(FLOOR, (3 * noise) ** 2)
            if stalled or point.residual < floor:
                self.converged = True
                return
            previous = point.residual
            flat = _newton_step(point, DAMPING * point.residual + noise**2)
            yield (step := self.step_along(flat))
            length = min(1, MAX_SPREAD / max(step.spread, linalg.TINY))
            move, self.point = _line_search(point, flat, length)
            self._travel = tuple(map(linalg.product, move, self._travel))
            if step.spread < SHORT and self.point.residual < FLOOR:
                self.converged = True
                return


def _is_direct(point: Point) -> bool:
    algebra = point.algebra
    return algebra.is_small(point.stack) and algebra.dimension * point.stack.size <= DIRECT_ENTRIES


def _newton_step(point: Point, damping: float) -> Array:
    algebra = point.algebra
    if point.objective.penalty or not _is_direct(point):
        # Asking for more than the moment's own accuracy would chase rounding along the kernel.
        rtol = max(min(0.03, np.sqrt(point.residual)), FLOOR / 3 / point.residual)
        return krylov.solve(
            lambda x: point.hessian(x) + damping * x, -point.moment / 2, rtol, CG_STEPS
        )
    bases, root = algebra.bases(hermitian=True), point.root()
    moment = np.concatenate(
        [
            (basis.reshape(len(basis), part.size).conj() @ part.ravel()).real / len(part)
            for basis, part in zip(bases, algebra.unpack(point.moment))
        ]
    )
    values, vectors = np.linalg.eigh(root @ root.T)
    step = vectors @ (moment @ vectors / (np.maximum(values, 0) + damping))
    return algebra.pack(combine(bases, -step / 2))


def _line_search(point: Point, flat: Array, length: float) -> tuple[Element, Point]:
    objective = point.objective

    descent = np.vdot(point.moment, flat).real
    before = objective.value(point.t, point.weights, point.g, 0.0)
    while True:
        move = point.algebra.exp(length * flat)
        g = tuple(map(linalg.product, move, point.g))
        moved = rescaled(objective, g, stacks.act(move, point.stack), point.weights)
        # The move has determinant 1, so only the rescaling has changed the determinant.
        scale = np.abs(moved.g[0]).max() / np.abs(g[0]).max()
        log_det = objective.group.dim * np.log(scale)
        after = objective.value(moved.t, moved.weights, moved.g, log_det)
        if point.residual < LINEAR or length < 1e-4 or after <= before + 0.2 * length * descent:
            return (move[0] * scale, *move[1:]), moved
        length /= 2

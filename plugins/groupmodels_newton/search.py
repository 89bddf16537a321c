"""From a diverging descent to the subgroup that it follows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import groupmodels as gm
from groupmodels.kit import Array, Element, Escape, Point, Problem, equalize, flags, linalg, stacks
from groupmodels_newton.descent import Step
from groupmodels_newton.weights import deepest_weights, steepest_weights

CUTS = (0.3, 0.1, 0.02)
"""An entry counts as zero if its weight exceeds its sample's rate by this share of the range."""
POLISH_STEPS = 60
SETBACKS = 3
"""Polishing ends after this many full steps have failed to lower the residual."""
LARGE_POLISH_STEPS = 12
LARGE_ATTEMPTS = 8
"""Polishing a large flag takes seconds, so the search gives up after this many."""
LEAST_SLACK = 1e-13


@dataclass
class Search:
    """Looks for subgroups at the well-conditioned point where the descent started."""

    problem: Problem
    start: Point
    noise: float
    attempts: int = 0

    def along_constants(self) -> Escape | None:
        """From the entries that are constant in the raw data, whose zeros whitening would blur."""
        samples, group = self.problem.samples, self.problem.group
        weights = samples.constant.any() and deepest_weights(group, ~samples.constant.ravel())
        if not weights:
            return None
        units = equalize(group, samples.variation, sweeps=3)
        flag = flags.Flag(group.identity(), weights)
        return Escape(units, flag, per_sample=not self.problem.radial.quadratic)

    def along_axes(self) -> Iterator[Escape]:
        """From the entries that are zero as they stand. For a torus this is the whole search."""
        energy = self._energy(self.start.weighted)
        zeros = energy <= (3 * self.noise + LEAST_SLACK) ** 2 * energy.mean(axis=1, keepdims=True)
        if zeros.any():
            yield from self._complete(self.problem.group.identity(), zeros)

    def along(self, step: Step, roughness: float) -> Iterator[Escape]:
        """From a step's eigenvectors, if the zeros that they imply are within ``roughness``."""
        frames, values = [], []
        for part, travel in zip(step.direction, step.travel):
            value, frame = (
                (part.real, np.ones(len(part))) if part.ndim == 1 else np.linalg.eigh(part)
            )
            frames.append(
                frame if part.ndim == 1 else np.linalg.qr(np.linalg.solve(travel, frame))[0]
            )
            values.append(value)
        flag = flags.Flag(tuple(frames), tuple(values))
        energy = self._energy(flag.coordinates(self.start.weighted))
        seen = set()
        for zeros in self._patterns(flag.grid, step):
            key = zeros.tobytes()
            if (
                key not in seen
                and zeros.any()
                and (energy * zeros).sum() < roughness**2 * energy.sum()
            ):
                seen.add(key)
                yield from self._complete(flag.frames, zeros)

    def _energy(self, stack: Array) -> Array:
        energy = stacks.rows(linalg.abs2(stack))
        return energy.sum(axis=0, keepdims=True) if self.problem.radial.quadratic else energy

    def _patterns(self, grid: Array, step: Step) -> Iterator[Array]:
        widest = np.abs(grid).max()
        for cut in (-1e-9, *CUTS):
            yield (grid > cut * widest)[None]
        if not self.problem.radial.quadratic:
            at_pole, in_tail = self.problem.objective.limits
            rates = step.rates if at_pole else np.maximum(step.rates, step.pivot)
            rates = rates if in_tail < np.inf else np.minimum(rates, step.pivot)
            for cut in CUTS:
                yield grid > rates[:, None] + cut * widest

    def _complete(self, frames: Element, zeros: Array) -> Iterator[Escape]:
        kinds, which = np.unique(zeros, axis=0, return_inverse=True)
        frequencies = self.start.weights if len(zeros) > 1 else np.ones(1)
        shares = np.bincount(which.ravel(), frequencies) / frequencies.sum()
        weights = steepest_weights(self.problem.objective, frames, ~kinds, shares)
        if weights is None:
            return
        flag = flags.Flag(*zip(*map(_snap, self.problem.group.factors, frames, weights)))
        rates = np.where(zeros, -np.inf, flag.grid).max(axis=1, keepdims=True)
        self.attempts += 1
        if self.attempts > LARGE_ATTEMPTS and not self.start.algebra.is_small(self.start.stack):
            return
        flag = self._polish(flag, flag.grid > rates + flags.TIE)
        per_sample = not self.problem.radial.quadratic
        yield Escape(self.start.g, flag, None, per_sample, slack=LEAST_SLACK + 3 * self.noise)

    def _polish(self, flag: flags.Flag, zeros: Array) -> flags.Flag:
        """Turn the frames by Gauss-Newton steps until the zeros are exact.

        Near a Jordan block the residual has a flat, curved valley. A full step along it climbs the
        side, so steps in the well-determined directions alone then return to its floor.
        """
        algebra, small = self.start.algebra, self.start.algebra.is_small(self.start.stack)
        best, least, previous, floor, setbacks = flag, np.inf, np.inf, np.inf, 0
        for _ in range(POLISH_STEPS if small else LARGE_POLISH_STEPS):
            stack = flag.coordinates(self.start.weighted)
            residual = float(np.linalg.norm(stacks.rows(stack) * zeros))
            if residual < least:
                best, least = flag, residual
            if on_floor := residual > previous / 2 or not small:
                setbacks, floor = setbacks + (residual > 0.7 * floor), min(floor, residual)
            if setbacks > (SETBACKS if small else 1) or least < self.noise / 3 + LEAST_SLACK / 30:
                break
            previous, cutoff = (np.inf, 0.0) if on_floor else (residual, residual**0.5 / 3)
            shear = flags.best_shear(
                algebra, flag, 1, stack, lambda rows: rows * zeros, stack, cutoff
            )
            if shear is None or max(np.abs(part).max() for part in shear[0]) > 10:
                break
            flag = flag.turned(shear[0])
        return best


def _snap(factor: gm.Group, frame: Array, weights: Array) -> tuple[Array, Array]:
    """The nearest frame and weights whose generator is exactly in the Lie algebra."""
    if factor.diagonal or isinstance(factor, gm.groups.General):
        return frame, weights
    values, vectors = np.linalg.eigh(factor.project(linalg.congruence(frame, weights)))
    ranks = np.argsort(np.argsort(weights))
    return vectors[:, ranks], values[ranks]

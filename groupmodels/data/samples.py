"""Centred samples, in the layout that the group acts on, and the rounding noise in them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import cast

import numpy as np

from groupmodels.data.labels import Labels
from groupmodels.data.moments import Moments, scan
from groupmodels.data.passes import BLOCKS_PER_TASK, Rows, add_all, total_in_runs
from groupmodels.data.reading import Dataset
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import EPS, Array

CACHED_VALUES = 2**18
"""Data up to this size is centred once and kept; more is centred block by block in each pass."""
NO_ROWS = Rows(None)
CONSTANT = 4
"""Values that vary by at most this many times their rounding noise do not vary."""


@dataclass(frozen=True)
class Batch:
    """Some centred samples, each divided by the square root of its mixing variable if it has one.

    Attributes
    ----------
    stack
        The samples, laid out as `groupmodels.numerics.stacks` describes.
    weights
        Their frequencies.
    rows
        The same samples as they were given, if the batch comes straight from the data.
    """

    stack: Array
    weights: Array
    rows: Rows = NO_ROWS

    def kept(self) -> "Batch":
        """The batch, read-only: a pass may overwrite any batch that is not."""
        self.stack.flags.writeable = False
        return self


def _batch(location: Array, shape: tuple[int, ...], rows: Rows) -> Batch:
    stack = stacks.centre(rows.values, location, shape)
    if rows.mixing is not None:
        stack = stacks.scale(stack, rows.mixing**-0.5)
    return Batch(stack, np.ones(len(rows)) if rows.weights is None else rows.weights, rows)


def total_over[T](batches: Sequence[Batch], function: Callable[[Batch], T]) -> T:
    """The sum of a function over batches that are held in memory."""
    return cast(
        T,
        total_in_runs(
            len(batches), BLOCKS_PER_TASK, lambda run: add_all(map(function, batches[run]))
        ),
    )


def _on_batch[T](
    function: Callable[[Batch], T], location: Array, shape: tuple[int, ...], rows: Rows
) -> T:
    return function(_batch(location, shape, rows))


@dataclass(frozen=True)
class Samples:
    """The data as a solver sees it.

    Attributes
    ----------
    location
        The raveled point that is subtracted.
    estimated
        Whether it came from the data, which uses one sample up.
    shape
        The dimensions of the group's factors.
    """

    dataset: Dataset
    rows: Rows
    moments: Moments
    location: Array
    estimated: bool
    shape: tuple[int, ...]

    @cached_property
    def count(self) -> float:
        """The number of observations: the sum of the frequencies."""
        return len(self.rows) if self.rows.weights is None else float(self.rows.weights.sum())

    @cached_property
    def n_rows(self) -> int:
        """The number of rows of positive weight."""
        weights = self.rows.weights
        return len(self.rows) if weights is None else int(np.count_nonzero(weights))

    @property
    def positions(self) -> Array:
        """The positions in the data of the rows of positive weight."""
        weights = self.rows.weights
        return np.arange(len(self.rows)) if weights is None else np.flatnonzero(weights)

    def kinds(self) -> Array:
        """For each row of positive weight, a number from 0 up that equal rows share."""
        return np.unique(np.concatenate(self.rows.total(_hashes)), return_inverse=True)[1]

    @property
    def at_mean(self) -> bool:
        """Whether the location is the sample mean."""
        return self.location is self.moments.mean

    @property
    def size(self) -> int:
        """The number of values in one sample."""
        return len(self.location)

    @cached_property
    def labels(self) -> Labels:
        """The labels along each factor of the group."""
        return self.dataset.labels.regrouped(self.shape)

    @cached_property
    def squares(self) -> Array:
        """The sum of y y*, if the first pass formed it; otherwise its diagonal."""
        return self.moments.about(self.location)

    @cached_property
    def spread(self) -> Array:
        """The sum of squares of each entry, as a stack of one."""
        return stacks.view(np.maximum(linalg.diagonal(self.squares).real, 0)[None], self.shape)

    @cached_property
    def noise(self) -> Array:
        """The part of `spread` that rounding of the input could account for."""
        total = self.dataset.eps**2 * self.moments.power + self.moments.mass * self._location_noise
        return stacks.view(total[None], self.shape) * self._is_rounded

    @cached_property
    def constant(self) -> Array:
        """Which entries are at the location in every sample, within rounding."""
        return self.spread <= CONSTANT**2 * self.noise

    @property
    def variation(self) -> Array:
        """The `spread`, with exact zeros for the entries that are `constant`."""
        return np.where(self.constant, 0, self.spread)

    @property
    def _is_rounded(self) -> Array:
        """An entry that always equals the location exactly is a fill value, not a measurement."""
        return self.spread > 0

    @cached_property
    def _location_noise(self) -> Array:
        noise = EPS**2 * linalg.abs2(self.location)
        if self.at_mean:
            noise += self.dataset.eps**2 * self.moments.power / (self.moments.mass * self.n_rows)
        elif self.estimated:
            noise += self.dataset.eps**2 * linalg.abs2(self.location)
        return noise

    def noise_of(self, rows: Rows) -> Array:
        """The squared rounding noise of each value in some rows, as a stack."""
        noise = self.dataset.eps**2 * linalg.abs2(rows.values) + self._location_noise
        noise = noise if rows.mixing is None else noise / rows.mixing[:, None]
        return np.ascontiguousarray(stacks.view(noise, self.shape) * self._is_rounded)

    def total[T](self, function: Callable[[Batch], T]) -> T:
        """The sum of a function over all batches.

        Tuples add term by term, and lists join. With Dask the function runs on the workers, so
        it should not hold on to the samples.
        """
        if self._cache:
            return total_over(self._cache, function)
        return self.rows.total(partial(_on_batch, function, self.location, self.shape))

    @cached_property
    def _cache(self) -> list[Batch]:
        if not self.rows.in_memory or len(self.rows) * self.size > CACHED_VALUES:
            return []
        blocks = self.rows.blocks(self.rows.step)
        return [_batch(self.location, self.shape, rows).kept() for rows in blocks]

    def take(self, count: int | None = None) -> Batch:
        """Up to ``count`` samples, spread evenly over the data, as one batch; by default all."""
        rows = self.rows
        if count is not None and count < self.n_rows:
            chosen = np.arange(count) * self.n_rows // count
            rows = rows.select(chosen if rows.weights is None else self.positions[chosen])
        return _batch(self.location, self.shape, rows.loaded())

    def moved_to(self, location: Array) -> "Samples":
        """The same samples about another location."""
        return replace(self, location=location)

    def as_exact(self) -> "Samples":
        """The same values, taken to be right to double precision."""
        return replace(self, dataset=replace(self.dataset, eps=EPS))

    def tamed(self, *, recentre: bool = False) -> "Samples":
        """Samples with the same span, in which no outlier dominates.

        Far samples are shrunk. With ``recentre``, an estimated location gives way to a central
        sample, since an outlier drags the mean along.
        """
        some = self.take(max(CACHED_VALUES // self.size, 5)).rows
        recentre = recentre and self.estimated
        middle = self.location
        if recentre:
            middle = linalg.median(linalg.as_real(some.values), some.weights).view(middle.dtype)
        deviations = np.abs(some.values - middle)
        unit = linalg.median(deviations, some.weights)
        unit = np.where(unit > 0, unit, deviations.max(axis=0))
        unit = np.where(unit > 0, unit, np.inf)
        central = some.values[((deviations / unit) ** 2).sum(axis=1).argmin()]
        location = central if recentre else self.location
        distance = np.zeros(len(self.rows))
        for positions, values in self.rows.total(partial(_distances, location, unit)):
            distance[positions] = values
        away, weights = distance > 0, self.rows.weights
        ordinary = 1.0
        if away.any():
            ordinary = float(
                linalg.median(distance[away], None if weights is None else weights[away])
            )
        rows = replace(self.rows, mixing=np.maximum(distance / (3 * ordinary), 1) ** 2)
        moments = scan(self.dataset, rows)
        return replace(self, rows=rows, moments=moments, location=location)


def _distances(location: Array, unit: Array, rows: Rows) -> list[tuple[Array, Array]]:
    return [(np.asarray(rows.positions), (np.abs(rows.values - location) / unit).max(axis=1))]


def _hashes(rows: Rows) -> list[Array]:
    """Integer arithmetic gives equal rows equal hashes, wherever they are in their blocks."""
    bits = linalg.as_real(np.ascontiguousarray(rows.values + 0.0)).view(np.uint64)
    odd = 2 * np.random.default_rng(0).integers(2**62, size=bits.shape[1], dtype=np.uint64) + 1
    return [((bits ^ (bits >> 32)) * odd).sum(axis=1)]

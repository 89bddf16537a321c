"""The first pass: means and sums of squares, and the checks that come with them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from groupmodels.data.labels import MAX_LISTED, listing, quoted
from groupmodels.data.passes import Rows
from groupmodels.data.reading import Dataset
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array

PILOT = 16
"""The mean of this many samples is close enough to that of a block to centre it."""
EXACT = linalg.EPS**2.5
"""As a share of the power, far less spread than one last digit in one sample would give."""
MAX_MAGNITUDE = 1e130
"""Squares of values and of their rounding errors must be doubles, with room to spare."""


@dataclass(frozen=True)
class Moments:
    """Sums over samples, each weighted by its frequency over its mixing variable.

    Attributes
    ----------
    mass
        The sum of the weights.
    origin, offset
        The mean is their sum. Kept apart, they carry it past double precision from block to block.
    squares
        The centred sum of y y*, or only its diagonal.
    probe
        The sum of squares of the positive part of one fixed combination of the columns.
    """

    mass: float
    origin: Array
    offset: Array
    squares: Array
    probe: float

    def __add__(self, other: "Moments") -> "Moments":
        mass = self.mass + other.mass
        gap = (other.origin - self.origin) + (other.offset - self.offset)
        between = self.mass * (other.mass / mass) * self._square(gap)
        # The origin of the heavier part stays, since a light one may be far from the mean.
        heavy, pull = (self, other.mass) if self.mass >= other.mass else (other, -self.mass)
        offset = heavy.offset + gap * (pull / mass)
        squares = self.squares + other.squares + between
        return Moments(mass, heavy.origin, offset, squares, self.probe + other.probe)

    def _square(self, vector: Array) -> Array:
        return linalg.abs2(vector) if self.squares.ndim == 1 else vector[:, None] * vector.conj()

    @cached_property
    def mean(self) -> Array:
        """The weighted mean."""
        return self.origin + self.offset

    def about(self, location: Array) -> Array:
        """The sum of squares about another point."""
        gap = (self.origin - location) + self.offset
        result: Array = self.squares + self.mass * self._square(gap)
        return result

    @cached_property
    def power(self) -> Array:
        """The uncentred sum of squares of each entry."""
        power: Array = linalg.diagonal(self.squares).real + self.mass * linalg.abs2(self.mean)
        return power

    def cleaned(self) -> "Moments":
        """With no rounding left in the sums of the entries whose values are all equal."""
        varies = linalg.diagonal(self.squares).real > EXACT * self.power
        if varies.all():
            return self
        origin = np.where(varies, self.origin, self.mean)
        squares = linalg.congruence(varies, self.squares)
        return Moments(self.mass, origin, self.offset * varies, squares, self.probe)


@lru_cache(maxsize=8)
def _probe(size: int) -> Array:
    return 2 + np.cos(np.arange(size) ** 2.0)


def _is_central(pilot: Array, mean: Array) -> bool:
    return bool((1.25 * len(pilot) * linalg.abs2(mean) <= linalg.abs2(pilot).sum(axis=0)).all())


def _block_moments(rows: Rows, cross: bool) -> Moments:
    values = rows.values if rows.values.flags.forc else rows.values.copy(order="K")
    weights = np.ones(len(values)) if rows.weights is None else rows.weights
    weights = weights if rows.mixing is None else weights / rows.mixing
    mass = float(weights.sum())
    with np.errstate(all="ignore"):
        mix = np.maximum(np.dot(linalg.as_real(values), _probe(values[0].nbytes // 8)), 0)
        probe = float(np.dot(weights * mix, mix))
        is_plain = rows.weights is None and rows.mixing is None
        # Any origin among the values will do, since the offset corrects it.
        pilot = weights[:PILOT] if is_plain else weights
        origin = np.dot(pilot, values[: len(pilot)]) / pilot.sum()
        # Zero will do too, if it lies within the spread of every column.
        if is_plain and len(values) > PILOT**2 and _is_central(values[:PILOT], origin):
            origin, centred = np.zeros_like(origin), values
        else:
            centred = linalg.subtract_row(values, origin)
        offset = np.dot(weights, centred) / mass
        if not is_plain:
            centred *= np.sqrt(weights)[:, None]
        squares = linalg.contract(centred, centred, 1, only_diagonal=not cross)
        about_origin = Moments(-mass, origin, offset, squares if cross else squares.real, probe)
        return Moments(mass, origin, offset, about_origin.about(origin), probe)


def scan(dataset: Dataset, rows: Rows, *, cross: bool = False) -> Moments:
    """The moments, with the full matrix of squares if ``cross``. Refuses unusable values."""
    with np.errstate(all="ignore"):
        moments = rows.total(partial(_block_moments, cross=cross))
        power = moments.power / moments.mass
    if not power.max() < MAX_MAGNITUDE**2:
        refuse_cells(dataset, rows)
        _refuse_magnitude(dataset, ~(power < MAX_MAGNITUDE**2), f"exceed {MAX_MAGNITUDE:.0e}")
    if power.min() < MAX_MAGNITUDE**-2:
        small = (power < MAX_MAGNITUDE**-2) & (rows.total(_count_nonzero) > 0)
        _refuse_magnitude(dataset, small, f"are below {1 / MAX_MAGNITUDE:.0e}")
    return moments.cleaned()


def _count_nonzero(rows: Rows) -> Array:
    return np.asarray(np.count_nonzero(rows.values, axis=0))


def _refuse_magnitude(dataset: Dataset, entries: Array, fault: str) -> None:
    if entries.any():
        where = np.flatnonzero(entries)
        names = [quoted(dataset.labels.entry(int(i))) for i in where[:MAX_LISTED]]
        raise ValueError(
            f"The values in column {listing(names, len(where))} {fault} in size, so their "
            "variance is beyond double precision. Change their units."
        )


def _bad_cells(rows: Rows, allow_nan: bool) -> tuple[int, int, list[tuple[int, int, bool]]]:
    bad = np.isinf(rows.values) if allow_nan else ~np.isfinite(rows.values)
    cells = [
        (int(rows.positions[i]), int(j), bool(np.isinf(rows.values[i, j])))
        for i, j in np.argwhere(bad)[:MAX_LISTED]
    ]
    return int(bad.sum()), int(np.isinf(rows.values).sum()), cells


def refuse_cells(dataset: Dataset, rows: Rows, *, allow_nan: bool = False) -> None:
    """Raise an error that names the cells that are missing or infinite, if there are any."""
    count, infinite, cells = rows.total(partial(_bad_cells, allow_nan=allow_nan))
    if not count:
        return
    column = "column" if len(dataset.shape) < 2 else "entry"
    names = [
        f"{'inf' if is_inf else 'NaN'} in {dataset.describe_rows([row])} {column} "
        + quoted(dataset.labels.entry(entry))
        for row, entry, is_inf in cells[:MAX_LISTED]
    ]
    remedy = "Drop or correct them"
    if infinite < count:
        remedy += ", or fit the observed cells with gm.fit(..., missing='em')"
    raise ValueError(
        f"The data has {count:,} missing, masked or infinite value{'s' * (count > 1)}: "
        f"{listing(names, count)}. {remedy}."
    )


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """A few sums that tell one data set from another, whatever the order of its samples."""

    mass: float
    mean: Array
    spread: Array
    probe: float

    @classmethod
    def of(cls, moments: Moments) -> "Fingerprint":
        """The fingerprint of scanned data."""
        return cls(
            moments.mass, moments.mean, linalg.diagonal(moments.squares).real.copy(), moments.probe
        )

    def matches(self, other: "Fingerprint") -> bool:
        """Whether the sums agree within rounding."""
        if self.mean.shape != other.mean.shape:
            return False
        slack = 1e-9 * np.sqrt(self.spread / self.mass) + 8 * linalg.EPS * np.abs(self.mean)
        return bool(
            np.allclose([self.mass, self.probe], [other.mass, other.probe], rtol=1e-10, atol=0)
            and (np.abs(self.mean - other.mean) <= slack).all()
            and (
                np.abs(self.spread - other.spread) <= 1e-9 * self.spread + self.mass * slack**2
            ).all()
        )

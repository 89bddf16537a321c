"""Incomplete samples in memory, and what their cells show one by one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from groupmodels.data.moments import Fingerprint, refuse_cells, scan
from groupmodels.data.passes import Rows
from groupmodels.data.reading import Dataset
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array
from groupmodels.problem import Problem
from groupmodels.question import Question

MAX_VALUES = 10**8
"""The fit holds about eight arrays of the data's size: 6 GB at this limit."""


def count_missing(dataset: Dataset, weights: Array | None) -> int:
    """The number of missing cells in the samples of positive weight."""
    return Rows.of(dataset.values, weights).total(_count_nan)


def _count_nan(rows: Rows) -> int:
    return int(np.isnan(rows.values).sum())


@dataclass(frozen=True, eq=False)
class Incomplete:
    """The samples that have a positive weight and at least one value.

    Attributes
    ----------
    values
        Raveled samples, with NaN in the gaps.
    positions
        Their rows in ``dataset``.
    """

    dataset: Dataset
    question: Question
    values: Array
    weights: Array
    positions: Array

    @classmethod
    def read(cls, dataset: Dataset, question: Question) -> "Incomplete":
        """Load the data. Refuses infinite values."""
        if dataset.values.size > MAX_VALUES:
            raise ValueError(
                f"missing='em' works in memory, on at most {MAX_VALUES:,} values; the data has "
                f"{dataset.values.size:,}. Fit a subset of the samples."
            )
        rows = Rows.of(np.asarray(dataset.values), question.weights)
        refuse_cells(dataset, rows, allow_nan=True)
        rows = rows.loaded()
        rows = rows[np.flatnonzero(~np.isnan(rows.values).all(axis=1))]
        if not rows:
            raise ValueError("Every value is missing.")
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        return cls(dataset, question, rows.values, weights, np.asarray(rows.positions))

    @cached_property
    def missing(self) -> Array:
        """Which cells are missing."""
        return np.asarray(np.isnan(self.values))

    @cached_property
    def coverage(self) -> Array:
        """The weighted share of the samples in which each entry is observed."""
        return np.asarray(self.weights @ ~self.missing / self.weights.sum())

    @cached_property
    def has_power_tails(self) -> bool:
        """Whether the family lets one sample own a mean or a variance, so that medians must do."""
        return self.question.radial.limits[1] < np.inf

    @cached_property
    def centre(self) -> Array:
        """The fixed location, or else a first guess from each entry's observed values."""
        if self.question.location is not None:
            return self.question.location
        if not self.has_power_tails:
            return self._observed_mean
        seen = (~self.missing).repeat(self.question.radial.reals, axis=1)
        return self._median(linalg.as_real(self.values), seen).view(self.values.dtype)

    @cached_property
    def deviations(self) -> Array:
        """The values less `centre`, with zeros in the gaps."""
        return np.where(self.missing, 0, self.values - self.centre)

    @cached_property
    def variances(self) -> Array:
        """The typical squared deviation of each entry; zero if it is constant or never observed."""
        squares = linalg.abs2(self.deviations)
        typical = (
            self._median(squares, squares > 0) if self.has_power_tails else self._mean(squares)
        )
        return np.where(self.stand_in.samples.constant.ravel(), 0, typical)

    @cached_property
    def stand_in(self) -> Problem:
        """Complete samples in which each entry has the centre and variance of its observed values.

        They serve whatever looks at one entry at a time, or only counts samples.
        """
        stretch = np.where(self.coverage > 0, self.coverage, 1) ** -0.5
        question = replace(self.question, weights=self.weights)
        values = (self.centre + self.deviations * stretch).reshape(-1, *self.dataset.shape)
        return question.pose(replace(self.dataset, values=values))

    @property
    def fingerprint(self) -> Fingerprint:
        """It depends on the observed cells and on where the gaps are, but not on the model."""
        filled = np.where(self.missing, self._observed_mean, self.values)
        found = Fingerprint.of(scan(self.dataset, Rows.of(filled, self.weights)))
        # Otherwise it would be that of complete data with the means in the gaps.
        return replace(found, probe=found.probe * (2 - float(self.coverage.mean())))

    @cached_property
    def _observed_mean(self) -> Array:
        rough = self._mean(self.values)
        return np.asarray(rough + self._mean(self.values - rough))

    def _mean(self, values: Array) -> Array:
        totals = self.weights @ np.where(self.missing, 0, values) / self.weights.sum()
        return np.asarray(totals / np.where(self.coverage > 0, self.coverage, 1))

    def _median(self, values: Array, chosen: Array) -> Array:
        """The weighted median of the chosen values in each column; zero if there are none."""
        weights = self.weights[:, None] * (chosen | ~chosen.any(axis=0))
        return linalg.median(np.where(chosen, values, 0), weights)

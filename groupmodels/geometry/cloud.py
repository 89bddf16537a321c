"""Samples held in memory, for the analyses that visit them hundreds of times."""

from dataclasses import dataclass

import numpy as np

from groupmodels.data.samples import Batch, Samples
from groupmodels.geometry.objective import Objective
from groupmodels.geometry.point import Point
from groupmodels.numerics import stacks
from groupmodels.numerics.linalg import Array, Element

MAX_GATHERED_VALUES = 2**24
"""Chunked data is brought into memory only up to this many values (128 MB)."""


@dataclass(frozen=True)
class Cloud:
    """Raw centred samples, their frequencies, and the variances of their rounding noise.

    For the Gaussian the noise is summed over samples, and many samples are replaced by a few with
    the same second moments.
    """

    stack: Array
    weights: Array
    noise: Array

    @classmethod
    def of(cls, samples: Samples, count: int | None = None) -> "Cloud":
        """Some of the samples, or all, each with its own noise."""
        batch = samples.take(count)
        return cls(batch.stack, batch.weights, samples.noise_of(batch.rows))

    @classmethod
    def gather(cls, samples: Samples, quadratic: bool) -> "Cloud | None":
        """All the samples; None if they are chunked and too many."""
        compress = quadratic and samples.n_rows > 2 * samples.size
        held = samples.size * (samples.size if compress else samples.n_rows)
        if held > MAX_GATHERED_VALUES and not samples.rows.in_memory:
            return None
        if compress:
            rows = samples.total(_Triangle.of).reduced()
            stack = np.ascontiguousarray(stacks.view(rows, samples.shape))
            return cls(stack, np.full(len(rows), 1.0), samples.noise)
        if not quadratic or samples.n_rows == 1:
            return cls.of(samples)
        batch = samples.take()
        return cls(batch.stack, batch.weights, samples.noise)

    def at(self, objective: Objective, g: Element) -> Point:
        """The point g Y."""
        return Point(objective, g, stacks.act(g, self.stack), self.weights)


@dataclass(frozen=True)
class _Triangle:
    """Rows whose Gram matrix is that of some samples. QR keeps them few, without squaring."""

    rows: Array

    @classmethod
    def of(cls, batch: Batch) -> "_Triangle":
        return cls(stacks.rows(batch.stack) * np.sqrt(batch.weights)[:, None])

    def __add__(self, other: "_Triangle") -> "_Triangle":
        both = _Triangle(np.vstack([self.rows, other.rows]))
        return _Triangle(both.reduced()) if len(both.rows) > 2 * both.rows.shape[1] else both

    def reduced(self) -> Array:
        return np.linalg.qr(self.rows, mode="r")

"""Verdicts that need only count: too few samples, or too many of them at the location."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from groupmodels.data.labels import MAX_LISTED
from groupmodels.data.passes import Rows
from groupmodels.data.samples import Samples
from groupmodels.groups import Block, General, Group
from groupmodels.numerics.linalg import EPS, Array
from groupmodels.problem import Problem
from groupmodels.thresholds import sample_size
from groupmodels.verdicts.verdict import Certificate, Verdict

AT_LOCATION = 4 * EPS
"""A row is at the location if every value is within this fraction of its column's size."""


def samples_needed(group: Group) -> int:
    """A number of samples, with a known location, below which all data is unstable."""
    full = [factor.dim for factor in group.factors if isinstance(factor, General)]
    if len(full) == len(group.factors):
        return sample_size(full, location=0).exists
    # Instability under a subgroup is instability. The other axes then count as samples.
    needed = -(-sample_size(full, location=0).exists * int(np.prod(full)) // group.dim)
    for factor in group.factors:
        if isinstance(factor, Block):
            needed = max(
                needed, -(-max(map(samples_needed, factor.parts)) * factor.dim // group.dim)
            )
    return needed


@dataclass(frozen=True)
class TooFewSamples(Certificate):
    """All data sets with fewer than ``needed`` samples are unstable; see `sample_size`."""

    needed: int

    def holds(self, problem: Problem) -> bool:
        samples = problem.samples
        return samples.n_rows < samples_needed(problem.group) + samples.estimated


def too_few_samples(problem: Problem) -> Verdict | None:
    """The verdict if the samples are too few, whatever their values."""
    samples = problem.samples
    # Ample data is the usual case, and no group needs more than a full one.
    if samples.n_rows > samples.size:
        return None
    needed = samples_needed(problem.group) + samples.estimated
    if samples.n_rows >= needed:
        return None
    location = "an estimated" if samples.estimated else "a known"
    reason = (
        f"There are too few samples: {problem.group} with {location} location needs at least "
        f"{needed:,}, and the data, of shape {samples.dataset.values.shape}, "
        f"has {samples.n_rows:,}."
    )
    remedies = ["collect more samples"]
    if len(samples.dataset.shape) == 1:
        remedies.insert(0, "transpose the table if its shape is not (samples, columns)")
    if samples.estimated and samples.n_rows == needed - 1:
        remedies.append("fix the location if it is known, as in location=0")
    return Verdict.unbounded(TooFewSamples(needed), reason, *remedies)


@dataclass(frozen=True)
class NoVariation(Certificate):
    """Every sample is at the location, so the likelihood grows as the scale shrinks."""

    def holds(self, problem: Problem) -> bool:
        return bool(problem.samples.constant.all())


def no_variation(problem: Problem) -> Verdict | None:
    """The verdict if the centred data is zero."""
    samples = problem.samples
    if not samples.constant.all():
        return None
    reason = (
        f"All the data is constant: each of the {samples.n_rows:,} samples equals the location."
    )
    dimension = problem.objective.algebra.dimension
    return Verdict.unbounded(
        NoVariation(), reason, "collect samples that vary", stabilizer_dim=dimension
    )


@dataclass(frozen=True)
class AtLocation(Certificate):
    """Rows at the location make the likelihood infinite, or unbounded as the scale shrinks.

    Attributes
    ----------
    rows
        The positions of the first few.
    """

    rows: tuple[int, ...]

    def holds(self, problem: Problem) -> bool:
        return at_location(problem) is not None


def _matches(location: Array, reach: Array, rows: Rows) -> tuple[float, int, list[int]]:
    near = np.flatnonzero(np.abs(rows.values[:, 0] - location[0]) <= reach[0])
    if near.size:
        near = near[(np.abs(rows.values[near] - location) <= reach).all(axis=1)]
    mass = near.size if rows.weights is None else rows.weights[near].sum()
    return float(mass), near.size, [int(rows.positions[i]) for i in near[:MAX_LISTED]]


def rows_at_location(samples: Samples) -> tuple[float, int, list[int]]:
    """The total frequency of the rows at the location, their number, and the first few."""
    size = np.abs(samples.location)
    if samples.at_mean:
        size = np.sqrt(samples.moments.power / samples.moments.mass)
    return samples.rows.total(partial(_matches, samples.location, AT_LOCATION * size))


def at_location(problem: Problem) -> Verdict | None:
    """The verdict if rows at the location rule out a maximum."""
    radial, samples = problem.radial, problem.samples
    if radial.quadratic:
        return None
    mass, count, rows = rows_at_location(samples)
    if not count:
        return None
    where = f"{samples.dataset.describe_rows(rows, count)} {'lie' if count > 1 else 'lies'}"
    name, tail = radial.family.name, problem.objective.limits[1]
    if radial.family.is_infinite_at_location(radial.dim):
        effect = f"where the {name} density is infinite whatever the scatter"
    elif (
        not problem.penalty
        and tail < np.inf
        and (samples.count - mass) * tail <= samples.count * radial.size
    ):
        effect = (
            f"and so many outweigh the tails of the {name} density as the scale shrinks to zero"
        )
    else:
        return None
    elsewhere = (
        "fix another location" if samples.estimated else "estimate the location (location=None)"
    )
    verdict = Verdict.unbounded(
        AtLocation(tuple(rows[:MAX_LISTED])),
        f"{where[0].upper()}{where[1:]} exactly at the location, {effect}.",
        "drop those rows",
        elsewhere,
        "use a family without a pole, such as 'gaussian'",
    )
    # At the critical share exactly, the supremum is not attained but may be finite.
    critical = (samples.count - mass) * tail == samples.count * radial.size
    return replace(verdict, bounded=None) if critical else verdict

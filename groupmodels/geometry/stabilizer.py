"""The stabiliser's Lie algebra, and the curvature off it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, takewhile

import numpy as np

from groupmodels.geometry.algebra import combine
from groupmodels.geometry.point import Point
from groupmodels.groups import General
from groupmodels.numerics import krylov, linalg, stacks
from groupmodels.numerics.linalg import EPS, Array

NOISE_MARGIN = 10
"""A singular value within this many times the rounding noise counts as zero."""
RANK_MARGIN = 4
"""A direction is empty if its values are within this many times sqrt(p) of their rounding noise."""
RESOLUTION = 1e-7
"""The Hessian squares singular values, so a minimisation cannot resolve any below this."""
PROBE_STEPS = 3000
PROBE_FLOOR = 1e-12
PROBED_KERNEL = 1e-9
"""The accuracy of a kernel vector that conjugate gradients finds."""
MAX_PROBES = 12
INDEPENDENT = 1e-5
"""Probed vectors of unit norm are independent if their singular values are above this."""


@dataclass(frozen=True)
class Spectrum:
    """What the Hessian says at a point where the moment map is near zero.

    Attributes
    ----------
    flat
        Whether it has a kernel.
    dimension
        The dimension of the kernel, or None if that was too large to count.
    compact
        Whether the kernel has no Hermitian part, so that it does not move the scatter.
    gap
        The least eigenvalue off the kernel.
    exact
        Whether the kernel fixes the data within rounding, rather than nearly.
    direction
        A Hermitian vector of the kernel, if it has one.
    """

    flat: bool
    dimension: int | None
    compact: bool
    gap: float
    exact: bool = True
    direction: Array | None = None


def zero_level(noise: float) -> float:
    """The largest singular value of the tangent map that counts as zero."""
    return NOISE_MARGIN * noise + 50 * EPS


def _decompose(matrix: Array) -> tuple[Array, Array]:
    """One singular value per row, ascending, and the matching combinations of rows."""
    if matrix.shape[1] > len(matrix):
        matrix = np.linalg.qr(matrix.T, mode="r").T
    vectors, values, _ = np.linalg.svd(matrix)
    return np.pad(values, (0, len(matrix) - len(values)))[::-1], vectors.conj().T[::-1]


def stabilizer_basis(point: Point, noise: float) -> list[linalg.Element]:
    """An orthonormal basis of the X with X v = 0. The tangent map is formed."""
    values, vectors = _decompose(point.tangent())
    return [combine(point.algebra.bases(False), x) for x in vectors[values < zero_level(noise)]]


def stabilizer_dimension(point: Point, noise: float) -> int | None:
    """The dimension of the stabiliser at any point; None if it is too large to count."""
    if point.algebra.is_small(point.stack):
        values = np.linalg.svd(point.tangent(), compute_uv=False)
        return point.algebra.dimension - int((values >= zero_level(noise)).sum())
    return _saturate(_while_few(point, _probes(point, point.tangent_gram, False, noise)), _rank)


def spectrum(point: Point, noise: float, at_most: int | None = None) -> Spectrum | None:
    """Examine the Hessian; None if iterations cannot resolve it.

    The kernel cannot grow along an orbit, so its dimension ``at_most`` elsewhere on the orbit
    tells a true kernel from one that only appears in the limit.
    """
    algebra = point.algebra
    # Over C the skew vectors are i times the Hermitian ones, and add nothing.
    hermitian = algebra.is_complex
    if not algebra.is_small(point.stack):
        return _spectrum_by_probing(point, noise, hermitian)
    values = np.linalg.svd(point.root(hermitian), compute_uv=False)[::-1]
    values = np.pad(values, (algebra.dimension - len(values), 0))
    dimension = int((values < NOISE_MARGIN * noise + RESOLUTION).sum())
    least = np.append(values, np.inf)[dimension]
    if not dimension:
        return Spectrum(False, 0, True, least**2)
    values, vectors = _decompose(point.root())
    loose = vectors[values < least / 10]
    direction = None
    if len(loose):
        mix = np.random.default_rng(0).standard_normal(len(loose)) @ loose
        direction = algebra.pack(combine(algebra.bases(True), mix))
    exact = at_most is None or dimension <= at_most
    return Spectrum(True, dimension, not len(loose), least**2, exact, direction)


def _probes(
    point: Point, operator: krylov.Operator, hermitian: bool, noise: float, seed: int = 0
) -> Iterator[krylov.Probe | None]:
    rng, floor = np.random.default_rng(seed), max(PROBE_FLOOR, zero_level(noise) ** 2)
    while True:
        yield krylov.probe(operator, point.algebra.random(rng, hermitian), floor, PROBE_STEPS)


def _spectrum_by_probing(point: Point, noise: float, hermitian: bool) -> Spectrum | None:
    algebra = point.algebra
    probes = _probes(point, lambda x: point.hessian(x, hermitian), hermitian, noise)
    first = next(probes)
    if first is None or first.kernel is None:
        return Spectrum(False, 0, True, first.gap) if first else None
    vector = algebra.unpack(first.kernel)
    motion = np.sqrt(linalg.squared_norm(stacks.push(vector, point.weighted)))
    direction = algebra.pack(tuple(map(linalg.hermitian_part, vector)))
    compact = bool(np.linalg.norm(direction) < 100 * (INDEPENDENT + noise))
    exact = bool(motion < 3 * zero_level(noise) + PROBED_KERNEL)
    dimension = None
    if exact and [type(factor) for factor in algebra.group.factors] == [General, General]:
        dimension = _saturate(
            probes, lambda found: _count_by_summands(point, direction, found, noise)
        )
    elif exact:
        dimension = _saturate(
            _while_few(point, chain([first], probes)),
            lambda found: _rank([*map(linalg.as_real, found)]),
        )
    return Spectrum(True, dimension, compact, first.gap, exact, None if compact else direction)


def _while_few(
    point: Point, probes: Iterator[krylov.Probe | None]
) -> Iterator[krylov.Probe | None]:
    """A kernel holds about its share of a random vector, so one probe shows if it is too large."""
    most = 4 * MAX_PROBES / point.algebra.dimension
    return takewhile(lambda probe: probe is None or probe.share < most, probes)


def _rank(vectors: list[Array]) -> int:
    return int(np.linalg.matrix_rank(np.array(vectors), tol=1e-3))


def _saturate(
    probes: Iterator[krylov.Probe | None], measure: Callable[[list[Array]], int]
) -> int | None:
    """Draw random vectors of the kernel until one more adds no dimension."""
    found: list[Array] = []
    dimension = None
    for probe in islice(probes, MAX_PROBES):
        if probe is None or probe.kernel is None:
            return 0 if probe else None
        found.append(probe.kernel)
        previous, dimension = dimension, measure(found)
        if dimension == previous:
            return dimension
    return None


def _count_by_summands(point: Point, direction: Array, found: list[Array], noise: float) -> int:
    """Count a large stabiliser of matrices from a few of its vectors.

    At a minimum the stabiliser, with the identity, is the algebra of maps between the irreducible
    summands of the data. These are the eigenspaces of a generic Hermitian vector in it, and the
    maps between two of them have dimension 0, 1, 2 or 4.
    """
    size = point.algebra.group.shape[0]
    values, frame = np.linalg.eigh(point.algebra.unpack(direction)[0])
    starts = np.flatnonzero(np.diff(values, prepend=-np.inf) > 100 * (PROBED_KERNEL + noise))
    runs = list(map(slice, starts, [*starts[1:], size]))
    rows = [linalg.congruence(linalg.adjoint(frame), point.algebra.unpack(x)[0]) for x in found]
    maps = np.array([np.eye(size), *rows])
    tolerance = INDEPENDENT + 1000 * noise
    largest = np.maximum.reduceat(np.maximum.reduceat(np.abs(maps).max(axis=0), starts), starts, 1)
    ranks = (
        np.linalg.matrix_rank(maps[:, runs[a], runs[b]].reshape(len(maps), -1), tol=tolerance)
        for a, b in np.argwhere(largest > tolerance)
    )
    return int(sum(ranks)) - 1


def flat_directions(point: Point, noise: float, n: int, rng: np.random.Generator) -> list[Array]:
    """Random Hermitian unit vectors of the stabiliser at a minimum; none if it is compact."""
    probes = _probes(point, point.hessian, True, noise, int(rng.integers(2**63)))
    return [probe.kernel for probe in islice(probes, n) if probe and probe.kernel is not None]

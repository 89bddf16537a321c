"""Cheap lower bounds on the least eigenvalue of the Hessian, from a few samples."""

import numpy as np

from groupmodels.numerics import krylov, linalg, stacks
from groupmodels.numerics.linalg import Array
from groupmodels.orbits.point import Point
from groupmodels.orbits.stabilizer import PROBE_FLOOR

QUICK_STEPS = 60
SINGLE_GAP = 1e-3
"""In single precision, only eigenvalues well above this are trusted."""

type Bound = tuple[float, float]
"""A lower bound on the gap, and the mean eigenvalue of the form that was bounded."""
NO_GAP = (0.0, 0.0)


def spanning_gap(point: Point, diagonal: bool) -> Bound:
    """If the samples span, |X v - c v|^2 is at least their least eigenvalue times |X|^2."""
    rows = stacks.rows(stacks.scale(point.weighted, np.sqrt(np.minimum(point.stiffness, 1))))
    values = linalg.eigenvalues(linalg.contract(rows, rows, 1, only_diagonal=diagonal))
    return float(values[0] - 10 * linalg.EPS * values[-1]) * len(values), float(values.sum())


def probed_gap(point: Point) -> Bound:
    """Conjugate gradients from a random start, on the Hessian itself."""
    hermitian = point.algebra.is_complex
    start = point.algebra.random(np.random.default_rng(0), hermitian)
    floor = PROBE_FLOOR * point.shares.sum()
    found = krylov.probe(lambda x: point.hessian(x, hermitian), start, floor, QUICK_STEPS)
    return (found.gap, float(point.shares.sum())) if found and found.kernel is None else NO_GAP


def two_sided_gap(point: Point) -> Bound:
    """For matrices, a probe with the larger factor eliminated, which takes half the steps.

    The Hessian is at least the minimum of sum_i |X v_i + v_i Y' - c_i v_i|^2 over the numbers c_i.
    Least squares removes X and c exactly, and leaves a well-conditioned form in Y alone.
    """
    v = point.weighted
    if len(v) < v.shape[2]:
        v = np.ascontiguousarray(v.T)
    marginals = [stacks.marginal(v, v, j, False) for j in (0, 1)]
    try:
        left, right = map(linalg.inverse_cholesky, marginals)
    except np.linalg.LinAlgError:
        return NO_GAP
    rows, columns = linalg.apply(left, v, 0), linalg.apply(right, v, 2)
    units = stacks.scale(v, point.shares**-0.5)
    # The part of each sample's own direction that some X reproduces, and the Gram of the rest.
    shadows = (units.swapaxes(0, 1) @ rows.conj().transpose(1, 2, 0)).reshape(v.shape[1], -1)
    sines, frame = np.linalg.eigh(linalg.shift(-shadows.conj() @ shadows.T, 1))
    if len(sines) < 2 or not sines[1] > 10 * SINGLE_GAP:
        return NO_GAP
    fit_scalars = linalg.congruence(frame[:, 1:], 1 / sines[1:])
    scalar = linalg.inverse(right).ravel()
    scalar /= np.linalg.norm(scalar)
    # Rounding is far below the gaps that this bound is for, so single precision serves.
    single = np.complex64 if v.dtype.kind == "c" else np.float32
    rows, columns, units, shadows = (a.astype(single) for a in (rows, columns, units, shadows))
    conjugates = units.conj()

    def form(flat: Array) -> Array:
        image = linalg.apply(flat.reshape(right.shape).astype(single), columns, 2)
        x = stacks.marginal(image, rows, 0, False)
        c = np.einsum("inj,inj->n", conjugates, image) - shadows.conj() @ x.ravel()
        c = (fit_scalars @ c).astype(single)
        image -= linalg.apply(x - (c @ shadows).reshape(x.shape), rows, 0)
        image -= units * c[:, None]
        result: Array = scalar * np.vdot(scalar, flat)
        result += stacks.marginal(image, columns, 1, False).ravel()
        return result

    rng = np.random.default_rng(0)
    start = rng.standard_normal(right.size * point.objective.radial.reals).view(v.dtype)
    found = krylov.probe(form, start / np.linalg.norm(start), SINGLE_GAP, QUICK_STEPS)
    if found is None or found.kernel is not None or found.gap < 10 * SINGLE_GAP:
        return NO_GAP
    x_least, y_least = (max(len(m) * linalg.eigenvalues(m)[0], linalg.TINY) for m in marginals)
    x_bound = (1 + found.gap**-0.5) ** 2 / sines[1] / x_least
    return float(1 / (x_bound + 1 / found.gap / y_least)), float(point.shares.sum())

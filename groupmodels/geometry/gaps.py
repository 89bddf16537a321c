"""Cheap lower bounds on the least eigenvalue of the Hessian, from a few samples."""

import numpy as np

from groupmodels.geometry.point import Point
from groupmodels.geometry.stabilizer import PROBE_FLOOR
from groupmodels.numerics import krylov, linalg, stacks
from groupmodels.numerics.linalg import Array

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


class _Scalars:
    """Least squares on the numbers c_i of `two_sided_gap`, once X has been removed."""

    def __init__(self, units: Array, rows: Array) -> None:
        # The part of each sample's own direction that some X reproduces, and the Gram of the rest.
        shadows = units.swapaxes(0, 1) @ rows.conj().transpose(1, 2, 0)
        self._units, self._shadows = units, shadows.reshape(len(shadows), -1)
        sines, frame = np.linalg.eigh(linalg.shift(-self._shadows.conj() @ self._shadows.T, 1))
        # Equal numbers are a multiple of the identity in X, so the least sine is always zero.
        self.sine = float(sines[1]) if len(sines) > 1 else 0.0
        self._fit = linalg.congruence(frame[:, 1:], 1 / np.maximum(sines[1:], SINGLE_GAP))

    def remove(self, image: Array, x: Array) -> None:
        """Take the best numbers out of an image, and out of the X that was fitted to it."""
        c = np.einsum("inj,inj->n", self._units.conj(), image) - self._shadows.conj() @ x.ravel()
        c = self._fit @ c
        x -= (c @ self._shadows).reshape(x.shape)
        image -= self._units * c[:, None]


def two_sided_gap(point: Point) -> Bound:
    """For matrices, a probe with the larger factor eliminated, which takes half the steps.

    The Hessian is at least the minimum of sum_i |X v_i + v_i Y' - c_i v_i|^2 over the numbers c_i,
    which for the Gaussian are all equal. Least squares removes X and c exactly, and leaves a
    well-conditioned form in Y alone.
    """
    v = point.weighted
    if len(v) < v.shape[2]:
        v = np.ascontiguousarray(v.T)
    marginals = [stacks.marginal(v, v, j, False) for j in (0, 1)]
    try:
        left, right = map(linalg.inverse_cholesky, marginals)
    except np.linalg.LinAlgError:
        return NO_GAP
    # Rounding is far below the gaps that this bound is for, so single precision serves.
    rows, columns = map(linalg.single, (linalg.apply(left, v, 0), linalg.apply(right, v, 2)))
    scalars = None
    if not point.objective.radial.quadratic:
        scalars = _Scalars(linalg.single(stacks.scale(v, point.shares**-0.5)), rows)
    if not (sine := scalars.sine if scalars else 1.0) > 10 * SINGLE_GAP:
        return NO_GAP
    identity = linalg.inverse(right).ravel()
    identity /= np.linalg.norm(identity)

    def form(flat: Array) -> Array:
        image = linalg.apply(linalg.single(flat.reshape(right.shape)), columns, 2)
        x = stacks.marginal(image, rows, 0, False)
        if scalars:
            scalars.remove(image, x)
        image -= linalg.apply(x, rows, 0)
        result: Array = identity * np.vdot(identity, flat)
        result += stacks.marginal(image, columns, 1, False).ravel()
        return result

    rng = np.random.default_rng(0)
    start = rng.standard_normal(right.size * point.objective.radial.reals).view(v.dtype)
    found = krylov.probe(form, start / np.linalg.norm(start), SINGLE_GAP, QUICK_STEPS)
    if found is None or found.kernel is not None or found.gap < 10 * SINGLE_GAP:
        return NO_GAP
    x_least, y_least = (max(len(m) * linalg.eigenvalues(m)[0], linalg.TINY) for m in marginals)
    x_bound = (1 + found.gap**-0.5) ** 2 / sine / x_least
    return float(1 / (x_bound + 1 / found.gap / y_least)), float(point.shares.sum())

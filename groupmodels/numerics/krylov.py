"""Conjugate gradients: to solve, and to look for a kernel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal

from groupmodels.numerics.linalg import Array, squared_norm

type Operator = Callable[[Array], Array]

MISS_PROBABILITY = 1e-6
"""About the chance that a random start is so near the range that `probe` overlooks a kernel."""
RENEWAL = 1e-3
"""When a probe has shrunk to this, its residual is recomputed, to shed the early rounding."""


def _iterate(
    operator: Operator, x: Array, r: Array, renew: bool = False
) -> Iterator[tuple[Array, float, float, float]]:
    """From x with residual r, yield each iterate, its squared residual and two coefficients."""
    direction, size = r, squared_norm(r)
    while size > 0:
        image = operator(direction)
        curvature = np.vdot(direction, image).real
        if not curvature > 0:
            return
        alpha = size / curvature
        x, r = x + alpha * direction, r - alpha * image
        if renew and squared_norm(x) < RENEWAL**2:
            r, renew = -operator(x), False
        previous, size = size, squared_norm(r)
        direction = r + size / previous * direction
        yield x, size, alpha, size / previous


def solve(operator: Operator, target: Array, rtol: float, max_steps: int) -> Array:
    """Solve a positive definite system approximately."""
    x, goal = np.zeros_like(target), rtol**2 * squared_norm(target)
    for x, size, _, _ in islice(_iterate(operator, x, target), max_steps):  # noqa: B007, B020
        if size <= goal:
            break
    return x


@dataclass(frozen=True)
class Probe:
    """What is left of a random unit vector once it is projected on the kernel.

    Attributes
    ----------
    kernel, share
        Its direction, or None if nothing is left; and its squared length.
    gap
        The least eigenvalue off the kernel.
    """

    kernel: Array | None
    share: float
    gap: float


def probe(operator: Operator, start: Array, floor: float, max_steps: int) -> Probe | None:
    """Minimise <x, A x> from a random unit vector. What is left of it lies in the kernel.

    Eigenvalues below ``floor`` count as zero. Returns None if the steps run out.
    """
    vanished = MISS_PROBABILITY**2 / len(start)
    residual = -operator(start)
    if squared_norm(residual) <= floor**2:
        return Probe(start, 1.0, np.inf)
    alphas, betas = [], []
    for x, size, alpha, beta in islice(_iterate(operator, start, residual, renew=True), max_steps):
        alphas.append(alpha)
        betas.append(beta)
        length = squared_norm(x)
        if length < vanished or size <= floor**2 * length:
            kernel = None if length < vanished else x / np.sqrt(length)
            return Probe(kernel, length, _least_ritz_value(np.array(alphas), np.array(betas[:-1])))
    return None


def _least_ritz_value(alphas: Array, betas: Array) -> float:
    """The coefficients of conjugate gradients are those of the Lanczos tridiagonal matrix."""
    diagonal = 1 / alphas
    diagonal[1:] += betas / alphas[:-1]
    off = np.sqrt(betas) / alphas[:-1]
    return float(eigvalsh_tridiagonal(diagonal, off, select="i", select_range=(0, 0))[0])

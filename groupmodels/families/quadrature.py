"""The law of the squared distance t, tabulated from a radial density alone."""

from collections.abc import Callable

import numpy as np

from groupmodels.numerics.linalg import Array

NODES = 8001
REACH = 690.0
"""Beyond this |log t|, t leaves double precision."""
NEGLIGIBLE = 45
"""Where the log-density is this far below its peak, the rest holds no mass in double precision."""


def distance_law(log_radial: Callable[[Array], Array], dim: int) -> tuple[Array, Array]:
    """Ascending nodes t and their probabilities, such that E f(t) is ``probabilities @ f(t)``.

    This is the trapezoid rule in log t, which converges geometrically for smooth densities.
    """
    log_t = np.linspace(-REACH, REACH, NODES)
    with np.errstate(all="ignore"):
        for _ in range(2):
            density = log_radial(np.exp(log_t)) + dim / 2 * log_t
            inside = np.flatnonzero(density > np.nanmax(density) - NEGLIGIBLE)
            ends = log_t[[max(inside[0] - 1, 0), min(inside[-1] + 1, NODES - 1)]]
            log_t = np.linspace(ends[0], ends[1], NODES)
        density = log_radial(np.exp(log_t)) + dim / 2 * log_t
    probabilities = np.exp(density - density.max())
    return np.exp(log_t), probabilities / probabilities.sum()

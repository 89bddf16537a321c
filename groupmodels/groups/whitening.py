"""The Gaussian fit to one scatter matrix, for groups that have no closed form."""

import numpy as np

from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array

MAX_STEPS = 300
TOLERANCE = 1e-11
"""After a Newton step this short, the error is at the level of rounding."""


def whiten_by_newton(basis: Array, scatter: Array) -> Array:
    """Maximise 2 log |det g| - tr(g S g*) over the scalars and exp(span of a Hermitian basis)."""
    size = len(scatter)
    g = np.ones(size) if scatter.ndim == 1 else np.eye(size)
    flat = basis.reshape(len(basis), scatter.size)
    for _ in range(MAX_STEPS):
        whitened = linalg.congruence(g, scatter)
        trace = linalg.diagonal(whitened).real.sum()
        if not 0 < trace < np.inf:
            break
        whitened, g = whitened / trace, g * np.sqrt(size / trace)
        moment = (flat.conj() @ whitened.ravel()).real
        moved = basis * whitened if scatter.ndim == 1 else basis @ whitened
        hessian = (flat.conj() @ moved.reshape(flat.shape).T).real - np.outer(moment, moment)
        damping = 0.3 * np.linalg.norm(moment) + linalg.EPS
        step = -np.linalg.solve(linalg.shift(hessian, damping), moment) / 2
        length = np.linalg.norm(step)
        vector = (step @ flat).reshape(scatter.shape) / max(length, 1)
        g = linalg.product(linalg.spectral(np.exp, vector), g)
        if length < TOLERANCE:
            return g
    raise np.linalg.LinAlgError("the scatter cannot be whitened within the group")

"""The diagonal element that brings all entries to a common scale, as far as the group can."""

import numpy as np

from groupmodels.groups import Diagonal, General, Group
from groupmodels.numerics import stacks
from groupmodels.numerics.linalg import Array, Element


def fit_variances(group: Group, variances: Array, sweeps: int = 1) -> Element:
    """Diagonals in the group whose Kronecker product matches a stack of one sample of variances.

    Zeros count as unknown. Where a whole slice is unknown, it takes the geometric mean of the
    other slices of its axis.
    """
    known = variances > 0
    complete = bool(known.all())
    ratios = variances
    fitted = [np.ones(p) for p in group.shape]
    for _ in range(sweeps if len(fitted) > 1 else 1):
        for j, factor in enumerate(group.factors):
            counts = variances.size / factor.dim if complete else stacks.slice_sums(known, j)
            means = stacks.slice_sums(ratios, j) / np.maximum(counts, 1)
            if not complete and not (seen := means > 0).all():
                typical = np.exp(np.log((means * fitted[j])[seen]).mean()) if seen.any() else 1.0
                means = np.where(seen, means, typical / fitted[j])
            step = _nearest(factor, means)
            fitted[j] = fitted[j] * step
            ratios = ratios / step.reshape(
                [-1 if k == stacks.axis_of(j) else 1 for k in range(ratios.ndim)]
            )
    return tuple(fitted)


def _nearest(factor: Group, variances: Array) -> Array:
    """Variances that must be equal take their mean; other constraints are met in the logarithms."""
    if isinstance(factor, General | Diagonal):
        return variances
    logarithms = factor.project_units(np.log(variances))
    nearest = np.exp(logarithms)
    ratios = variances / nearest
    return nearest * (factor.project_units(ratios) if factor.linear else ratios.mean())


def equalize(group: Group, variances: Array, sweeps: int = 1) -> Element:
    """The element that scales the variances to about 1, in the form that each factor uses."""
    scales = (fitted**-0.5 for fitted in fit_variances(group, variances, sweeps))
    return tuple(s if f.diagonal else np.diag(s) for f, s in zip(group.factors, scales))

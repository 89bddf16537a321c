"""The prior on the scatter that `groupmodels.sample` and a MAP use."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from numbers import Real
from typing import Any

import numpy as np
import pytensor.tensor as pt

from groupmodels.fitting.joint import Outcome
from groupmodels.fitting.prior import variance_target
from groupmodels.geometry.penalty import Penalty
from groupmodels.groups import Group
from groupmodels.problem import Problem
from groupmodels.pymc.matrices import Tensor, invert_lower, product


@dataclass(frozen=True)
class KLPrior:
    """A prior on the scatter S that does not depend on the data.

    Its density, relative to the group's invariant measure, is proportional to
    ``exp(-toward * KL(T, S) - back * KL(S, T))``, where KL is the Kullback-Leibler divergence
    between centred Gaussians. It is proper whenever ``back`` is positive. With ``back=0`` and the
    general group it is the inverse Wishart law with ``toward`` degrees of freedom and the scale
    matrix ``toward * T``.

    Parameters
    ----------
    target
        The diagonal matrix T: one variance for all entries, or the variances along each Kronecker
        factor, as a tuple with one array per factor.
    toward
        The weight, in observations, against a scatter that is too small in some direction.
    back
        The weight against one that is too large.

    Examples
    --------
    >>> KLPrior(target=([1.0, 4.0], [1.0, 1.0, 1.0]), toward=2).back
    1.0
    """

    target: Any = 1.0
    toward: float = 1.0
    back: float = 1.0

    def __post_init__(self) -> None:
        weights: tuple[object, object] = (self.toward, self.back)
        if not all(isinstance(weight, Real) for weight in weights) or not (
            0 < self.toward < np.inf and 0 <= self.back < np.inf
        ):
            raise ValueError(f"toward must be positive and back not negative, got {weights}.")

    def penalty(self, problem: Problem) -> Penalty:
        """The prior as a term of the objective."""
        target = diagonal_target(self.target, problem.group, "target")
        return Penalty(target, float(self.toward), float(self.back))


def diagonal_target(given: Any, group: Group, name: str) -> tuple[Any, ...]:
    """Read one variance, or the variances along each factor, as one array per factor."""
    shape = group.shape
    if np.isscalar(given):
        given = (np.full(shape[0], given), *map(np.ones, shape[1:]))
    elif len(shape) == 1 and np.ndim(given) == 1:
        given = (given,)
    parts = tuple(np.asarray(part, dtype=float) for part in given)
    if [part.shape for part in parts] != [(side,) for side in shape]:
        raise ValueError(
            f"{name} must be one variance, or one array of variances per factor, of the lengths "
            f"{shape}."
        )
    if not all(((part > 0) & (part < np.inf)).all() for part in parts):
        raise ValueError(f"{name} must be finite and positive.")
    return parts


def default_penalty(problem: Problem, likelihood: Outcome) -> Penalty:
    """One observation's worth each way about the data's variances, or less.

    A Gaussian observation can outweigh the data in two ways. Nearly collinear data has an MLE far
    from any diagonal matrix; and a heavy-tailed sample says little of the overall scale, whatever
    its dimension. So each weight is cut until, at the MLE, it says no more of the scale than one
    sample does.
    """
    target = variance_target(problem)
    unit, g = Penalty(target, 1.0, 1.0), likelihood.solution.element
    if not likelihood.verdict.unique or g is None:
        return unit
    information = likelihood.problem.sums(g, ()).slope / problem.samples.count
    toward, back = (min(1.0, information / term.value) for term in unit.terms(g))
    return Penalty(target, toward, back)


def require_proper(problem: Problem, penalty: Penalty) -> None:
    """Refuse a one-sided prior unless the posterior is sure to be proper.

    For a bounded density, the posterior is below a multiple of an inverse Wishart law in each
    factor, which is proper if it has more fibres than the factor's dimension less one.
    """
    if penalty.back:
        return
    group, samples = problem.group, problem.samples
    if problem.objective.limits[0] > 0:
        raise ValueError(
            f"The {problem.radial.family.name} density has a pole, so the posterior may be "
            "improper with back=0. Give back a positive weight, or use the default prior."
        )
    sides = [factor.dim for factor in group.factors if not factor.diagonal]
    needed = max((p * (p - 1) / group.dim for p in sides), default=0)
    needed -= samples.count - samples.estimated
    if penalty.toward <= needed:
        raise ValueError(
            f"With so few samples, the posterior may be improper unless the prior is worth more "
            f"than {needed:.4g} observations. Strengthen it, or use the default prior."
        )


def log_prior(
    penalty: Penalty,
    log_scale: Tensor,
    triangles: Sequence[Tensor],
    roots: Sequence[Tensor],
    inverse_roots: Sequence[Tensor],
) -> Tensor:
    """The log-density of a penalty relative to the invariant measure, up to a constant.

    Parameters
    ----------
    log_scale, triangles
        A point of a `Chart`.
    roots, inverse_roots
        For each factor, the chart's ``Q' g`` times the square root of the target, and its inverse.
    """
    dim = prod(map(len, penalty.target))
    trace = prod(pt.sqr(product(h, root)).sum() for h, root in zip(triangles, roots))
    value = penalty.toward * (dim * log_scale - pt.exp(2 * log_scale) * trace / 2)
    if not penalty.back:
        return value
    pairs = zip(inverse_roots, map(invert_lower, triangles))
    trace = prod(pt.sqr(product(*pair)).sum() for pair in pairs)
    return value - penalty.back * (dim * log_scale + pt.exp(-2 * log_scale) * trace / 2)

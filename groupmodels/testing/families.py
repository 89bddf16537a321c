"""Checking that all a family declares agrees with its density."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy import special

from groupmodels import plugins
from groupmodels.distributions import Seed
from groupmodels.families import NUMPY, Family, Namespace, Radial
from groupmodels.families.symbolic import require_symbolic
from groupmodels.numerics.linalg import Array
from groupmodels.testing.findings import Findings, differs
from groupmodels.testing.opaque import OPAQUE, Opaque

TOLERANCE = 1e-6
"""Quadrature and finite differences are good to about 1e-9 for a smooth density."""
POWER_TOLERANCE = 0.01
"""A logarithmic factor shifts the measured power of a pole or a tail by up to 0.005."""
DRAWS = 100_000
KOLMOGOROV = 3.3 / DRAWS**0.5
"""A correct sampler exceeds this distance from its law with probability below 1e-9."""


@dataclass(frozen=True)
class _Bare(Family):
    """A family's formula, with everything else derived from it."""

    family: Family

    def log_radial(self, t: Any, dim: int, xp: Namespace) -> Any:
        return self.family.log_radial(t, dim, xp)

    def quantiles(self, dim: int) -> Array:
        t, probabilities = self.distance_law(dim)
        return t[np.searchsorted(np.cumsum(probabilities), [1e-3, 0.1, 0.3, 0.5, 0.7, 0.9, 0.999])]


def check_family(family: Family | str, dims: Sequence[int] = (1, 2, 3, 10), rng: Seed = 0) -> None:
    """Check that a family's density is one, and that all its other methods agree with it.

    That covers the normalising constant, the use of ``xp``, the derivatives, the pole and the
    tail, the covariance, the samplers and the mixing density. Free parameters are tried at the
    ends and in the middle of their ranges.

    Parameters
    ----------
    family
        A family, or its registered name.
    dims
        The real dimensions to try.
    rng
        The seed for the test of the samplers.

    Raises
    ------
    AssertionError
        With one line for each fault.

    Examples
    --------
    >>> class Normal(Family):
    ...     def log_radial(self, t, dim, xp):
    ...         return -t / 2 - dim / 2 * np.log(np.pi)
    >>> check_family(Normal(), dims=[2])
    Traceback (most recent call last):
    AssertionError: Normal does not conform:
      - The density integrates to 2, not 1: add -0.693147 to log_radial. [dim 2]
    """
    checked = plugins.lookup("families", family)() if isinstance(family, str) else family
    if not isinstance(checked, Family):
        raise TypeError(f"Expected an instance of a Family, or a name; got {family!r}.")
    findings, generator = Findings(checked.name), np.random.default_rng(rng)
    free = checked.free_parameters()
    for dim in dims:
        findings.run(f"dim {dim}", _parameters, checked, dim)
    for values in product(*(np.geomspace(*ends, 3).tolist() for ends in free.values())):
        fixed = dict(zip(free, values))
        member = checked.with_parameters(**fixed) if free else checked
        for dim in dims:
            case = ", ".join([f"dim {dim}", *(f"{name} {x:.3g}" for name, x in fixed.items())])
            for check in (_constant, _formula, _slopes, _limits, _mixing):
                findings.run(case, check, member, dim)
            findings.run(case, _draws, member, dim, generator)
    findings.conclude()


def _constant(family: Family, dim: int) -> Iterator[str]:
    t, _ = _Bare(family).distance_law(dim)
    terms = family.log_radial(t, dim, NUMPY) + dim / 2 * np.log(np.pi * t)
    step = np.log(t[-1]) - np.log(t[0])
    log_mass = special.logsumexp(terms) + np.log(step / (len(t) - 1)) - special.gammaln(dim / 2)
    if differs(log_mass, 0.0, TOLERANCE):
        yield (
            f"The density integrates to {np.exp(log_mass):.6g}, not 1: add {-log_mass:.6g} to "
            "log_radial."
        )


def _formula(family: Family, dim: int) -> Iterator[str]:
    t = _Bare(family).quantiles(dim)
    values = family.log_radial(t, dim, NUMPY)
    try:
        family.log_radial(Opaque(t), dim, OPAQUE)
    except (TypeError, AttributeError) as error:
        yield f"PyMC needs log_radial to apply only arithmetic and xp's functions to t: {error}."
    if family.quadratic and differs(np.ptp(values + t / 2), 0.0, TOLERANCE):
        yield "quadratic is True, but log_radial is not -t / 2 plus a constant."
    if family.free_parameters():
        yield "with_parameters must fix the parameters, but free_parameters still lists them."


def _parameters(family: Family, dim: int) -> Iterator[str]:
    try:
        require_symbolic(family, dim, OPAQUE, Opaque)
    except TypeError as error:
        yield str(error)


def _slopes(family: Family, dim: int) -> Iterator[str]:
    bare = _Bare(family)
    t = bare.quantiles(dim)
    names = ("u = -2 d log_radial / d log t", "du / d log t")
    for name, found, expected in zip(names, family.slopes(t, dim), bare.slopes(t, dim)):
        if differs(found, expected, TOLERANCE):
            yield f"slopes does not return {name}."
    try:
        Radial(bare, dim).require_convex()
    except ValueError:
        yield "-log_radial is not convex in log t, so gm.fit will refuse the family."


def _limits(family: Family, dim: int) -> Iterator[str]:
    bare = _Bare(family)
    tolerances = {"pole": POWER_TOLERANCE, "tail": POWER_TOLERANCE, "covariance_ratio": TOLERANCE}
    for name, tolerance in tolerances.items():
        found, expected = getattr(family, name)(dim), getattr(bare, name)(dim)
        if differs(found, expected, tolerance):
            yield f"{name} returns {found:.6g}, but the density implies {expected:.6g}."
    if bare.is_infinite_at_location(dim) and family.location_rule(dim) != "mean":
        yield "location_rule must be 'mean': a density with a pole has no joint maximum."


def _mixing(family: Family, dim: int) -> Iterator[str]:
    log_w, step = np.linspace(-60, 60, 24_001, retstep=True)
    log_mixing = family.log_mixing(np.exp(log_w))
    if log_mixing is None:
        return
    t = _Bare(family).quantiles(dim)
    gaussian = -t[:, None] * np.exp(-log_w) / 2 - dim / 2 * (np.log(2 * np.pi) + log_w)
    mixture = special.logsumexp(gaussian + log_mixing + log_w, axis=1) + np.log(step)
    if differs(mixture, family.log_radial(t, dim, NUMPY), TOLERANCE):
        yield "Mixing Gaussians by log_mixing does not give the density of log_radial."


def _draws(family: Family, dim: int, rng: np.random.Generator) -> Iterator[str]:
    t, probabilities = _Bare(family).distance_law(dim)
    levels = np.cumsum(probabilities) - probabilities / 2
    samples = {"draw_distance": family.draw_distance(DRAWS, dim, rng)}
    if (mixing := family.draw_mixing(DRAWS, rng)) is not None:
        samples["draw_mixing"] = mixing * rng.chisquare(dim, DRAWS)
    for name, draws in samples.items():
        gap = np.abs(np.searchsorted(np.sort(draws), t) / DRAWS - levels).max()
        if not gap < KOLMOGOROV:
            yield (
                f"{name} disagrees with the density: the distribution functions of t differ by "
                f"{gap:.3f}, and the median is {np.median(draws):.4g} where the density has "
                f"{np.interp(0.5, levels, t):.4g}."
            )
    first, second = (family.draw_distance(9, dim, np.random.default_rng(0)) for _ in range(2))
    if not np.array_equal(first, second):
        yield "Equal seeds give different draws: take all randomness from rng."

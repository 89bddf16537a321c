"""gm.lr_test."""

from dataclasses import dataclass, field

import numpy as np
from scipy import special

from groupmodels.distributions import Seed
from groupmodels.estimate import PointEstimate
from groupmodels.families import Family
from groupmodels.groups import Finite
from groupmodels.hypotheses.nesting import is_nested
from groupmodels.hypotheses.simulation import N_SIM, Replicate, simulate, simulated_pvalue
from groupmodels.inference.requirements import require_plain_mle, require_same_data
from groupmodels.numerics.linalg import Array


@dataclass(frozen=True, eq=False)
class LikelihoodRatioTest:
    """The result of `lr_test`.

    Attributes
    ----------
    statistic
        Twice the gain in log-likelihood.
    df
        The number of parameters that the larger group adds.
    pvalue
        From the simulated null; it is never below 1 / (n_sim + 1).
    asymptotic_pvalue
        From the chi-square law. Unless N is large, it is far too small.
    null
        The statistic of each replicate.
    """

    statistic: float
    df: int
    pvalue: float
    asymptotic_pvalue: float
    n_sim: int
    null: Array = field(repr=False)


def lr_test(
    smaller: PointEstimate, larger: PointEstimate, *, n_sim: int = N_SIM, rng: Seed = None
) -> LikelihoodRatioTest:
    """Test a group against a larger one, by the statistic 2 (loglik_larger - loglik_smaller).

    Each replicate is drawn from the smaller fit, and both models are fitted to it as they were to
    the data. If one group lies in the other and the family has no estimated parameter, the
    statistic has the same law under every null scatter, so the test is exact at any N.

    Parameters
    ----------
    smaller, larger
        Fits of the same data, with the same family and the same rule for the location.
    n_sim
        The number of replicates; each costs two fits. With 0, ``pvalue`` is the chi-square one.
    rng
        A seed or a generator.

    Examples
    --------
    Is the covariance separable?

    >>> import groupmodels as gm
    >>> data = gm.distribution("matrix_normal", np.eye(2), np.eye(3)).rvs(20, rng=0)
    >>> full = gm.fit(data, group=gm.groups.General(6))
    >>> test = lr_test(gm.fit(data), full, n_sim=19, rng=0)
    >>> test.df, test.pvalue > 0.05
    (13, True)
    """
    _require_comparable(smaller, larger)
    df = _added_parameters(smaller, larger)

    def replicated(replicate: Replicate) -> float:
        return _statistic(replicate.refit(smaller), replicate.refit(larger))

    statistic = _statistic(smaller, larger)
    asymptotic = float(special.chdtrc(df, statistic))
    if n_sim == 0:
        return LikelihoodRatioTest(statistic, df, asymptotic, asymptotic, 0, np.zeros(0))
    null = simulate(smaller, replicated, n_sim, rng)
    pvalue = simulated_pvalue(statistic, null)
    return LikelihoodRatioTest(statistic, df, pvalue, asymptotic, n_sim, null)


def _statistic(smaller: PointEstimate, larger: PointEstimate) -> float:
    # Rounding, or a robust location that differs between the groups, can make the gain negative.
    return max(2 * float(larger.loglik - smaller.loglik), 0.0)


def _require_comparable(smaller: PointEstimate, larger: PointEstimate) -> None:
    for fit in (smaller, larger):
        require_plain_mle(fit, "gm.lr_test")
    first, second = smaller.question, larger.question
    if not _same_family(first.model.family, second.model.family):
        raise ValueError(
            f"gm.lr_test needs the same family in both fits, got {first.model.family.name} and "
            f"{second.model.family.name}. Use gm.compare across families."
        )
    if not np.array_equal(_mixing(smaller), _mixing(larger)):
        raise ValueError("gm.lr_test needs the same mixing variables in both fits.")
    require_same_data({"smaller": smaller, "larger": larger})
    if smaller.location_rule != larger.location_rule:
        raise ValueError(
            f"gm.lr_test needs the same location rule in both fits, got {smaller.location_rule!r} "
            f"and {larger.location_rule!r}."
        )
    moved = not np.array_equal(smaller.location.ravel(), larger.location.ravel())
    if moved and smaller.location_rule == "fixed":
        raise ValueError("gm.lr_test needs the same fixed location in both fits.")


def _mixing(fit: PointEstimate) -> Array:
    return np.zeros(0) if fit.question.mixing is None else np.sort(fit.question.mixing)


def _same_family(first: Family, second: Family) -> bool:
    """A family need not define equality, so its attributes are compared."""
    ours, theirs = vars(first), vars(second)
    return first == second or (
        type(first) is type(second)
        and ours.keys() == theirs.keys()
        and all(np.array_equal(ours[name], theirs[name]) for name in ours)
    )


def _added_parameters(smaller: PointEstimate, larger: PointEstimate) -> int:
    inner, outer = smaller.model.group, larger.model.group
    if isinstance(inner, Finite) or isinstance(outer, Finite):
        raise ValueError(
            "gm.lr_test does not apply to a Finite group, whose scatters form no manifold."
        )
    df = larger.n_params - smaller.n_params
    if df < 0 and is_nested(outer, inner, smaller.is_complex):
        raise ValueError(f"{outer} is nested in {inner}: give the smaller model first.")
    if df < 0 or not is_nested(inner, outer, smaller.is_complex):
        raise ValueError(
            f"{inner} is not nested in {outer}: it allows scatters that the other does not. Use "
            "gm.compare."
        )
    if df == 0:
        raise ValueError(
            f"{inner} and {outer} allow the same scatters, so there is nothing to test."
        )
    return df

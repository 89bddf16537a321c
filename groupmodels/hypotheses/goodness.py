"""gm.goodness_of_fit."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from groupmodels.distributions import Seed
from groupmodels.estimate import PointEstimate
from groupmodels.hypotheses.simulation import N_SIM, Replicate, simulate, simulated_pvalue
from groupmodels.inference.chart import Chart
from groupmodels.inference.requirements import require_plain_mle
from groupmodels.inference.tails import log_tails
from groupmodels.numerics.linalg import TINY, Array


@dataclass(frozen=True, eq=False)
class GoodnessOfFit:
    """The result of `goodness_of_fit`.

    Attributes
    ----------
    statistic
        The Anderson-Darling distance.
    pvalue
        From the simulated null; it is never below 1 / (n_sim + 1).
    null
        The statistic of each replicate.
    """

    statistic: float
    pvalue: float
    n_sim: int
    null: Array = field(repr=False)


def goodness_of_fit(
    fit: PointEstimate, data: Any, *, n_sim: int = N_SIM, rng: Seed = None
) -> GoodnessOfFit:
    """Test whether the Mahalanobis distances follow the law that the family gives them.

    With F that law and t_1 <= ... <= t_N the squared distances, the statistic is

        A^2 = -N - sum_i [(2 i - 1) log F(t_i) + (2 N + 1 - 2 i) log (1 - F(t_i))] / N.

    Each replicate is drawn from the fit and fitted again, so the p-value allows for everything
    that was estimated. The test sees the tails; to test the group, use `lr_test`.

    Parameters
    ----------
    fit, data
        A fit, and the data that was fitted.
    n_sim
        The number of replicates; each costs one fit.
    rng
        A seed or a generator.

    Examples
    --------
    >>> import groupmodels as gm
    >>> data = gm.distribution("laplace", np.eye(3)).rvs(200, rng=0)
    >>> goodness_of_fit(gm.fit(data, "gaussian"), data, n_sim=19, rng=0).pvalue
    0.05
    """
    require_plain_mle(fit, "gm.goodness_of_fit")

    def replicated(replicate: Replicate) -> float:
        return _anderson_darling(replicate.refit(fit), replicate.data)

    statistic = _anderson_darling(fit, data)
    null = simulate(fit, replicated, n_sim, rng)
    return GoodnessOfFit(statistic, simulated_pvalue(statistic, null), n_sim, null)


def ranked_distances(fit: PointEstimate, data: Any) -> tuple[Array, Array, Array]:
    """The squared distances of the fitted data, ascending; their weights; their mid-levels."""
    t, weights = fit.problem(data).distances(fit.element)
    order = np.argsort(t)
    t, weights = t[order], weights[order]
    return t, weights, (np.cumsum(weights) - weights / 2) / weights.sum()


def _anderson_darling(fit: PointEstimate, data: Any) -> float:
    t, weights, levels = ranked_distances(fit, data)
    below, above = log_tails(Chart(fit).radial, np.maximum(t, TINY))
    return float(-weights @ (1 + 2 * levels * below + 2 * (1 - levels) * above))

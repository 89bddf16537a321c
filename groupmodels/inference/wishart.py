"""The exact laws of the Gaussian estimates under the general group."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from groupmodels.estimate import PointEstimate
from groupmodels.groups import General
from groupmodels.inference.chart import Chart
from groupmodels.inference.requirements import require_plain_mle


@dataclass(frozen=True)
class SamplingDistribution:
    """The laws of the two estimates, which are independent, if the fitted parameters are true.

    Attributes
    ----------
    mean
        ``scipy.stats.multivariate_normal(m, Sigma / N)`` for the raveled location; None if that
        was fixed.
    scatter
        ``scipy.stats.wishart(N - 1, Sigma / N)``; with a fixed location it has N degrees of
        freedom.
    """

    mean: Any
    scatter: Any


def sampling_distribution(fit: PointEstimate) -> SamplingDistribution:
    """The normal and the Wishart law at the estimate."""
    from scipy import stats

    require_plain_mle(fit, "The sampling distribution")
    if not (Chart(fit).radial.quadratic and isinstance(fit.model.group, General)) or fit.is_complex:
        raise ValueError(
            "The sampling distribution is normal and Wishart only for real Gaussian data under the "
            f"general group, not for {'complex ' * fit.is_complex}{fit.model}. Use fit.intervals()."
        )
    estimated = fit.location_rule != "fixed"
    if (freedom := fit.n_obs - estimated) <= fit.model.group.dim - 1:
        raise ValueError(
            f"The weights sum to {fit.n_obs:.3g}, too few observations for a Wishart law. Weights "
            "are frequencies: scale them to sum to the number of observations."
        )
    # Given the root, SciPy makes no rank test, which columns in different units would fail.
    root = stats.Covariance.from_cholesky(fit.distribution.roots[0] / np.sqrt(fit.fingerprint.mass))
    return SamplingDistribution(
        stats.multivariate_normal(fit.location.ravel(), root) if estimated else None,
        stats.wishart(freedom, fit.scatter / fit.n_obs),
    )

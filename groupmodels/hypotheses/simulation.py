"""The null law of a statistic, by drawing data from a fit and fitting it again."""

import operator
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from groupmodels import fitter
from groupmodels.distributions import Seed
from groupmodels.errors import ConvergenceError, NoMLEError, NonUniqueMLEWarning
from groupmodels.estimate import PointEstimate
from groupmodels.inference.chart import Chart
from groupmodels.model import GroupModel
from groupmodels.numerics.linalg import Array

N_SIM = 499
"""The default: p-values are multiples of 0.002, so the levels 5% and 1% are met exactly."""
MAX_VALUES = 2**27
"""The largest replicate: 1 GB of doubles."""
SPARE_DRAWS = 20
"""The simulation gives up once the failures outnumber the successes by this many."""
TIE = 1e-7
"""Statistics this close, in relative terms, are equal within the accuracy of a fit."""


@dataclass(frozen=True)
class Replicate:
    """Data drawn from a fit, about the location 0."""

    data: Array
    mixing: Array | None

    def refit(self, like: PointEstimate) -> PointEstimate:
        """Fit the same model, estimating again whatever was estimated."""
        location = 0 if like.location_rule == "fixed" else None
        return fitter.fit(self.data, like.question.model, location=location, mixing=self.mixing)


def simulate(
    fit: PointEstimate, statistic: Callable[[Replicate], float], n_sim: int, rng: Seed
) -> Array:
    """The statistic of ``n_sim`` replicates.

    The observed data had an MLE, so a replicate without one is drawn again.
    """
    if operator.index(n_sim) < 1:
        raise ValueError(f"n_sim must be a positive number of replicates, got {n_sim}.")
    draw, generator = _sampler(fit), np.random.default_rng(rng)
    values: list[float] = []
    failures = 0
    with warnings.catch_warnings(action="ignore", category=NonUniqueMLEWarning):
        while len(values) < n_sim:
            try:
                values.append(statistic(draw(generator)))
            except (NoMLEError, ConvergenceError) as error:
                failures += 1
                if failures > len(values) + SPARE_DRAWS:
                    raise ValueError(
                        f"The null cannot be simulated: most samples of size {fit.n_obs:,.0f} from "
                        f"{fit.model} have no MLE. Use more samples or smaller groups."
                    ) from error
    return np.array(values)


def simulated_pvalue(observed: float, null: Array) -> float:
    """(1 + the replicates at least as extreme) / (1 + n_sim), which holds its level exactly."""
    extreme = np.count_nonzero(null >= observed - TIE * (1 + abs(observed)))
    return float(1 + extreme) / (1 + len(null))


def _sampler(fit: PointEstimate) -> Callable[[np.random.Generator], Replicate]:
    """Weights count repeated rows, and known mixing variables stay as they are."""
    count, weights, mixing = round(fit.n_obs), fit.question.weights, fit.question.mixing
    if weights is not None and (weights != np.round(weights)).any():
        raise ValueError("The null can be simulated only if the weights are whole frequencies.")
    if count * fit.question.radial.dim > MAX_VALUES:
        raise ValueError(
            f"The null cannot be simulated: a replicate of {count:,} samples would exceed "
            f"{MAX_VALUES:,} values."
        )
    if mixing is not None and weights is not None:
        mixing = mixing.repeat(weights.astype(int))
    model = GroupModel(Chart(fit).radial.family, fit.model.group)
    law = replace(fit.distribution, model=model, location=np.zeros_like(fit.location))

    def draw(rng: np.random.Generator) -> Replicate:
        data = law.rvs(count, rng).reshape(count, -1)
        return Replicate(data if mixing is None else data * np.sqrt(mixing)[:, None], mixing)

    return draw

"""The fits for which a method means nothing, each refused with its reason."""

from groupmodels.estimate import PointEstimate
from groupmodels.groups import Finite
from groupmodels.inference.allowance import Allowance
from groupmodels.inference.chart import Chart

MAX_NOISE = 3.0
"""Beyond this, a factor's eigenvalues are off about tenfold, and no expansion about it holds."""


def require_fit(fit: object, what: str) -> None:
    """Refuse anything but a fit."""
    if not isinstance(fit, PointEstimate):
        raise TypeError(f"{what} takes results of gm.fit, got {type(fit).__name__}.")


def require_plain_mle(fit: PointEstimate, what: str) -> None:
    """Refuse a posterior mode, and a fit to data with missing cells."""
    require_fit(fit, what)
    if reason := _not_plain(fit):
        raise ValueError(f"{what} does not apply: {reason}")


def require_same_data(fits: dict[str, PointEstimate]) -> None:
    """Refuse fits whose likelihoods are of different data."""
    (first_name, first), *others = fits.items()
    for name, fit in others:
        same_cells = (fit.is_complex, fit.n_missing) == (first.is_complex, first.n_missing)
        if not (same_cells and fit.fingerprint.matches(first.fingerprint)):
            raise ValueError(
                f"{first_name} and {name} are fits of different data (or weights), so their "
                "likelihoods cannot be compared."
            )


def why_no_errors(fit: PointEstimate) -> str | None:
    """Why the fit has no standard errors; None if it has them."""
    if reason := _not_plain(fit):
        return reason
    if not fit.stability.mle_unique:
        return "the MLE is not known to be unique, so the data may not identify the parameters."
    if isinstance(fit.model.group, Finite):
        return "a Finite group picks one of finitely many scatters, so there is no curvature."
    if fit.n_obs <= (fit.location_rule != "fixed"):
        return (
            f"the weights sum to {fit.n_obs:.3g}, which leaves no degrees of freedom. Weights are "
            "frequencies: scale them to sum to the number of observations."
        )
    if fit.location_rule == "mean" and fit.question.mixing is None:
        family = fit.model.family
        if family.covariance_ratio(fit.question.radial.dim) == float("inf"):
            return f"the sample mean has no finite variance under {family.name}."
    if len(fit.element) > 1 and Allowance(Chart(fit)).noise.max() > MAX_NOISE:
        return (
            "there are barely enough samples for an MLE, so the factors are almost all noise. Use "
            "more samples, or a smaller group."
        )
    return None


def _not_plain(fit: PointEstimate) -> str | None:
    if fit.prior:
        return (
            "this is a MAP, which its prior biases. Fit without prior=, or draw from the "
            "posterior with gm.sample."
        )
    if fit.n_missing:
        return (
            f"the fit has {fit.n_missing:,} missing cells, and the method assumes complete "
            "samples. Fit the complete samples alone; gm.compare takes fits with missing cells."
        )
    return None

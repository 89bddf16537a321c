"""The short text that a fit prints as."""

import numpy as np

from groupmodels.data.labels import Labels
from groupmodels.estimate import PointEstimate, correlation_of
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array

LOCATION_RULES = {
    "fixed": "fixed",
    "mean": "sample mean",
    "joint": "joint maximum with the scatter",
    "robust": "robust plug-in: a mean with far samples down-weighted (no reliable joint MLE)",
}
LOCAL_MAXIMUM = "This is a local maximum; existence and uniqueness of an MLE are unknown."
MAX_CORRELATED = 2000
"""Printing looks for the strongest correlations only in factors up to this size."""


def overview(fit: PointEstimate) -> str:
    """What was fitted, how well, and the most striking features of each factor."""
    shape = " x ".join(map(str, fit.labels.shape)) or "1"
    method = "Local maximum" if fit.n_missing else "MLE"
    if fit.prior:
        method = f"MAP with a prior worth {float(fit.prior.strength):.3g} observations"
    rows = [
        ("data", f"{fit.n_obs:,.10g} {'complex ' * fit.is_complex}samples of size {shape}"),
        ("location", describe_location(fit)),
        (
            "log-likelihood",
            f"{fit.loglik:,.3f}" + " (complete data)" * (fit.question.mixing is not None),
        ),
        ("parameters", f"{fit.n_params:,}   AIC {fit.aic:,.1f}   BIC {fit.bic:,.1f}"),
    ]
    if fit.n_missing:
        rows.append(("missing", f"{fit.n_missing:,} cell{'s' * (fit.n_missing > 1)}"))
    verdict = LOCAL_MAXIMUM if fit.n_missing else fit.stability.headline
    rows.append(("stability", f"{fit.stability.label}. {verdict}"))
    for axis, root in enumerate(fit.distribution.roots):
        if len(root) > 1:
            features = _features(root, fit.factor_labels, axis, relative=len(fit.element) > 1)
            rows += zip([fit.factor_labels.dim(axis), ""], features)
    if fit.model.group.dim == 1:
        rows.append(("scale", f"{np.sqrt(fit.variances.item()):.4g}"))
    width = max(len(name) for name, _ in rows)
    return "\n".join(
        [f"{method}: {fit.model}", *(f"  {name:<{width}}  {text}" for name, text in rows)]
    )


def describe_location(fit: PointEstimate) -> str:
    """How the location was found."""
    text = LOCATION_RULES[fit.location_rule]
    if fit.location_rule == "mean" and fit.question.mixing is not None:
        return "mean weighted by 1/W"
    if fit.location_rule == "mean" and fit.n_missing:
        text = "Gaussian EM mean"
    if fit.location_rule == "mean" and not fit.model.family.quadratic:
        return f"{text} (a plug-in, not an MLE)"
    return text


def _features(root: Array, labels: Labels, axis: int, relative: bool) -> list[str]:
    names = labels.along(axis)
    scales = np.sqrt(linalg.column_squares(root.T))
    if relative:
        scales = scales / np.exp(np.log(scales).mean())
    low, high = (
        f"{scales[i]:.3g} ({names[i]})" for i in (int(scales.argmin()), int(scales.argmax()))
    )
    features = [f"{'relative ' * relative}scales from {low} to {high}"]
    if root.ndim == 2 and len(root) <= MAX_CORRELATED:
        first, second = np.triu_indices(len(root), 1)
        values = correlation_of(root @ linalg.adjoint(root))[first, second]
        top = np.argsort(-np.abs(values), kind="stable")[:3]
        pairs = (f"{names[first[k]]}-{names[second[k]]} {values[k]:.2f}" for k in top)
        features.append(f"strongest correlations {', '.join(pairs)}")
    return features

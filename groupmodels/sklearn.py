"""Estimators for scikit-learn. They need the ``sklearn`` extra."""

from contextlib import suppress
from dataclasses import replace
from math import prod
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax

from groupmodels.data.labels import Labels
from groupmodels.data.moments import scan
from groupmodels.data.passes import Rows
from groupmodels.data.reading import Dataset, read
from groupmodels.errors import ConvergenceError, NoMLEError
from groupmodels.fitter import fit
from groupmodels.fitting.prior import Shrinkage
from groupmodels.groups import Diagonal
from groupmodels.model import GroupLike, ModelLike, resolve_model
from groupmodels.numerics.linalg import Array
from groupmodels.result import Fit

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "groupmodels.sklearn needs scikit-learn: pip install scikit-learn."
    ) from error

__all__ = ["GroupCovariance", "GroupDiscriminant"]

type Strength = float | Literal["auto"] | None

_ARRAYS = {"allow_nd": True, "dtype": [np.float64, np.float32]}
"""Single precision is kept, because the verdict on a fit follows the rounding of its input."""
LOG_DENSITY_LIMIT = 1e300
"""Stands in for an infinite log-density, so that classes can still be compared."""


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """What both estimators share: reading samples, and calling the fit."""

    model: ModelLike
    group: GroupLike
    shape: tuple[int, ...] | None
    prior_strength: Strength

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _shaped(self, X: Array) -> Array:
        if self.shape is None:
            return X
        if X.shape[1:] not in (tuple(self.shape), (prod(self.shape),)):
            raise ValueError(f"Samples of shape {X.shape[1:]} cannot have shape={self.shape}.")
        return X.reshape(len(X), *self.shape)

    def _training_set(self, X: Array) -> Dataset:
        dataset = read(self._shaped(X))
        self.shape_ = dataset.shape
        if len(dataset.shape) == 1 and hasattr(self, "feature_names_in_"):
            names = tuple(self.feature_names_in_)
            return replace(dataset, labels=Labels(dataset.shape, (None,), (names,)))
        return dataset

    def _new_samples(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        samples = self._shaped(validate_data(self, X, reset=False, **_ARRAYS))
        if samples.shape[1:] != self.shape_:
            raise ValueError(f"Expected samples of shape {self.shape_}, got {samples.shape[1:]}.")
        return samples

    def _fit(self, dataset: Dataset, location: Any = None, context: str = "") -> Fit:
        prior = None if self.prior_strength is None else Shrinkage(self.prior_strength)
        try:
            return fit(dataset, self.model, group=self.group, location=location, prior=prior)
        except (NoMLEError, ConvergenceError) as failure:
            failure.add_note(f"{context}In {type(self).__name__}, prior_strength= sets the prior.")
            raise


class GroupCovariance(_Estimator):
    """A covariance estimator for vector, matrix or tensor samples.

    Parameters
    ----------
    model, group, location
        As in `groupmodels.fit`.
    shape
        The shape of one sample, if the rows of ``X`` are raveled matrices or tensors, as they are
        after most steps of a pipeline. Otherwise ``X`` may have more than two axes.
    prior_strength
        The strength of a `groupmodels.Shrinkage`, in observations, or ``"auto"``; None for the MLE.

    Attributes
    ----------
    result_ : Fit
        The whole fit, with its factors, stability report and intervals.
    location_ : ndarray
        The location of the raveled sample.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((50, 6))
    >>> estimator = GroupCovariance("matrix_normal", shape=(2, 3)).fit(X)
    >>> estimator.covariance_.shape, [factor.shape for factor in estimator.result_.factors]
    ((6, 6), [(2, 2), (3, 3)])
    """

    def __init__(
        self,
        model: ModelLike = "gaussian",
        *,
        group: GroupLike = None,
        shape: tuple[int, ...] | None = None,
        location: Any = None,
        prior_strength: Strength = None,
    ) -> None:
        self.model = model
        self.group = group
        self.shape = shape
        self.location = location
        self.prior_strength = prior_strength

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit the model to the samples on axis 0; ``y`` is ignored."""
        least = 2 if self.location is None else 1
        samples = validate_data(self, X, ensure_min_samples=least, **_ARRAYS)
        self.result_ = self._fit(self._training_set(samples), self.location)
        self.location_ = self.result_.location.ravel()
        return self

    @property
    def covariance_(self) -> Array:
        """The covariance of the raveled sample, formed when it is asked for."""
        check_is_fitted(self)
        return self.result_.covariance

    @property
    def precision_(self) -> Array:
        """The inverse of `covariance_`."""
        ratio = self.covariance_[0, 0] / self.result_.variances.flat[0]
        return np.asarray(self.result_.precision / ratio)

    def mahalanobis(self, X: ArrayLike) -> Array:
        """The distances under the scatter; squared, as everywhere in scikit-learn."""
        samples = self._new_samples(X)
        return np.asarray(self.result_.distribution.mahalanobis(samples) ** 2)

    def score_samples(self, X: ArrayLike) -> Array:
        """The log-density of each sample."""
        samples = self._new_samples(X)
        return np.asarray(self.result_.distribution.logpdf(samples))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean log-density, which is comparable across families and groups."""
        return float(self.score_samples(X).mean())


class GroupDiscriminant(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Bayes' rule with one elliptical law per class, for vector, matrix or tensor samples.

    Parameters
    ----------
    model, group, shape, prior_strength
        As in `GroupCovariance`.
    kind
        ``"quadratic"`` fits each class on its own. ``"linear"`` centres each class and fits one
        scatter to all. The centre is the class mean; for a family whose location is not a mean,
        such as the Student-t, it is that of the class's own fit with a diagonal scatter.
    priors
        The class probabilities, in the order of ``classes_``; by default, their frequencies.

    Attributes
    ----------
    classes_, priors_ : ndarray
        The sorted labels, and their probabilities.
    distributions_ : list of Distribution
        The law of each class.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> round(GroupDiscriminant(kind="quadratic").fit(X, y).score(X, y), 2)
    0.98
    """

    def __init__(
        self,
        model: ModelLike = "gaussian",
        *,
        kind: Literal["linear", "quadratic"] = "linear",
        group: GroupLike = None,
        shape: tuple[int, ...] | None = None,
        priors: ArrayLike | None = None,
        prior_strength: Strength = None,
    ) -> None:
        self.model = model
        self.kind = kind
        self.group = group
        self.shape = shape
        self.priors = priors
        self.prior_strength = prior_strength

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the laws of the classes."""
        if self.kind not in ("linear", "quadratic"):
            raise ValueError(f"kind must be 'linear' or 'quadratic', got {self.kind!r}.")
        samples, y = validate_data(self, X, y, ensure_min_samples=2, **_ARRAYS)
        check_classification_targets(y)
        self.classes_, which, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(counts) < 2:
            raise ValueError("A discriminant needs at least two classes; y has one class.")
        self.priors_ = self._class_probabilities(counts)
        dataset = self._training_set(samples)
        members = [np.flatnonzero(which == k) for k in range(len(counts))]
        values = dataset.values
        classes = [replace(dataset, values=values.take(rows, 0), index=rows) for rows in members]
        if self.kind == "quadratic":
            self.distributions_ = [
                self._fit(part, context=f"This is class {label}. ").distribution
                for part, label in zip(classes, self.classes_)
            ]
            return self
        centres = np.array([self._centre(part) for part in classes])
        # Residuals about a typical value keep the size, and so the rounding, of the raw data.
        origin = centres.mean(axis=0)
        residuals = centres.take(which, 0)
        np.subtract(values, residuals, out=residuals)
        residuals += origin
        pooled = replace(dataset, values=residuals)
        if counts.min() == 1 and not resolve_model(self.model, self.shape_).family.quadratic:
            # A class of one has a residual of zero, which a density with a pole cannot take.
            rows = np.flatnonzero(counts[which] > 1)
            pooled = replace(dataset, values=residuals[rows], index=rows)
        law = self._fit(pooled, origin, "This is the scatter within classes. ").distribution
        self.distributions_ = [replace(law, location=centre) for centre in centres]
        return self

    def _class_probabilities(self, counts: Array) -> Array:
        if self.priors is None:
            return np.asarray(counts / counts.sum())
        priors = np.array(self.priors, dtype=float)
        if priors.shape != counts.shape or (priors < 0).any() or not np.isclose(priors.sum(), 1):
            raise ValueError(
                f"priors must be {len(counts)} probabilities that sum to 1, got {self.priors}."
            )
        return priors

    def _centre(self, part: Dataset) -> Array:
        model = resolve_model(self.model, part.shape, self.group)
        dim, values = model.group.dim, part.values
        if model.family.heaviest(dim).location_rule(dim) == "joint" and len(values) > 2:
            # The weak prior lets a column be constant within one class.
            with suppress(NoMLEError):
                return fit(part, model.family, group=Diagonal(dim), prior=Shrinkage(1)).location
        return scan(part, Rows.of(values)).mean.reshape(part.shape)

    def _log_joint(self, X: ArrayLike) -> Array:
        samples = self._new_samples(X)
        densities = np.array([law.logpdf(samples) for law in self.distributions_]).T
        with np.errstate(divide="ignore"):
            return np.asarray(
                densities.clip(-LOG_DENSITY_LIMIT, LOG_DENSITY_LIMIT) + np.log(self.priors_)
            )

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """The logarithm of each class's posterior probability."""
        return np.asarray(log_softmax(self._log_joint(X), axis=1))

    def predict_proba(self, X: ArrayLike) -> Array:
        """The posterior probability of each class."""
        return np.asarray(np.exp(self.predict_log_proba(X)))

    def decision_function(self, X: ArrayLike) -> Array:
        """The log-posteriors; for two classes, the log-odds of the second."""
        scores = self.predict_log_proba(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> Array:
        """The most probable class."""
        best = self._log_joint(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

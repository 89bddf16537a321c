"""A point estimate, and what follows from it directly."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from groupmodels.data.labels import Labels
from groupmodels.data.moments import Fingerprint
from groupmodels.data.reading import read
from groupmodels.distributions import Distribution, Seed
from groupmodels.fitting.joint import LocationRule
from groupmodels.fitting.prior import Shrinkage
from groupmodels.model import GroupModel
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array, Element
from groupmodels.problem import Problem
from groupmodels.question import Question
from groupmodels.verdicts.report import StabilityReport

if TYPE_CHECKING:
    import xarray


@dataclass(frozen=True, eq=False, repr=False)
class PointEstimate:
    """The parameters at the maximum. It keeps a fingerprint of the data, never the data.

    Attributes
    ----------
    model
        The group, and the family with its parameters at their estimates.
    location
        The centre, in the shape of an observation.
    element
        The maximising g, one matrix per factor (or the diagonal of one); the precision is g* g.
    loglik
        The log-likelihood with all its constants; with ``mixing``, the complete-data one.
    n_obs
        The number of observations: the sum of the weights.
    n_iter
        The sweeps and Newton steps taken.
    stability
        Whether the MLE exists and is unique.
    location_rule
        ``"fixed"``; ``"mean"``; ``"joint"``, the MLE along with the scatter; or ``"robust"``, a
        mean with far samples down-weighted, where the joint MLE does not exist.
    free_parameters
        The family's parameters that were estimated, with their ranges.
    prior
        For a MAP, the prior with the strength that was used.
    n_missing
        The number of cells that ``missing="em"`` left out of the likelihood.
    question
        The model, location, weights and mixing as they were asked for.
    """

    model: GroupModel
    location: Array
    element: Element
    loglik: float
    n_obs: float
    n_iter: int
    stability: StabilityReport
    location_rule: LocationRule
    question: Question
    labels: Labels
    fingerprint: Fingerprint
    free_parameters: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    prior: Shrinkage | None = None
    n_missing: int = 0

    def __post_init__(self) -> None:
        # Much is derived from these, so a change in place must not go unnoticed.
        for array in (self.location, *self.element):
            np.asarray(array).flags.writeable = False

    @property
    def is_complex(self) -> bool:
        """Whether the data was complex."""
        return self.question.is_complex

    @cached_property
    def factor_labels(self) -> Labels:
        """The labels along each factor."""
        return self.labels.regrouped(self.model.group.shape)

    @cached_property
    def distribution(self) -> Distribution:
        """The fitted law."""
        return self._law(self.element)

    def _law(self, g: Element) -> Distribution:
        first, *others = map(linalg.triangular, g)
        scales = [np.exp(linalg.log_abs_det(linalg.diagonal(part)) / len(part)) for part in others]
        element = (first * np.prod(scales), *(part / scale for part, scale in zip(others, scales)))
        return Distribution(self.model, element, self.location, self.labels, self.is_complex)

    @property
    def factors(self) -> Element:
        """The Kronecker factors of the scatter; all but the first have determinant 1."""
        return self.distribution.factors

    @property
    def scatter(self) -> Array:
        """The scatter of ``y.ravel()``: the Kronecker product of `factors`."""
        return self.distribution.scatter

    @property
    def covariance(self) -> Array:
        """The covariance of ``y.ravel()``; for complex data, E[y y*]."""
        ratio = self.model.family.covariance_ratio(self.question.radial.dim)
        if ratio == np.inf:
            raise ValueError(f"{self.model.family.name} has no finite covariance; use the scatter.")
        return ratio * self.scatter

    @property
    def precision(self) -> Array:
        """The inverse of `scatter`."""
        parts = (linalg.product(linalg.adjoint(part), part) for part in self.element)
        return linalg.kron(tuple(map(linalg.hermitian_part, parts)))

    @property
    def variances(self) -> Array:
        """The diagonal of `scatter`, in the shape of an observation."""
        diagonals = (linalg.column_squares(root.T) for root in self.distribution.roots)
        return np.reshape(reduce(np.multiply.outer, diagonals), self.labels.shape)

    @property
    def factor_correlations(self) -> Element:
        """Each factor, scaled to a unit diagonal."""
        return tuple(map(correlation_of, self.factors))

    @property
    def correlation(self) -> Array:
        """The scatter, scaled to a unit diagonal."""
        return linalg.kron(self.factor_correlations)

    @property
    def n_params(self) -> int:
        """The number of real parameters that were estimated."""
        located = self.question.radial.dim if self.location_rule != "fixed" else 0
        return self.model.group.n_params(self.is_complex) + located + len(self.free_parameters)

    @property
    def aic(self) -> float:
        """Akaike's information criterion; lower is better."""
        return 2 * self.n_params - 2 * self.loglik

    @property
    def bic(self) -> float:
        """The Bayesian information criterion; lower is better."""
        return float(np.log(self.n_obs)) * self.n_params - 2 * self.loglik

    def problem(self, data: Any) -> Problem:
        """The fitted likelihood on its data, which must be the data that was fitted."""
        if self.n_missing:
            raise ValueError("This needs a fit of complete data, not one with missing='em'.")
        dataset, question = read(data), self.stability.question
        if question.suits(dataset):
            problem = question.pose(dataset)
            if self.fingerprint.matches(Fingerprint.of(problem.samples.moments)):
                return problem
        raise ValueError("This is not the data that was fitted.")

    def other_mles(self, data: Any, n: int = 5, rng: Seed = None) -> list[Distribution]:
        """Laws with the same likelihood: n at random, or all if they are finitely many.

        They are the images of this one under the data's stabiliser (Theorems 3.7 and 3.11). A
        unique MLE gives a list of one.
        """
        if self.prior or self.stability.certificate is None:
            raise ValueError("Only a maximum-likelihood fit of complete data has other MLEs.")
        found = self.stability.certificate.maximisers(
            self.problem(data), n, np.random.default_rng(rng)
        )
        return [self._law(g) for g in found]

    def to_xarray(self) -> "xarray.Dataset":
        """The location and the factors ``factor_0``, ``factor_1``, ..., with the data's labels.

        A factor along the axis ``x`` has the dimensions ``x`` and ``x_bis``.
        """
        import xarray

        variables = {"location": xarray.DataArray(self.location, self.labels.axes())}
        for j, (name, values) in enumerate(self.factor_labels.axes()):
            variables[f"factor_{j}"] = xarray.DataArray(
                self.factors[j], [(name, values), (f"{name}_bis", values)]
            )
        attributes = {"model": str(self.model), "loglik": self.loglik, "n_obs": self.n_obs}
        return xarray.Dataset(variables, attrs=attributes)


def correlation_of(scatter: Array) -> Array:
    """A scatter, scaled to a unit diagonal."""
    correlation = linalg.congruence(scatter.diagonal().real ** -0.5, scatter)
    np.fill_diagonal(correlation, 1)
    return correlation

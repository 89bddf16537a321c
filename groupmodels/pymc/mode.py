"""The posterior mode, from the native solvers: the point at which a model is whitened."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from groupmodels.data.reading import Dataset, read
from groupmodels.errors import ConvergenceError, NoMLEError
from groupmodels.families import Family
from groupmodels.fitting.analysis import posed, report_on
from groupmodels.fitting.joint import optimize
from groupmodels.fitting.prior import Shrinkage
from groupmodels.geometry.penalty import Penalty
from groupmodels.model import GroupLike, ModelLike
from groupmodels.numerics.linalg import Array, Element
from groupmodels.problem import Problem
from groupmodels.pymc.charts import require_supported
from groupmodels.pymc.priors import KLPrior, default_penalty, require_proper
from groupmodels.question import Question

type PriorLike = Shrinkage | KLPrior | None


@dataclass(frozen=True, eq=False)
class Mode:
    """The data, the prior, and where their product is greatest.

    Attributes
    ----------
    problem
        With the location, and any free parameters of the family, at their values in the mode.
    values
        The observations, in double precision.
    location_rule
        How the posterior treats the location.
    family
        As it was given, with its free parameters still free.
    """

    problem: Problem
    penalty: Penalty
    element: Element
    values: Array
    location_rule: Literal["fixed", "mean", "sampled"]
    family: Family

    @classmethod
    def find(
        cls, data: Any, model: ModelLike, group: GroupLike, location: Any, prior: PriorLike
    ) -> "Mode":
        """Check the arguments of a public call, and maximise."""
        if prior is not None and not isinstance(prior, Shrinkage | KLPrior):
            raise TypeError(f"prior must be None, a gm.Shrinkage or a KLPrior, got {prior!r}.")
        dataset = read(data)
        question = Question.read(dataset, model, group, location)
        require_supported(question.model.group, dataset.is_complex)
        with posed(dataset, question) as plain:
            if isinstance(prior, Shrinkage):
                prior = prior.resolved(dataset, question, plain)
            penalty = prior.penalty(plain) if prior else default_penalty(plain, optimize(plain))
            require_proper(plain, penalty)
            outcome = optimize(replace(plain, penalty=penalty))
            g, verdict = outcome.solution.element, outcome.verdict
            if g is None or not verdict.exists:
                report = report_on(question, optimize(plain), capacity=False)
                if verdict.exists is None:
                    message = f"The posterior mode was not found. {verdict.reason}"
                    raise ConvergenceError(message, report, g)
                reason = f"{verdict.reason} No prior makes up for that."
                raise NoMLEError(replace(report, reason=reason, remedies=verdict.remedies))
        values, family = np.array(dataset.values, dtype=float), plain.radial.family
        if outcome.rule == "fixed":
            return cls(outcome.problem, penalty, g, values, "fixed", family)
        plugged = outcome.rule == "mean" and not plain.radial.quadratic
        return cls(outcome.problem, penalty, g, values, "mean" if plugged else "sampled", family)

    @property
    def dataset(self) -> Dataset:
        """The data as it was given."""
        return self.problem.samples.dataset

    @property
    def location(self) -> Array:
        """The location, in the shape of an observation."""
        return self.problem.samples.location.reshape(self.dataset.shape)

    @property
    def stiffness(self) -> float:
        """The curvature of minus the log-posterior along the logarithm of the scale of g."""
        traces = sum(term.value for term in self.penalty.terms(self.element))
        return 2 * (self.problem.sums(self.element, ()).slope + traces)

"""gm.fit."""

import warnings
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from groupmodels.data.moments import Fingerprint
from groupmodels.data.reading import read
from groupmodels.errors import ConvergenceError, NoMLEError, NonUniqueMLEWarning
from groupmodels.fitting.analysis import posed, report_on
from groupmodels.fitting.joint import Outcome, optimize
from groupmodels.fitting.prior import Shrinkage
from groupmodels.fitting.solving import SolverLike, chosen_solver
from groupmodels.model import GroupLike, GroupModel, ModelLike
from groupmodels.numerics.linalg import Element
from groupmodels.question import Question
from groupmodels.result import Fit
from groupmodels.solver import Solver
from groupmodels.verdicts.report import StabilityReport

NAMED_SOLVER_RESIDUAL = 1e-6
"""A solver that was asked for by name must bring the gradient below this."""


def fit(
    data: Any,
    model: ModelLike = "gaussian",
    *,
    group: GroupLike = None,
    location: Any = None,
    weights: Any = None,
    mixing: Any = None,
    missing: Literal["em"] | None = None,
    prior: Shrinkage | None = None,
    solver: SolverLike = "auto",
) -> Fit:
    """Find the maximum-likelihood estimate, and prove that it is one.

    Parameters
    ----------
    data
        Samples on axis 0: an array, nested lists, a pandas or xarray object, a memory map or a
        Dask array, of any real or complex dtype. It is never modified.
    model
        ``"gaussian"``, ``"laplace"``, ``"student_t"``, ``"matrix_normal"``, ``"matrix_laplace"``,
        another registered name, a `Family` or a `GroupModel`.
    group
        A tuple with one group or name (``"general"``, ``"diagonal"``, ``"isotropic"``) per axis;
        or one `Group` for the raveled observation; or, for vectors, one name. The default is one
        full factor per axis.
    location
        A fixed number or array; None to estimate it.
    weights
        Frequencies: 2 is a repeated row, 0 a dropped one.
    mixing
        The known mixing variable W of each sample, for the complete-data likelihood.
    missing
        With ``"em"``, maximise the likelihood of the cells that are not NaN or masked. If there
        are gaps, the result is a local maximum, with no proof that it is the global one.
    prior
        With a `Shrinkage`, find the posterior mode instead.
    solver
        ``"auto"``, a registered name or a `Solver`.

    Raises
    ------
    NoMLEError
        If the likelihood has no maximum.
    ConvergenceError
        If the precision of the data cannot tell, or the iterations run out.

    Warns
    -----
    NonUniqueMLEWarning
        If other estimates have the same likelihood.

    Examples
    --------
    >>> import groupmodels as gm
    >>> round(gm.fit(gm.datasets.fx_returns(), "laplace").loglik, 4)
    -16115.7494
    """
    if prior is not None and not isinstance(prior, Shrinkage):
        raise TypeError(
            f"prior must be None or a gm.Shrinkage, got {prior!r}. gm.sample takes other priors."
        )
    if missing is not None and not (isinstance(missing, str) and missing == "em"):
        raise ValueError(f"missing must be None or 'em', got {missing!r}.")
    dataset = read(data)
    question = Question.read(dataset, model, group, location, weights, mixing)
    if missing:
        from groupmodels.missing import em, incomplete

        if incomplete.count_missing(dataset, question.weights):
            return Fit(**vars(em.fit_observed(dataset, question, prior, solver)))
    with posed(dataset, question) as plain:
        prior = prior and prior.resolved(dataset, question, plain)
        problem = replace(plain, penalty=prior.penalty(plain)) if prior else plain
        named = chosen_solver(solver, problem)
        outcome = optimize(problem)
        # The report is always on the likelihood, whether or not a prior has made up for it.
        likelihood = optimize(plain) if prior else outcome
        report = report_on(question, likelihood, capacity=False)
        g = _require_maximum(outcome, report)
        if named:
            outcome = _solve_again(named, outcome, report)
            g = _require_maximum(outcome, report)
        loglik = _loglik(question, outcome, g)
    if not outcome.verdict.unique:
        message = f"{report}\nThis fit is one of the MLEs; fit.other_mles(data) gives others."
        warnings.warn(message, NonUniqueMLEWarning, stacklevel=2)
    problem, complete = outcome.problem, question.mixing is not None
    return Fit(
        model=question.model if complete else GroupModel(problem.radial.family, problem.group),
        location=problem.samples.location.reshape(dataset.shape).copy(),
        element=g,
        loglik=loglik,
        n_obs=problem.samples.count,
        n_iter=outcome.solution.n_iter,
        stability=report,
        location_rule=outcome.rule,
        question=question,
        labels=dataset.labels,
        fingerprint=Fingerprint.of(problem.samples.moments),
        free_parameters=dict(plain.radial.family.free_parameters()),
        prior=prior,
    )


def _require_maximum(outcome: Outcome, report: StabilityReport) -> Element:
    g, verdict = outcome.solution.element, outcome.verdict
    if verdict.exists and g is not None:
        return g
    if not outcome.problem.penalty:
        if report.mle_exists is False:
            raise NoMLEError(report)
        raise ConvergenceError(str(report), report, g)
    if verdict.exists is False:
        reason = f"{verdict.reason} No prior makes up for that."
        raise NoMLEError(replace(report, reason=reason, remedies=verdict.remedies))
    raise ConvergenceError(f"The posterior mode was not found. {verdict.reason}", report, g)


def _solve_again(solver: Solver, outcome: Outcome, report: StabilityReport) -> Outcome:
    """Run the user's solver from its own start, now that a maximum is known to exist."""
    problem = outcome.problem
    solution = solver.solve(problem)
    if solution.element is not None:
        vouched = solution.verdict and solution.verdict.exists
        if vouched or problem.residual(solution.element) < NAMED_SOLVER_RESIDUAL:
            return replace(outcome, solution=replace(solution, capacity=None))
    raise ConvergenceError(
        f"The solver {type(solver).__name__} stopped short of the maximum after "
        f"{solution.n_iter} iterations. The maximum exists, and solver='auto' finds it.",
        report,
        solution.element,
    )


def _loglik(question: Question, outcome: Outcome, g: Element) -> float:
    problem = outcome.problem
    samples = problem.samples
    if problem.objective.is_norm and outcome.solution.capacity is not None:
        # At the best scale the mean of t is the dimension, which saves a pass.
        log_det = samples.size / 2 * np.log(problem.objective.mass / outcome.solution.capacity)
        mean = problem.radial.log_density(np.array(float(samples.size)), log_det)
        loglik = samples.count * float(mean)
    else:
        loglik = problem.loglik(g)
    if question.mixing is not None:
        terms = question.radial.log_mixing_terms(question.mixing)
        loglik += float(terms.sum() if question.weights is None else question.weights @ terms)
    return loglik

"""The fit of ``missing="em"``."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from groupmodels.data.reading import Dataset
from groupmodels.errors import ConvergenceError
from groupmodels.estimate import PointEstimate
from groupmodels.families import Radial
from groupmodels.fitting.joint import LocationRule
from groupmodels.fitting.location import allows_joint
from groupmodels.fitting.prior import Shrinkage
from groupmodels.fitting.progress import progress_line
from groupmodels.fitting.solving import SolverLike, automatic_solvers, require_room
from groupmodels.geometry.units import equalize
from groupmodels.groups import Finite
from groupmodels.missing import refusals
from groupmodels.missing.incomplete import Incomplete, count_missing
from groupmodels.missing.likelihood import Iterate, Likelihood
from groupmodels.missing.maximum import Search
from groupmodels.model import GroupModel
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import Array, Element
from groupmodels.problem import Problem
from groupmodels.question import Question
from groupmodels.verdicts.report import Stability, StabilityReport

START_SWEEPS = 5
"""Enough to share the variances out among the factors; the search does the rest."""
LOCAL_MAXIMUM = (
    "This fit is a local maximum of the likelihood of the observed cells{prior}. No stability "
    "theory covers missing values, so there may be a higher one, or no global maximum."
)


def fit_observed(
    dataset: Dataset, question: Question, prior: Shrinkage | None, solver: SolverLike
) -> PointEstimate:
    """Find a strict local maximum of the likelihood of the observed cells."""
    _require_supported(question, prior, solver)
    data = Incomplete.read(dataset, question)
    refusals.require_located(data)
    refusals.require_variation(data)
    require_room(data.stand_in)
    if not prior:
        refusals.require_identified(data)
    with progress_line() as progress:
        problem = _penalized(replace(data.stand_in, progress=progress), prior)
        # A pair of a family and a group that complete data cannot be fitted with is refused alike.
        automatic_solvers(problem)
        search, point, rule = _locate_and_fit(data, problem, prior)
    model = GroupModel(search.likelihood.radial.family, problem.group)
    reason = LOCAL_MAXIMUM.format(prior=" times the prior" * bool(prior))
    return PointEstimate(
        model=model,
        location=(data.centre + point.shift).reshape(dataset.shape),
        element=point.g,
        loglik=point.loglik,
        n_obs=len(data.weights) if question.weights is None else problem.samples.count,
        n_iter=search.ascent.n_iter,
        stability=StabilityReport(
            replace(question, model=model), Stability.UNDECIDED, None, None, None, reason=reason
        ),
        location_rule=rule,
        question=question,
        labels=dataset.labels,
        fingerprint=data.fingerprint,
        free_parameters=dict(question.model.family.free_parameters()),
        prior=prior,
        n_missing=count_missing(dataset, question.weights),
    )


def _require_supported(question: Question, prior: Shrinkage | None, solver: SolverLike) -> None:
    unsupported = {
        "mixing=: leave it out to fit the observed-data likelihood": question.mixing is not None,
        "solver=: it has its own iteration": solver != "auto",
        "Shrinkage('auto'): give the strength as a number": prior and prior.strength == "auto",
        "a Finite group: drop the incomplete samples": isinstance(question.model.group, Finite),
    }
    for what, given in unsupported.items():
        if given:
            raise ValueError(f"missing='em' does not take {what}.")


def _penalized(problem: Problem, prior: Shrinkage | None) -> Problem:
    return replace(problem, penalty=prior.penalty(problem) if prior else None)


def _locate_and_fit(
    data: Incomplete, problem: Problem, prior: Shrinkage | None
) -> tuple[Search, Iterate, LocationRule]:
    """Fit with the location fixed, or free; failing that, at the Gaussian EM mean."""
    radial, shift, g = problem.radial, np.zeros_like(data.centre), _first_guess(data)
    if not data.question.estimated:
        return *_maximize(data, problem, g, shift, located=False), "fixed"
    if radial.quadratic:
        return *_maximize(data, problem, g, shift, located=True), "joint"
    rule: LocationRule = radial.heaviest.family.location_rule(radial.dim)
    if rule == "joint":
        if allows_joint(problem):
            with suppress(ConvergenceError):
                return *_maximize(data, problem, g, shift, located=True), rule
        rule = "robust"
    weighted = replace(data, weights=data.weights * _caps(data)) if rule == "robust" else data
    norm = Radial.norm(radial.size, radial.is_complex)
    gaussian = replace(problem, samples=weighted.stand_in.samples, radial=norm)
    _, mean = _maximize(weighted, _penalized(gaussian, prior), g, shift, located=True)
    shift = (weighted.centre - data.centre) + mean.shift
    return *_maximize(data, problem, mean.g, shift, located=False), rule


def _maximize(
    data: Incomplete, problem: Problem, g: Element, shift: Array, *, located: bool
) -> tuple[Search, Iterate]:
    search = Search(Likelihood.of(data, problem, located))
    if not located:
        refusals.require_off_pole(search.likelihood, shift)
    return search, search.maximum(g, shift)


def _first_guess(data: Incomplete) -> Element:
    group = data.question.model.group
    g = equalize(group, stacks.view(data.variances[None], group.shape), START_SWEEPS)
    return tuple(part.astype(data.values.dtype) for part in g)


def _caps(data: Incomplete) -> Array:
    """Weights that bring every sample within the median distance, measured entry by entry."""
    squares = linalg.abs2(data.deviations) / np.where(data.variances > 0, data.variances, np.inf)
    t = squares.sum(axis=1) / (~data.missing).sum(axis=1)
    cap = float(linalg.median(t[t > 0], data.weights[t > 0]))
    return np.asarray(cap / np.maximum(t, cap))

"""The shrinkage prior, and the choice of its strength."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Literal

import numpy as np

from groupmodels.data.reading import Dataset
from groupmodels.fitting.joint import optimize
from groupmodels.fitting.location import robustly_centred
from groupmodels.fitting.solving import require_room, settle
from groupmodels.geometry.penalty import Penalty
from groupmodels.geometry.units import equalize, fit_variances
from groupmodels.numerics.linalg import Element
from groupmodels.problem import Problem
from groupmodels.question import Question

TARGET_SWEEPS = 30
FOLDS = 5
STRENGTHS = np.geomspace(100, 1e-4, 13)
"""The candidates for ``"auto"``, as multiples of the number of observations."""


@dataclass(frozen=True)
class Shrinkage:
    """A prior that pulls the scatter towards a diagonal one, worth ``strength`` observations.

    The target T has the data's own variances, as nearly as the group's diagonal elements can
    match them, so the estimate follows the units of each column where the group does. A constant
    column takes the geometric mean of the others' variances. For the Gaussian under the general
    group, the mode is ``(N S + strength * diag(S)) / (N + strength)``.

    The mode is relative to the group's invariant measure. It exists and is unique, unless all the
    data is constant or a row is at a pole of the density.

    Parameters
    ----------
    strength
        A positive number, or ``"auto"`` to maximise the held-out likelihood over five folds.

    Examples
    --------
    >>> import groupmodels as gm
    >>> gm.fit([[1, 1], [-1, -1]], prior=Shrinkage(2)).scatter.round(6)
    array([[1. , 0.5],
           [0.5, 1. ]])
    """

    strength: float | Literal["auto"] = "auto"

    def __post_init__(self) -> None:
        strength: object = self.strength
        if strength != "auto" and not (isinstance(strength, Real) and 0 < float(strength) < np.inf):
            raise ValueError(f"strength must be a positive number or 'auto', got {strength!r}.")

    def resolved(self, dataset: Dataset, question: Question, problem: Problem) -> "Shrinkage":
        """The prior with a number for its strength."""
        if self.strength != "auto":
            return self
        return Shrinkage(_best_strength(dataset, question, problem))

    def penalty(self, problem: Problem) -> Penalty:
        """The prior for this data, as a term of the objective.

        For the Gaussian it is ``strength`` pseudo-observations with the scatter T. Other families
        need two changes. A pole rewards a huge scatter, so a share of the strength, the pole's
        exponent over the dimension, goes to the reverse divergence. And heavy tails say so little
        of the overall scale that the pseudo-observations would inflate it; so the weight on the
        determinant is raised until they are content with the scale of the Gaussian mode.
        """
        strength, target = float(self.strength), variance_target(problem)
        gaussian = Penalty(target, strength, 0.0)
        if problem.radial.quadratic or not problem.group.self_adjoint:
            return gaussian
        g = settle(replace(_without_outliers(problem).as_norm(), penalty=gaussian))[0].element
        size = problem.radial.size
        excess = 1.0 if g is None else gaussian.terms(g)[0].value / (strength * size)
        share = problem.objective.limits[0] / (2 * size)
        target = (target[0] / (excess * _covariance_ratio(problem)), *target[1:])
        return Penalty(target, strength * (1 - share) * excess, strength * share / excess)


def variance_target(problem: Problem) -> Element:
    """The diagonal scatter in the group that is nearest to the data's variances."""
    samples = _without_outliers(problem).samples
    variances = samples.variation / samples.count
    return fit_variances(problem.group, variances, TARGET_SWEEPS)


def _without_outliers(problem: Problem) -> Problem:
    """Under power-law tails one sample can own the variance, so far samples are shrunk."""
    if problem.objective.limits[1] == np.inf:
        return problem
    centred = robustly_centred(problem) if problem.samples.estimated else problem
    return replace(problem, samples=centred.samples.tamed())


def _covariance_ratio(problem: Problem) -> float:
    radial, is_light = problem.radial, problem.objective.limits[1] == np.inf
    return radial.heaviest.family.covariance_ratio(radial.dim) if is_light else 1.0


def _best_strength(dataset: Dataset, question: Question, problem: Problem) -> float:
    """Walk from strong to weak priors until the held-out likelihood has fallen twice."""
    samples = problem.samples
    if samples.constant.all():
        return 1.0  # No strength helps, and the fit says so.
    require_room(problem)
    kinds, rows = samples.kinds(), samples.positions
    if kinds.max() < 1 + samples.estimated:
        raise ValueError(
            f"Shrinkage('auto') holds samples out, so it needs at least {2 + samples.estimated} "
            "different ones; give the strength as a number."
        )
    # Dealing the samples out by their size makes the folds alike, whatever the order of the rows.
    # Equal rows stay together: a copy in the training set would make a weak prior look good.
    t, frequencies = problem.distances(equalize(problem.group, samples.variation, TARGET_SWEEPS))
    ranks = np.argsort(np.argsort(np.bincount(kinds, t) / np.bincount(kinds)))
    folds = []
    for fold in range(min(FOLDS, len(ranks))):
        weights = np.zeros((2, len(samples.rows)))
        held_out = ranks[kinds] % FOLDS == fold
        weights[held_out.astype(int), rows] = frequencies
        train, test = (replace(question, weights=w).pose(dataset) for w in weights)
        folds.append((replace(train, progress=problem.progress), test))
    starts: list[Element | None] = [None] * len(folds)
    scores: list[float] = []
    for strength in STRENGTHS * samples.count:
        terms = []
        for index, (train, test) in enumerate(folds):
            outcome = optimize(
                replace(train, penalty=Shrinkage(strength).penalty(train)), starts[index]
            )
            g = starts[index] = outcome.solution.element if outcome.verdict.exists else None
            if g is not None:
                held = test.samples.moved_to(outcome.problem.samples.location)
                terms.append(replace(outcome.problem, samples=held).loglik(g))
        finite = [term for term in terms if np.isfinite(term)]
        scores.append(float(np.mean(finite)) if finite else -np.inf)
        if len(scores) - np.argmax(scores) > 2:
            break
    return float(STRENGTHS[np.argmax(scores)] * samples.count)

"""The analysis that gm.fit and gm.stability share."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from groupmodels.data.reading import Dataset, read
from groupmodels.fitting.joint import Outcome, optimize
from groupmodels.fitting.progress import progress_line
from groupmodels.fitting.solving import settle
from groupmodels.model import GroupLike, GroupModel, ModelLike
from groupmodels.numerics.threads import borrow_threads
from groupmodels.problem import Problem
from groupmodels.question import Question
from groupmodels.verdicts.counting import AtLocation, NoVariation
from groupmodels.verdicts.report import Stability, StabilityReport
from groupmodels.verdicts.verdict import Verdict

THREADED_VALUES = 5000
"""BLAS starts no threads for data smaller than this."""
THREADED_SIDE = 400
"""BLAS gains from threads on the factors themselves only from this size on."""


@contextmanager
def posed(dataset: Dataset, question: Question) -> Iterator[Problem]:
    """The problem, in a context that shows progress and keeps idle BLAS threads from spinning."""
    borrow = (
        dataset.values.size > THREADED_VALUES and max(question.model.group.shape) < THREADED_SIDE
    )
    with progress_line() as progress, borrow_threads() if borrow else nullcontext():
        yield replace(question.pose(dataset), progress=progress)


def report_on(question: Question, outcome: Outcome, *, capacity: bool) -> StabilityReport:
    """Add the stability class of the data to a verdict on its likelihood."""
    problem, verdict = outcome.problem, outcome.verdict
    norm, least, separate = verdict, outcome.solution.capacity, False
    # A maximum of any likelihood implies a minimum of the norm, with the same stabiliser.
    if not problem.radial.quadratic and (capacity or not verdict.exists):
        solution, found = settle(problem.as_norm())
        least = solution.capacity
        if not verdict.exists:
            norm, separate = found, True
            verdict = _given_norm(verdict, norm)
    if outcome.rule in ("joint", "robust"):
        question = replace(question, location=problem.samples.location)
    if question.mixing is None:
        question = replace(question, model=GroupModel(problem.radial.family, problem.group))
    return StabilityReport(
        question,
        Stability.of(norm),
        verdict.bounded,
        verdict.exists,
        verdict.unique,
        norm.stabilizer_dim,
        0.0 if norm.bounded is False else least,
        verdict.certificate,
        norm.certificate if separate and norm.certificate is not verdict.certificate else None,
        verdict.reason,
        _remedies(problem, verdict, norm),
    )


def _given_norm(verdict: Verdict, norm: Verdict) -> Verdict:
    """No likelihood is better behaved than the norm."""
    if verdict.exists is None and norm.exists is False:
        return replace(norm, bounded=False if norm.bounded is False else None)
    return verdict


def _remedies(problem: Problem, verdict: Verdict, norm: Verdict) -> tuple[str, ...]:
    if verdict.unique or isinstance(verdict.certificate, AtLocation | NoVariation):
        return verdict.remedies
    remedies = list(verdict.remedies)
    if norm.exists and not verdict.exists:
        remedies.append("use the Gaussian family, whose MLE exists for this data")
    if problem.group.n_params() > 1:
        smaller = (
            "isotropic"
            if all(f.diagonal for f in problem.group.factors) or problem.samples.constant.any()
            else "diagonal"
        )
        axes = len(problem.samples.dataset.shape)
        remedies.append(
            f"use a smaller group, such as group={(smaller,) * axes if axes > 1 else smaller!r}"
        )
    if problem.group.self_adjoint:
        remedies.append("add a prior, such as prior=gm.Shrinkage('auto')")
    return tuple(remedies)


def stability(
    data: Any,
    model: ModelLike = "gaussian",
    *,
    group: GroupLike = None,
    location: Any = None,
    weights: Any = None,
    mixing: Any = None,
) -> StabilityReport:
    """Decide whether the maximum-likelihood estimate exists and is unique, with a certificate.

    The arguments are those of `fit`. The verdict holds within the rounding of the data's dtype.

    Examples
    --------
    A nilpotent matrix and the identity (Example 4.7b of the paper):

    >>> pair = [[[0, 0], [1, 0]], [[1, 0], [0, 1]]]
    >>> report = stability(pair, "matrix_normal", location=0)
    >>> print(report.label, report.bounded, report.mle_exists, report.verify(pair))
    semistable True False True
    """
    dataset = read(data)
    question = Question.read(dataset, model, group, location, weights, mixing)
    with posed(dataset, question) as problem:
        return report_on(question, optimize(problem), capacity=True)

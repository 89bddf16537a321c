"""The paper's objects: the orbit of Y^W, its norm, its moment map and its stabiliser."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from groupmodels.data.reading import read, read_per_sample
from groupmodels.fitting.solving import settle
from groupmodels.geometry.cloud import Cloud
from groupmodels.geometry.stabilizer import stabilizer_basis
from groupmodels.geometry.units import equalize
from groupmodels.model import GroupLike
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import Array, Element
from groupmodels.question import Question
from groupmodels.verdicts.escape import Escape

ESCAPE_STEPS = 12


@dataclass(frozen=True)
class NormMinimization:
    """The result of `Orbit.minimize`.

    Attributes
    ----------
    capacity
        The infimum of the squared norm over |det g| = 1; None if undecided.
    element
        A g with |det| = 1 that attains it; None if there is none.
    trace
        The squared norm at the start and after each iteration. Where a subgroup certifies that
        there is no minimum, the trace may follow it instead.
    """

    capacity: float | None
    element: Any
    trace: Array


def _way_out(escape: Escape) -> list[Element]:
    """Elements along which the norm tends to its infimum, if the certificate gives them."""
    path = (escape.subgroup(s * 0.75) for s in range(ESCAPE_STEPS))
    if escape.balanced is None:
        return list(path)
    return [tuple(map(linalg.product, escape.balanced, g)) for g in path] if escape.at_limit else []


class Orbit:
    """The orbit of the samples Y^W = (y_i - location) / sqrt(W_i) under a group.

    The arguments are those of `fit`, but the location is 0 by default, as in the paper.

    Examples
    --------
    >>> orbit = Orbit([[2.0, 0.0], [0.0, 1.0]])
    >>> round(orbit.norm() ** 2, 9), round(orbit.minimize().capacity, 9)
    (5.0, 4.0)
    """

    def __init__(
        self, data: Any, *, group: GroupLike = None, location: Any = 0, mixing: Any = None
    ) -> None:
        dataset = read(data)
        question = Question.read(dataset, "gaussian", group, location)
        question = replace(question, mixing=read_per_sample(mixing, dataset, "mixing", zero=False))
        self.group = question.model.group
        self._problem = question.pose(dataset)

    @property
    def data(self) -> Array:
        """The samples Y^W."""
        samples = self._problem.samples
        return stacks.rows(samples.take().stack).reshape(-1, *samples.dataset.shape).copy()

    def act(self, g: Any) -> Array:
        """The samples g . Y^W."""
        return self.group.action(g, self.data)

    def _element(self, g: Any) -> Element:
        return tuple(map(np.ones, self.group.shape)) if g is None else self.group.split(g)

    def norm(self, g: Any = None) -> float:
        """The norm |g . Y^W|."""
        return float(np.sqrt(self._problem.distances(self._element(g))[0].sum()))

    def moment_map(self, g: Any = None) -> Any:
        """The traceless M in the Lie algebra, per factor, with d|v|^2 (X) = 2 Re tr(M* X).

        Here v = g . Y^W. For a self-adjoint group, M is zero exactly where the norm is least.
        """
        marginals = self._problem.sums(self._element(g)).marginals
        parts = [factor.project(m) for factor, m in zip(self.group.factors, marginals)]
        return self.group.join(
            tuple(linalg.dense(linalg.shift(m, -linalg.diagonal(m).mean())) for m in parts)
        )

    def minimize(self) -> NormMinimization:
        """Minimise the norm over the elements with |det| = 1."""
        solution, verdict = settle(self._problem)
        trace, element = [self.norm() ** 2, *solution.trace], None
        if verdict.exists and solution.element:
            element = self._unimodular(solution.element)
            trace.append(self.norm(element) ** 2)
        elif isinstance(escape := verdict.certificate, Escape) and len(trace) < ESCAPE_STEPS:
            trace[1:] = [self.norm(self._unimodular(g)) ** 2 for g in _way_out(escape)] or trace[1:]
        capacity = 0.0 if verdict.bounded is False else solution.capacity
        return NormMinimization(capacity, element, np.array(trace))

    def _unimodular(self, g: Element) -> Any:
        scaled = (part / np.exp(linalg.log_abs_det(part) / len(part)) for part in g)
        return self.group.join(tuple(map(linalg.dense, scaled)))

    def stabilizer(self) -> list[Any]:
        """A basis of the stabiliser's Lie algebra: the traceless X with X . Y^W = 0."""
        samples, objective = self._problem.samples, self._problem.objective
        cloud = Cloud.gather(samples, quadratic=True)
        if cloud is None or not objective.algebra.is_small(cloud.stack):
            raise ValueError(
                "The data or the group is too large for a basis of the stabiliser; "
                "gm.stability gives its dimension."
            )
        units = equalize(self.group, samples.noise)
        point = cloud.at(objective, units)
        back = tuple(map(linalg.inverse, units))
        return [
            self.group.join(
                tuple(
                    linalg.dense(linalg.product(linalg.product(b, x), u))
                    for b, x, u in zip(back, vector, units)
                )
            )
            for vector in stabilizer_basis(point, point.noise(cloud.noise))
        ]

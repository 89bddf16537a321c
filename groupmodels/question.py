"""What the user asked, apart from the data: the model, the location, the weights and the mixing."""

from dataclasses import dataclass
from math import prod
from typing import Any

from groupmodels.data.moments import scan
from groupmodels.data.passes import Rows
from groupmodels.data.reading import Dataset, read_location, read_per_sample
from groupmodels.data.samples import Samples
from groupmodels.families import Radial
from groupmodels.model import GroupLike, GroupModel, ModelLike, resolve_model
from groupmodels.numerics.linalg import MAX_FACTOR, Array
from groupmodels.problem import Problem

CONDENSE = 12
"""The full scatter is cheaper than sweeps if its side is within this many times the factors'."""


@dataclass(frozen=True, eq=False)
class Question:
    """A likelihood, waiting for its data.

    Attributes
    ----------
    location
        The raveled location; None for the (weighted) sample mean.
    estimated
        Whether the location comes from the data.
    """

    model: GroupModel
    is_complex: bool
    location: Array | None = None
    estimated: bool = True
    weights: Array | None = None
    mixing: Array | None = None

    @classmethod
    def read(
        cls,
        dataset: Dataset,
        model: ModelLike,
        group: GroupLike = None,
        location: Any = None,
        weights: Any = None,
        mixing: Any = None,
    ) -> "Question":
        """Check the arguments of a public call against its data."""
        question = cls(
            resolve_model(model, dataset.shape, group),
            dataset.is_complex,
            None if location is None else read_location(location, dataset),
            location is None,
            read_per_sample(weights, dataset, "weights", zero=True),
            read_per_sample(mixing, dataset, "mixing", zero=False),
        )
        for factor in question.model.group.factors:
            factor.require_closed()
        if question.model.group.is_complex and not dataset.is_complex:
            raise ValueError(f"{question.model.group} is complex, so cast the data to complex too.")
        if question.mixing is not None:
            question.radial.log_mixing_terms(question.mixing[:1])
        else:
            question.radial.heaviest.require_convex()
        return question

    def __str__(self) -> str:
        return f"{self.model}" + ", given the mixing variables" * (self.mixing is not None)

    @property
    def radial(self) -> Radial:
        """The family in the dimension and field of the data."""
        return Radial(self.model.family, self.model.group.dim, self.is_complex)

    def suits(self, dataset: Dataset) -> bool:
        """Whether the data has the shape and field that the question was asked of."""
        lengths = {len(values) for values in (self.weights, self.mixing) if values is not None}
        return (
            prod(dataset.shape) == self.model.group.dim
            and dataset.is_complex == self.is_complex
            and lengths <= {len(dataset.values)}
        )

    def pose(self, dataset: Dataset) -> Problem:
        """Scan and centre the data."""
        group, radial = self.model.group, self.radial
        if self.mixing is not None:
            radial = Radial.norm(group.dim, self.is_complex)
        rows = Rows.of(dataset.values, self.weights, self.mixing)
        dense = sum(factor.dim for factor in group.factors if not factor.diagonal)
        cross = radial.quadratic and group.dim <= min(len(rows), CONDENSE * dense, MAX_FACTOR)
        moments = scan(dataset, rows, cross=cross)
        location = moments.mean if self.location is None else self.location
        samples = Samples(dataset, rows, moments, location, self.estimated, group.shape)
        return Problem(samples, group, radial)

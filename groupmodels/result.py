"""The result of a fit."""

from groupmodels.estimate import PointEstimate
from groupmodels.overview import overview


class Fit(PointEstimate):
    """A fitted model: a `PointEstimate`, with the inference that rests on it."""

    def __repr__(self) -> str:
        return overview(self)

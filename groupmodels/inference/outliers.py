"""Outlier scores from the law of the Mahalanobis distance."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from groupmodels.data.reading import read
from groupmodels.estimate import PointEstimate
from groupmodels.inference.tails import log_tails
from groupmodels.numerics.linalg import Array

if TYPE_CHECKING:
    import pandas

SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Outliers:
    """How far out each sample lies, in the order of the data.

    Attributes
    ----------
    distance
        The Mahalanobis distance, not squared.
    log_pvalue
        The logarithm of the probability that a draw from the fitted law lies further out.
    index
        The labels of the samples, or None.
    """

    distance: Array
    log_pvalue: Array
    index: Any = None

    @property
    def pvalue(self) -> Array:
        """The tail probability of each sample by itself; far out it underflows to 0."""
        return np.exp(self.log_pvalue)

    @property
    def score(self) -> Array:
        """Minus log10 of `pvalue`. Among N ordinary samples the largest is about log10 N."""
        return np.asarray(-self.log_pvalue / np.log(10))

    def to_frame(self) -> "pandas.DataFrame":
        """A labelled table, the furthest sample first."""
        import pandas

        columns = {"distance": self.distance, "score": self.score, "pvalue": self.pvalue}
        table = pandas.DataFrame(columns, self.index)
        return table.sort_values("distance", ascending=False, kind="stable")

    def __repr__(self) -> str:
        top = self.to_frame().head(SHOWN)
        return f"The furthest {len(top)} of {len(self.distance):,} samples:\n{top.to_string()}"


def outliers(fit: PointEstimate, data: Any) -> Outliers:
    """Score samples, fitted or new, under the fitted law."""
    dataset = read(data)
    distance = fit.distribution.mahalanobis(data)
    if np.shape(distance) != (len(dataset.values),):
        raise ValueError(
            f"Expected samples of shape {fit.labels.shape} along axis 0, got an array of shape "
            f"{dataset.values.shape}. One sample needs that axis too, as in data[:1]."
        )
    if (incomplete := np.flatnonzero(np.isnan(distance))).size:
        raise ValueError(
            f"Outlier scores need complete samples, but cells are missing in "
            f"{dataset.describe_rows(incomplete)}. Score the others."
        )
    return Outliers(distance, log_tails(fit.distribution.radial, distance**2)[1], dataset.index)

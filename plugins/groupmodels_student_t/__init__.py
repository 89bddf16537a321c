"""The multivariate Student-t family."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

import groupmodels as gm
from groupmodels.kit import Array, Namespace

DF_RANGE = (1.0, 1000.0)
"""From the Cauchy law to one that no real sample tells from the Gaussian."""


@dataclass(frozen=True)
class StudentT(gm.Family):
    """The law of sqrt(W) z, for a Gaussian z and W = df / chi-square(df).

    Its density falls like ``(1 + t / df)^(-(df + dim) / 2)``, and its covariance is
    ``df / (df - 2)`` times its scatter.

    Parameters
    ----------
    df
        The degrees of freedom; None to estimate them within ``df_range``.

    Examples
    --------
    >>> gm.distribution(StudentT(df=1), 1.0).pdf(0.0).round(6)
    np.float64(0.31831)
    """

    df: float | None = None
    df_range: tuple[float, float] = DF_RANGE

    def __post_init__(self) -> None:
        try:
            is_valid = self.df is None or bool(0 < self.df < np.inf)
        except TypeError:
            raise TypeError(
                f"df must be a positive number or None, got {self.df!r}. A PyMC variable goes to "
                "the distribution: Elliptical(name, 'student_t', ..., parameters={'df': variable})."
            ) from None
        if not is_valid:
            raise ValueError(f"df must be a positive number or None, got {self.df}.")
        if not 0 < self.df_range[0] < self.df_range[1] < np.inf:
            raise ValueError(f"df_range must be positive and increasing, got {self.df_range}.")

    @property
    def name(self) -> str:
        return "student_t" if self.df is None else f"student_t(df={self.df:.4g})"

    @property
    def _df(self) -> float:
        if self.df is None:
            raise ValueError(
                "This needs a value of df: use groupmodels_student_t.StudentT(df=...)."
            )
        return self.df

    def free_parameters(self) -> dict[str, tuple[float, float]]:
        return {"df": self.df_range} if self.df is None else {}

    def log_radial(self, t: Any, dim: int, xp: Namespace) -> Any:
        df = self._df
        constant = xp.gammaln((df + dim) / 2) - xp.gammaln(df / 2) - dim / 2 * xp.log(np.pi * df)
        return constant - (df + dim) / 2 * xp.log1p(t / df)

    def slopes(self, t: Array, dim: int) -> tuple[Array, Array]:
        total = self._df + t
        u = (self._df + dim) * (t / total)
        return u, u * (self._df / total)

    def pole(self, dim: int) -> float:
        return 0.0

    def tail(self, dim: int) -> float:
        return (self._df + dim) / 2

    def covariance_ratio(self, dim: int) -> float:
        return self._df / (self._df - 2) if self._df > 2 else np.inf

    def draw_mixing(self, size: int, rng: np.random.Generator) -> Array:
        return self._df / rng.chisquare(self._df, size)

    def log_mixing(self, mixing: Array) -> Array:
        half = self._df / 2
        result: Array = half * np.log(half / mixing) - half / mixing - np.log(mixing)
        return result - float(special.gammaln(half))


@gm.plugins.hookimpl
def groupmodels_families() -> dict[str, Callable[[], gm.Family]]:
    """Provide ``"student_t"``."""
    return {"student_t": StudentT}

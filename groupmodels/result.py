"""The result of a fit. Its methods load the code of an analysis only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from groupmodels.estimate import PointEstimate
from groupmodels.overview import overview

if TYPE_CHECKING:
    from groupmodels.inference.estimates import Estimate, Parameters
    from groupmodels.inference.outliers import Outliers
    from groupmodels.inference.summary import Summary
    from groupmodels.inference.wishart import SamplingDistribution


class Fit(PointEstimate):
    """A fitted model: a `PointEstimate`, with the inference that rests on it."""

    def __repr__(self) -> str:
        return overview(self)

    def summary(self, level: float = 0.95, *, sandwich: Any = None) -> Summary:
        """A labelled table of the parameters with their `intervals`, for a terminal or a notebook.

        Where standard errors mean nothing, it gives the estimates alone and says why.

        Examples
        --------
        >>> import groupmodels as gm
        >>> table = gm.fit(gm.datasets.fx_returns(), "laplace").summary().table
        >>> list(table.columns), len(table.loc["correlation"])
        (['estimate', 'standard_error', 'lower', 'upper'], 45)
        """
        from groupmodels.inference.summary import summary

        return summary(self, level, sandwich)

    def intervals(self, level: float = 0.95, *, sandwich: Any = None) -> Parameters[Estimate]:
        """Each parameter's ``value``, ``standard_error``, ``lower`` and ``upper`` bound.

        They come from the Fisher information, with allowances for the degrees of freedom that the
        location and the other factors use up. For the Gaussian under the general group, those of
        the means and the variances are the exact ones, from the pivots

            (mean - mu) / sqrt(s^2 / (N - 1)) ~ t(N - 1),    N s^2 / sigma^2 ~ chi-square(N - 1).

        Parameters
        ----------
        level
            The coverage of each interval by itself.
        sandwich
            The data that was fitted, for errors that hold even if the family is wrong.

        Raises
        ------
        ValueError
            For a MAP, an MLE that is not unique, a `Finite` group, or missing cells.

        Examples
        --------
        >>> import groupmodels as gm
        >>> mean = gm.fit([4.0, 5.0, 6.0, 9.0]).intervals().location
        >>> print(f"{mean.value:.2f} in ({mean.lower:.2f}, {mean.upper:.2f})")
        6.00 in (2.56, 9.44)
        """
        from groupmodels.inference.intervals import errors_of, intervals

        return intervals(errors_of(self, sandwich), level)

    def standard_errors(self, *, sandwich: Any = None) -> Parameters[Any]:
        """The standard errors of `intervals`, each in the shape of its parameter.

        Examples
        --------
        >>> import groupmodels as gm
        >>> print(f"{gm.fit([4.0, 5.0, 6.0, 9.0]).standard_errors().location:.4f}")
        1.0801
        """
        return self.intervals(sandwich=sandwich).map(attrgetter("standard_error"))

    def estimate(
        self, function: Callable[[Any], Any], level: float = 0.95, *, sandwich: Any = None
    ) -> Estimate:
        """The MLE of a function of the parameters, with its standard error and interval.

        By invariance, the MLE of f(theta) is f at the MLE of theta. Its variance is f' V f, for the
        gradient f' and the covariance V of `intervals`.

        Parameters
        ----------
        function
            A smooth function from a fit to a number or an array. It may read ``location``,
            ``factors``, ``scatter``, ``covariance``, ``precision``, ``correlation``,
            ``distribution``, ``model.family`` and the like. It is called about four times per
            parameter, on copies of this fit with other parameters.
        level, sandwich
            As for `intervals`.

        Examples
        --------
        The volatility of an equally weighted portfolio:

        >>> import groupmodels as gm
        >>> fit = gm.fit(gm.datasets.fx_returns(), "laplace")
        >>> risk = fit.estimate(lambda p: p.covariance.mean() ** 0.5)
        >>> bool(risk.lower < risk.value < risk.upper)
        True
        """
        from groupmodels.inference.intervals import errors_of
        from groupmodels.inference.invariance import estimate

        return estimate(errors_of(self, sandwich), function, level)

    def sampling_distribution(self) -> SamplingDistribution:
        """For the Gaussian under the general group, the exact laws of the mean and the scatter.

        They are N(m, Sigma / N) and Wishart(N - 1, Sigma / N), as SciPy distributions at the
        estimate. `intervals` has the exact intervals that follow from them.

        Examples
        --------
        >>> import groupmodels as gm
        >>> int(gm.fit([4.0, 5.0, 6.0, 9.0]).sampling_distribution().scatter.df)
        3
        """
        from groupmodels.inference.wishart import sampling_distribution

        return sampling_distribution(self)

    def outliers(self, data: Any) -> Outliers:
        """Score samples, fitted or new, by P(distance > that of the sample) under the fitted law.

        A fitted sample pulls the fit towards itself, so at small N its score is on the low side.

        Examples
        --------
        >>> import groupmodels as gm
        >>> returns = gm.datasets.fx_returns()
        >>> print(gm.fit(returns, "laplace").outliers(returns).to_frame().index[0].date())
        2015-01-15
        """
        from groupmodels.inference.outliers import outliers

        return outliers(self, data)

    def impute(self, data: Any) -> Any:
        """A copy of the data, each missing cell filled with its mean given the sample's others.

        Examples
        --------
        >>> import groupmodels as gm
        >>> gm.fit([[2, 1], [1, 2], [-2, -1], [-1, -2]]).impute([[1.0, float("nan")]]).round(6)
        array([[1. , 0.8]])
        """
        from groupmodels.missing.imputation import impute

        return impute(self, data)

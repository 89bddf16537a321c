"""Verdicts, standard errors, missing values and the scikit-learn estimators."""

from functools import partial

import numpy as np
from scipy import linalg, stats
from sklearn.covariance import EmpiricalCovariance
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from statsmodels.tools.numdiff import approx_hess

import groupmodels as gm
from benchmarks.harness import compare, difference, heading, number, race, simulate, size, timed
from groupmodels.sklearn import GroupCovariance, GroupDiscriminant


def errors_by_differences(y):
    """The standard errors of the scatter, from a numerical Hessian of the log-likelihood."""
    mean, scatter, lower = y.mean(0), np.cov(y.T, bias=True), np.tril_indices(y.shape[1])

    def loglik(entries):
        matrix = np.zeros_like(scatter)
        matrix[lower] = matrix.T[lower] = entries
        return stats.multivariate_normal(mean, matrix).logpdf(y).sum()

    return np.sqrt(np.diag(np.linalg.inv(-approx_hess(scatter[lower], loglik))))


def missing_em(y):
    """The Gaussian EM, with the rows grouped by their pattern of gaps."""
    patterns, which = np.unique(np.isnan(y), axis=0, return_inverse=True)
    groups = [(gap, np.flatnonzero(which == k)) for k, gap in enumerate(patterns) if gap.any()]
    mean, scatter, filled = np.nanmean(y, 0), np.diag(np.nanvar(y, 0)), y.copy()
    while True:
        extra = np.zeros_like(scatter)
        for gap, rows in groups:
            slopes = np.linalg.solve(scatter[~gap][:, ~gap], scatter[~gap][:, gap])
            filled[np.ix_(rows, gap)] = mean[gap] + (y[rows][:, ~gap] - mean[~gap]) @ slopes
            extra[np.ix_(gap, gap)] += len(rows) * (
                scatter[gap][:, gap] - scatter[gap][:, ~gap] @ slopes
            )
        mean, previous = filled.mean(0), scatter
        scatter = np.cov(filled.T, bias=True) + extra / len(y)
        if difference(scatter, previous) < 1e-7:
            return scatter


def degenerate(rng):
    a, b, corner = rng.standard_normal((3, 3, 50, 50))
    split = np.array(list(map(linalg.block_diag, a, b)))
    extension, shrunk = split.copy(), rng.standard_normal(split.shape)
    extension[:, :50, 50:], shrunk[:, 50:, :51] = corner, 0
    left, right = np.eye(100) + rng.standard_normal((2, 100, 100)) / 12
    return [left @ x @ right for x in (rng.standard_normal(split.shape), split, extension, shrunk)]


def predictions(estimator, x, labels):
    return estimator.fit(x, labels).predict(x)


def run(extra):
    rng = np.random.default_rng(0)
    returns, weeks = gm.datasets.fx_returns().to_numpy(), gm.datasets.fx_weeks().to_numpy()
    heading("Verdicts and analyses")
    for name, data in {
        "the returns": returns,
        "the weeks": weeks,
        "1,000 x 32 x 32": simulate("laplace", 1000, 32, 32),
    }.items():
        verdict, fit = (partial(call, data, "laplace") for call in (gm.stability, gm.fit))
        compare(f"Laplace stability, {name}", verdict, "our fit", fit, 1 / 2)
    compare(
        "Gaussian stability, the returns",
        partial(gm.stability, returns),
        "numpy matrix_rank",
        lambda: np.linalg.matrix_rank(returns - returns.mean(0)),
    )
    five = returns[:, :5]
    compare(
        f"fit and standard errors, {size(five)}",
        lambda: gm.fit(five).standard_errors().factors[0][np.tril_indices(5)],
        "statsmodels approx_hess",
        partial(errors_by_differences, five),
        None,
        difference,
    )
    for data, share in (
        (returns[:150, :4], 0.1),
        (returns, 0.05),
        (simulate("gaussian", 2000, 40), 0.05),
    ):
        y = np.where(rng.random(data.shape) < share, np.nan, data)
        ours = partial(lambda y: gm.fit(y, missing="em").scatter, y)
        compare(
            f"missing values, {size(y)}",
            ours,
            "EM in NumPy",
            partial(missing_em, y),
            None,
            difference,
        )
    large = simulate("gaussian", 100_000, 20), rng.integers(3, size=100_000)
    for x, labels in (load_wine(return_X_y=True), large):
        ours, theirs = (
            partial(lambda e, x: e().fit(x).covariance_, e, x)
            for e in (GroupCovariance, EmpiricalCovariance)
        )
        compare(
            f"GroupCovariance, {size(x)}", ours, "EmpiricalCovariance", theirs, None, difference
        )
        for kind, rival in (
            ("linear", LinearDiscriminantAnalysis(solver="lsqr")),
            ("quadratic", QuadraticDiscriminantAnalysis()),
        ):
            ours, theirs = (
                partial(predictions, e, x, labels) for e in (GroupDiscriminant(kind=kind), rival)
            )
            compare(f"{kind} discriminant, the same", ours, "scikit-learn", theirs)

    print("\n| work with no rival | ms |\n| --- | ---: |")
    pencil = rng.standard_normal((2, 30, 31))
    seconds = race(partial(gm.fit, pencil, location=0), int)[0]
    print(f"| matrix normal fit of two 30 x 31 matrices | {number(1e3 * seconds)} |")
    for x in degenerate(rng):
        seconds, report = timed(partial(gm.stability, x, location=0))
        print(
            f"| stability of three 100 x 100 matrices: {report.label} | {number(1e3 * seconds)} |"
        )
    seconds = timed(gm.fit(simulate("laplace", 20, 100, 100), "laplace").standard_errors)[0]
    print(f"| standard errors of a 100 x 100 matrix Laplace | {number(1e3 * seconds)} |")

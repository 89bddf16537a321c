"""Each theorem of the lecture on the Gaussian MLE, through the library."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize, stats

import groupmodels as gm
from support import heavy, positive_definite

SIGMA = np.array([[2.0, 0.8, -0.3], [0.8, 1.0, 0.2], [-0.3, 0.2, 0.5]])
MU = np.array([1.0, -2.0, 0.5])
LAW = gm.distribution("gaussian", SIGMA, location=MU)
N = 8


@pytest.fixture(scope="module")
def estimates():
    fits = [gm.fit(data) for data in LAW.rvs((1000, N), rng=0)]
    return np.array([fit.location for fit in fits]), np.array([fit.scatter for fit in fits])


def test_the_mle_is_the_sample_mean_and_the_scatter_over_n(rng):
    data = LAW.rvs(N, rng)
    fit = gm.fit(data)
    assert_allclose(fit.location, data.mean(axis=0))
    assert_allclose(fit.scatter, np.cov(data.T, bias=True))
    assert_allclose(
        fit.loglik, stats.multivariate_normal(fit.location, fit.scatter).logpdf(data).sum()
    )


def test_minus_log_det_is_convex(rng):
    def at_the_mean(precision):
        return -gm.distribution("gaussian", np.linalg.inv(precision)).logpdf(np.zeros(3))

    for share in rng.random(20):
        a, b = positive_definite(rng, 3), positive_definite(rng, 3)
        chord = share * at_the_mean(a) + (1 - share) * at_the_mean(b)
        assert at_the_mean(share * a + (1 - share) * b) < chord


def test_d_over_n_maximises_the_lemma_s_function(rng):
    data = LAW.rvs(N, rng)

    def scatter(x):
        root = np.zeros((3, 3))
        root[np.tril_indices(3)] = x
        return root @ root.T

    def minus_f(x):
        return N * np.linalg.slogdet(scatter(x))[1] + np.trace(
            np.linalg.solve(scatter(x), data.T @ data)
        )

    best = optimize.minimize(minus_f, [1, 0, 1, 0, 0, 1], tol=1e-9).x
    assert_allclose(gm.fit(data, location=0).scatter, scatter(best), rtol=1e-4)


def test_the_mle_of_a_correlation_maximises_the_induced_likelihood(rng):
    data = LAW.rvs(30, rng)[:, :2]
    fit = gm.fit(data)

    def induced(rho):
        def minus_loglik(x):
            scatter = np.outer(np.exp(x[2:]), np.exp(x[2:])) * [[1, rho], [rho, 1]]
            return -stats.multivariate_normal(x[:2], scatter).logpdf(data).sum()

        return -optimize.minimize(minus_loglik, [*MU[:2], 0, 0]).fun

    rho = fit.estimate(lambda p: p.correlation[0, 1]).value
    assert_allclose(rho, np.corrcoef(data.T)[0, 1])
    assert_allclose(induced(rho), fit.loglik)
    assert max(induced(rho - 0.02), induced(rho + 0.02)) < fit.loglik


def test_the_mle_follows_a_one_to_one_change_of_parameters(rng):
    data = rng.normal(3, 2, 40)

    def minus_loglik(natural):
        return -stats.norm(natural[0] / natural[1], natural[1] ** -0.5).logpdf(data).sum()

    best = optimize.minimize(minus_loglik, [1, 0.3], bounds=[(None, None), (0.01, None)], tol=1e-13)
    found = gm.fit(data).estimate(lambda p: np.array([p.location, 1]) * p.precision[0, 0])
    assert_allclose(found.value, best.x, rtol=1e-5)


def test_the_mean_is_normal_and_independent_of_the_wishart_scatter(estimates):
    means, scatters = estimates
    a = np.array([1.0, -1.0, 2.0])
    z = (means - MU) @ a / np.sqrt(a @ SIGMA @ a / N)
    w = N * (scatters @ a @ a) / (a @ SIGMA @ a)
    assert stats.kstest(z, stats.norm.cdf).pvalue > 0.01
    assert stats.kstest(w, stats.chi2(N - 1).cdf).pvalue > 0.01
    assert stats.kstest(w, stats.chi2(N).cdf).pvalue < 1e-6
    quartiles = [stats.rankdata(x, "ordinal").astype(int) * 4 // (len(x) + 1) for x in (z, w)]
    assert stats.chi2_contingency(stats.contingency.crosstab(*quartiles).count).pvalue > 0.01


def test_sampling_distribution_is_the_law_of_the_estimates(estimates):
    exact = np.sqrt(N) * linalg.helmert(N)[:3].T @ linalg.cholesky(SIGMA) + MU
    laws = gm.fit(exact).sampling_distribution()
    assert_allclose(laws.mean.mean, MU)
    assert_allclose(laws.mean.cov, SIGMA / N)
    assert_allclose(laws.scatter.mean(), SIGMA * (N - 1) / N)
    draws = laws.scatter.rvs(1000, random_state=0)
    assert stats.ks_2samp(np.linalg.det(draws), np.linalg.det(estimates[1])).pvalue > 0.01
    assert stats.ks_2samp(draws[:, 0, 1], estimates[1][:, 0, 1]).pvalue > 0.01


def test_a_rotation_leaves_n_minus_1_terms_and_the_sum_of_squares(rng):
    data = LAW.rvs(N, rng)
    rotated, fit = linalg.helmert(N, full=True) @ data, gm.fit(data)
    assert_allclose(rotated[0], np.sqrt(N) * fit.location)
    assert_allclose(rotated[1:].T @ rotated[1:], N * fit.scatter)
    assert_allclose(gm.fit(rotated, location=0).scatter, gm.fit(data, location=0).scatter)


def test_the_rotated_terms_are_independent_with_mean_zero(rng):
    terms = (linalg.helmert(4) @ LAW.rvs((20_000, 4), rng)).reshape(-1, 9)
    fit = gm.fit(terms)
    assert_allclose(fit.location, 0, atol=0.04)
    assert_allclose(fit.scatter, np.kron(np.eye(3), SIGMA), atol=0.06)


def test_the_scatter_is_positive_definite_exactly_when_n_exceeds_p(rng):
    for _ in range(20):
        data = LAW.rvs(4, rng)
        assert np.linalg.eigvalsh(gm.fit(data).scatter)[0] > 0
    for n in (2, 3):
        assert np.linalg.matrix_rank(np.cov(data[:n].T), tol=1e-12) == n - 1
        with pytest.raises(gm.NoMLEError):
            gm.fit(data[:n])


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
@pytest.mark.parametrize("n", [4, 30])
def test_intervals_are_those_of_the_t_and_chi_square_pivots(rng, level, n):
    data = LAW.rvs(n, rng)
    found = gm.fit(data).intervals(level)
    mean = stats.ttest_1samp(data, 0).confidence_interval(level)
    assert_allclose([found.location.lower, found.location.upper], mean)
    assert_allclose(found.location.standard_error, stats.sem(data))
    variances = found.factors[0].map(np.diag)
    quantiles = stats.chi2(n - 1).interval(level)[::-1]
    assert_allclose(
        [variances.lower, variances.upper], np.outer(np.reciprocal(quantiles), n * data.var(axis=0))
    )


def test_a_fixed_location_costs_no_degree_of_freedom(rng):
    data = LAW.rvs(N, rng)
    fit = gm.fit(data, location=MU)
    laws = fit.sampling_distribution()
    assert (laws.mean, laws.scatter.df) == (None, N)
    upper = ((data - MU) ** 2).sum(axis=0) / stats.chi2(N).ppf(0.025)
    assert_allclose(fit.intervals().factors[0].upper.diagonal(), upper)
    assert not fit.standard_errors().location.any()


def test_sampling_distribution_takes_any_units(rng):
    laws = gm.fit(LAW.rvs(N, rng) * [1e-50, 1, 1e50]).sampling_distribution()
    assert np.isfinite(laws.mean.logpdf(laws.mean.rvs(random_state=0)))
    assert np.isfinite(laws.scatter.logpdf(laws.scatter.mean()))


def test_sampling_distribution_is_refused_where_it_is_not_wishart(rng):
    real, complex_ = heavy(rng, 20, 3), heavy(rng, 20, 3, is_complex=True)
    for fit in (gm.fit(real, "laplace"), gm.fit(real, group="diagonal"), gm.fit(complex_)):
        with pytest.raises(ValueError, match="only for real Gaussian data under the general group"):
            fit.sampling_distribution()

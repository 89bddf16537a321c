"""Outlier scores and goodness of fit, which both rest on the law of the radius."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import groupmodels as gm
from groupmodels.families import Radial
from groupmodels.inference.tails import log_tails, quantiles
from groupmodels_gaussian import Gaussian
from groupmodels_laplace import Laplace
from groupmodels_student_t import StudentT
from support import heavy


class BareNormal(gm.Family):
    def log_radial(self, t, dim, xp):
        return -t / 2 - dim / 2 * np.log(2 * np.pi)


@pytest.mark.parametrize("family", [Gaussian(), BareNormal()], ids=["gaussian", "bare"])
@pytest.mark.parametrize("dim", [1, 2, 10, 1000])
def test_gaussian_tails_are_chi_square_far_out(family, dim):
    t = dim * np.array([1e-30, 0.01, 0.9, 1, 1.1, 3, 100, 1e6, 1e18, 1e200])
    below, above = log_tails(Radial(family, dim), t)
    exact = [mpmath.log(mpmath.gammainc(dim / 2, x / 2, mpmath.inf, regularized=True)) for x in t]
    assert_allclose(above, np.array(exact, float), rtol=1e-8, atol=1e-15)
    exact = [mpmath.log(mpmath.gammainc(dim / 2, 0, x / 2, regularized=True)) for x in t[:4]]
    assert_allclose(below[:4], np.array(exact, float), rtol=1e-8)


@pytest.mark.parametrize(("df", "dim"), [(0.5, 1), (1, 3), (5, 10), (2, 1000), (1000, 4)])
def test_student_tails_are_those_of_the_f_law(df, dim):
    t = dim * np.array([0.05, 0.5, 1, 2, 50, 1e10, 1e100])
    exact = [
        mpmath.betainc(df / 2, dim / 2, 0, df / (df + mpmath.mpf(x)), regularized=True) for x in t
    ]
    found = log_tails(Radial(StudentT(df), dim), t)[1]
    assert_allclose(found, [float(mpmath.log(p)) for p in exact], rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("dim", [1, 2, 3, 10, 200])
def test_laplace_tails_have_their_closed_form(dim):
    t, half = dim * np.array([1e-4, 0.3, 1, 5, 1e4, 1e12]), mpmath.mpf(dim) / 2

    def exact(x):
        return mpmath.log(2 * (x / 2) ** half * mpmath.besselk(half, x) / mpmath.gamma(half))

    expected = [float(exact(mpmath.sqrt(2 * mpmath.mpf(x)))) for x in t]
    assert_allclose(log_tails(Radial(Laplace(), dim), t)[1], expected, rtol=1e-7)


def test_complex_radii_have_twice_the_degrees_of_freedom():
    radial, levels = Radial(Gaussian(), 3, is_complex=True), np.array([1e-6, 0.3, 0.999])
    t = stats.gamma(3).ppf(levels)
    assert_allclose(np.exp(log_tails(radial, t)[0]), levels)
    assert_allclose(quantiles(radial, levels), t, rtol=1e-4)


@pytest.mark.parametrize("family", ["gaussian", "laplace", "student_t"])
def test_the_jump_of_the_franc_is_the_top_outlier(family):
    returns = gm.datasets.fx_returns()
    found = gm.fit(returns, family).outliers(returns)
    assert str(found.to_frame().index[0].date()) == "2015-01-15"
    assert returns.index[found.score.argmax()] == found.to_frame().index[0]
    assert "2015-01-15" in repr(found)


def test_new_samples_are_scored_from_the_centre_to_infinity(rng):
    fit = gm.fit(heavy(rng, 30, 2), "laplace", location=0)
    found = fit.outliers([[0, 0], [1, 1], [1e50, 0], [np.inf, 0]])
    assert found.pvalue[0] == 1 > found.pvalue[1] > 0
    assert_allclose(found.log_pvalue[2:], -np.sqrt(2) * found.distance[2:])
    with pytest.raises(ValueError, match="missing in row 1"):
        fit.outliers([[0, 0], [1, np.nan]])
    with pytest.raises(ValueError, match="along axis 0"):
        fit.outliers([1, 1])


def test_the_statistic_is_anderson_darling_with_weights_as_repeats(rng):
    data, weights = heavy(rng, 25, 3), rng.integers(4, size=25)
    fit = gm.fit(data, weights=weights)
    t = fit.distribution.mahalanobis(data.repeat(weights, axis=0)) ** 2
    known = {"df": 3, "loc": 0, "scale": 1}
    expected = stats.goodness_of_fit(stats.chi2, t, known_params=known, n_mc_samples=1).statistic
    assert_allclose(gm.goodness_of_fit(fit, data, n_sim=1).statistic, expected)


@pytest.mark.parametrize("is_complex", [False, True])
def test_goodness_of_fit_tells_the_families_apart(rng, is_complex):
    unit = np.eye(2, dtype=complex if is_complex else float)
    data, mixing = gm.distribution("laplace", unit, np.eye(3)).rvs(100, rng, return_mixing=True)

    def pvalue(family, **options):
        return gm.goodness_of_fit(gm.fit(data, family, **options), data, n_sim=19, rng=0).pvalue

    assert pvalue("gaussian") == pvalue("laplace", mixing=mixing[::-1]) == 0.05
    assert min(pvalue("laplace"), pvalue("laplace", mixing=mixing)) > 0.05


def test_goodness_of_fit_needs_an_mle_and_its_data(rng):
    data = heavy(rng, 20, 2)
    with pytest.raises(ValueError, match="not the data that was fitted"):
        gm.goodness_of_fit(gm.fit(data), data[1:])
    with pytest.raises(ValueError, match="MAP"):
        gm.goodness_of_fit(gm.fit(data, prior=gm.Shrinkage(2)), data)

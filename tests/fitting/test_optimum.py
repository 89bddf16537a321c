"""Fits against references, closed forms, and the gradient of the textbook likelihood."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_breast_cancer

import groupmodels as gm
from groupmodels_student_t import StudentT
from support import GROUPS, dense_loglik, heavy, normal, relative_error, steepest_slope

FAMILIES = {"gaussian": "gaussian", "laplace": "laplace", "student": StudentT(df=4)}


@pytest.mark.parametrize(
    ("load", "model", "expected"),
    [
        (gm.datasets.fx_returns, "laplace", -16115.749405),  # R, ghyp 1.6.5
        (gm.datasets.fx_weeks, "matrix_normal", -17892.254098),  # R, MixMatrix 0.2.8
        (gm.datasets.fx_weeks, "matrix_laplace", -15042.594726),
    ],
)
def test_reference_likelihoods(load, model, expected):
    assert gm.fit(load(), model).loglik == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("group", GROUPS, ids=str)
def test_every_family_under_every_group(group, family, is_complex, rng):
    y = heavy(rng, 30, *group.shape, is_complex=is_complex) + 3
    fit = gm.fit(y, FAMILIES[family], group=group)

    def loglik(scatter):
        return dense_loglik(family, y - fit.location, scatter)

    assert fit.loglik == pytest.approx(loglik(fit.scatter), rel=1e-10)
    assert steepest_slope(loglik, group, fit.element, is_complex) < 1e-7 * y.size
    assert all(f.admits(factor) for f, factor in zip(group.factors, fit.factors))
    assert (fit.stability.label, fit.stability.mle_unique) == ("stable", True)
    assert fit.stability.verify(y)
    assert not fit.stability.verify(y * np.linspace(1, 3, group.dim).reshape(group.shape))
    newton = gm.fit(y, FAMILIES[family], group=group, solver="newton")
    assert relative_error(fit.scatter, newton.scatter) < 1e-7


def test_closed_forms(rng):
    y = heavy(rng, 50, 4)
    sample = np.cov(y.T, bias=True)
    np.testing.assert_allclose(gm.fit(y).scatter, sample)
    np.testing.assert_allclose(gm.fit(y).correlation, np.corrcoef(y.T))
    np.testing.assert_allclose(gm.fit(y).precision, np.linalg.inv(sample))
    np.testing.assert_allclose(gm.fit(y, group="diagonal").scatter, np.diag(y.var(0)))
    np.testing.assert_allclose(gm.fit(y, group="isotropic").scatter, y.var(0).mean() * np.eye(4))
    swap = [2, 3, 0, 1]
    found = gm.fit(y, group=gm.groups.Invariant([swap])).scatter
    np.testing.assert_allclose(found, (sample + sample[swap][:, swap]) / 2)
    scalars = np.append(y[:, 0], 0)
    found = gm.fit(scalars, "laplace", location=0).scatter
    np.testing.assert_allclose(found, [[2 * np.abs(scalars).mean() ** 2]], rtol=1e-8)


def test_the_observed_mle_is_not_the_complete_data_one():
    assert gm.fit([1.0], "laplace", location=0).scatter.item() == pytest.approx(2)
    assert gm.fit([1.0], "laplace", location=0, mixing=[4.0]).scatter.item() == pytest.approx(1 / 4)


def test_complete_data(rng):
    y, w = gm.distribution("laplace", np.eye(3), location=2).rvs(40, rng, return_mixing=True)
    fit = gm.fit(y, "laplace", mixing=w)
    mean = np.average(y, axis=0, weights=1 / w)
    np.testing.assert_allclose(fit.location, mean)
    np.testing.assert_allclose(fit.scatter, (y - mean).T / w @ (y - mean) / 40)
    terms = [stats.multivariate_normal(mean, b * fit.scatter).logpdf(a) - b for a, b in zip(y, w)]
    assert fit.loglik == pytest.approx(sum(terms))


@pytest.mark.parametrize(
    ("shape", "model"),
    [
        ((2, 30, 31), "matrix_normal"),
        ((3, 28, 28), "matrix_laplace"),
        ((3, 9, 12), "matrix_laplace"),
    ],
)
def test_near_the_threshold(shape, model, rng):
    x = normal(rng, *shape)
    fit = gm.fit(x, model, location=0)
    white = fit.distribution.whiten(x)
    t = (white**2).sum((1, 2))
    white *= np.sqrt(fit.model.family.slopes(t, x[0].size)[0] / t)[:, None, None]
    n, p, q = shape
    np.testing.assert_allclose((white @ white.mT).sum(0) / (n * q), np.eye(p), atol=1e-8)
    np.testing.assert_allclose((white.mT @ white).sum(0) / (n * p), np.eye(q), atol=1e-8)
    assert fit.stability.mle_unique
    newton = gm.fit(x, model, location=0, solver="newton")
    assert relative_error(fit.scatter, newton.scatter) < 1e-7


@pytest.mark.parametrize("family", ["gaussian", "laplace"])
def test_ill_conditioned_data_is_fitted_to_full_accuracy(family, rng):
    y = load_breast_cancer().data
    white, triangle = np.linalg.qr(y - y.mean(0))
    expected = triangle.T @ gm.fit(white, family).scatter @ triangle
    assert relative_error(gm.fit(y, family).scatter, expected) < 1e-7
    z = heavy(rng, 200, 3)
    collinear = np.array([[1, 0, 1], [0, 1, 1], [0, 0, 1e-9]])
    shift = gm.fit(z @ collinear, family).loglik - gm.fit(z, family).loglik
    assert shift == pytest.approx(200 * np.log(1e9), rel=1e-7)


def test_the_result(rng):
    x = heavy(rng, 30, 2, 3)
    fit = pickle.loads(pickle.dumps(gm.fit(x, "matrix_laplace")))
    np.testing.assert_allclose(fit.scatter, np.kron(*fit.factors))
    np.testing.assert_allclose(fit.covariance, fit.scatter)
    np.testing.assert_allclose(fit.variances.ravel(), np.diag(fit.scatter))
    assert np.linalg.det(fit.factors[1]) == pytest.approx(1)
    assert (fit.n_obs, fit.n_params) == (30, 6 + 3 + 6 - 1)
    assert fit.bic - fit.aic == pytest.approx(14 * (np.log(30) - 2))
    assert fit.distribution.logpdf(x).sum() == pytest.approx(fit.loglik)
    assert len(pickle.dumps(gm.fit(heavy(rng, 5000, 2, 3), "matrix_laplace"))) < 5000


def test_labels_reach_the_summary_and_xarray():
    fit = gm.fit(gm.datasets.fx_weeks(), "matrix_laplace")
    assert "USD-SGD 0.79" in str(fit)
    assert "sample mean" in str(fit)
    found = fit.to_xarray()["factor_1"].sel(currency="USD", currency_bis="JPY")
    assert found == fit.factors[1][0, 1]


@pytest.mark.parametrize(
    ("shape", "model"),
    [((40_000, 50), "laplace"), ((200, 100, 100), "matrix_laplace"), ((100_000, 20), "gaussian")],
)
def test_memory_stays_below_one_copy(shape, model, rng):
    data = rng.standard_normal(shape)
    tracemalloc.start()
    gm.fit(data, model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.nbytes


def test_a_fit_cannot_be_changed_through_its_arrays(rng):
    fit = gm.fit(heavy(rng, 20, 3))
    fit.scatter[:] = fit.factors[0][:] = 0
    np.testing.assert_allclose(fit.scatter @ fit.precision, np.eye(3), atol=1e-12)
    with pytest.raises(ValueError, match="read-only"):
        fit.location[0] = 1


def test_the_fingerprint_tells_standardised_data_apart(rng):
    y, other = (stats.zscore(heavy(rng, 50, 3)) for _ in range(2))
    fingerprint = gm.fit(y).fingerprint
    assert fingerprint.matches(gm.fit(y[::-1], "laplace", location=1).fingerprint)
    assert not any(fingerprint.matches(gm.fit(z).fingerprint) for z in (-y, other))

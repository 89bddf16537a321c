import numpy as np
import pytest
import xarray as xr
from scipy import integrate, special, stats

import groupmodels as gm
from groupmodels_student_t import StudentT
from support import dense_loglik, normal, positive_definite


def test_matches_scipy(rng):
    u, v, mean = positive_definite(rng, 3), positive_definite(rng, 3), normal(rng, 3, 3)
    x = normal(rng, 3, 3, 3)
    found = gm.distribution("matrix_normal", u, v, location=mean).logpdf(x)
    np.testing.assert_allclose(found, stats.matrix_normal(mean, u, v).logpdf(x))
    found = gm.distribution(StudentT(df=3), u, location=mean[0]).logpdf(x)
    np.testing.assert_allclose(found, stats.multivariate_t(mean[0], u, df=3).logpdf(x))
    y = np.array([0.0, -0.4, 3.0])
    np.testing.assert_allclose(
        gm.distribution("laplace", 1).pdf(y), stats.laplace(0, 0.5**0.5).pdf(y)
    )


def test_matrix_normal_at_its_mean():
    law = gm.distribution("matrix_normal", 2 * np.eye(2), 3 * np.eye(3))
    assert law.logpdf(np.zeros((2, 3))) == pytest.approx(-3 * np.log(2 * np.pi) - 3 * np.log(6))


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("family", ["gaussian", "laplace"])
def test_tensors_match_the_dense_density(family, is_complex, rng):
    factors = [positive_definite(rng, p, is_complex) for p in (2, 3, 2)]
    y = normal(rng, 7, 2, 3, 2, is_complex=is_complex)
    expected = dense_loglik(family, y, np.kron(np.kron(*factors[:2]), factors[2]))
    assert gm.distribution(family, *factors).logpdf(y).sum() == pytest.approx(expected)


def test_complex_laplace_formula(rng):
    scatter, y = positive_definite(rng, 3, True), normal(rng, 3, is_complex=True)
    t = (y.conj() @ np.linalg.solve(scatter, y)).real
    expected = 2 / np.pi**3 / np.linalg.det(scatter).real / t * special.kv(2, 2 * np.sqrt(t))
    assert gm.distribution("laplace", scatter).pdf(y) == pytest.approx(expected)


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("model", ["matrix_normal", "matrix_laplace"])
def test_draws_have_the_kronecker_covariance(model, is_complex, rng):
    u, v = positive_definite(rng, 2, is_complex), positive_definite(rng, 3, is_complex)
    law = gm.distribution(model, u, v, location=5)
    x = law.rvs(200_000, rng=rng) - 5
    flat, expected = x.reshape(len(x), -1), np.kron(u, v)
    np.testing.assert_allclose(
        flat.T @ flat.conj() / len(x), expected, atol=0.03 * abs(expected).max()
    )
    np.testing.assert_allclose(
        (x @ x.conj().mT).mean(0), u * np.trace(v), atol=0.06 * abs(expected).max()
    )
    white = law.whiten(x + 5).reshape(len(x), -1)
    np.testing.assert_allclose(white.T @ white.conj() / len(x), np.eye(6), atol=0.03)
    np.testing.assert_allclose(law.mahalanobis(x + 5), np.linalg.norm(white, axis=1))


def test_batched_parameters_mix_no_axes(rng):
    u, v = (np.array([positive_definite(rng, 3) for _ in range(3)]) for _ in range(2))
    means, x = normal(rng, 3, 3, 3), normal(rng, 2, 3, 3, 3)
    law = gm.distribution("matrix_normal", u, v, location=means)
    expected = [stats.matrix_normal(means[i], u[i], v[i]).logpdf(x[:, i]) for i in range(3)]
    np.testing.assert_allclose(law.logpdf(x), np.transpose(expected))
    draws = law.rvs((20_000, 3), rng) - means
    spread = (draws @ draws.mT).mean(0) / np.trace(v, axis1=1, axis2=2)[:, None, None]
    np.testing.assert_allclose(spread, u, atol=0.15)


def test_shapes():
    law = gm.distribution("laplace", np.eye(2), np.eye(3))
    assert law.rvs().shape == (2, 3)
    assert law.rvs(0).shape == (0, 2, 3)
    assert law.logpdf(law.rvs((4, 5))).shape == (4, 5)
    assert law.logpdf(np.zeros((0, 2, 3))).shape == (0,)
    assert isinstance(law.logpdf(law.rvs()), float)
    assert isinstance(gm.distribution("gaussian", 2.0).rvs(), float)
    np.testing.assert_array_equal(law.rvs(3, rng=1), law.rvs(3, rng=1))


@pytest.mark.parametrize("family", ["laplace", StudentT(df=3)])
def test_the_joint_density_integrates_to_the_marginal(family, rng):
    law = gm.distribution(family, positive_definite(rng, 2), positive_definite(rng, 2))
    y = law.rvs(rng=rng)
    area = integrate.quad(lambda w: law.pdf(y, mixing=w), 0, np.inf, epsabs=0)[0]
    assert area == pytest.approx(law.pdf(y))
    y, w = law.rvs(3000, rng, return_mixing=True)
    assert stats.kstest(law.mahalanobis(y) ** 2 / w, stats.chi2(4).cdf).pvalue > 1e-3


def test_infinite_and_missing_observations():
    law = gm.distribution("laplace", [[2, 1], [1, 2]])
    y = np.ma.array([[np.inf, 0], [1e200, 0], [np.nan, 0], [1, 1]], mask=[[0, 0]] * 3 + [[1, 0]])
    np.testing.assert_array_equal(law.logpdf(y), [-np.inf, -np.inf, np.nan, np.nan])


def test_labelled_observations_are_matched_by_label():
    returns = gm.datasets.fx_returns()[:200]
    law = gm.fit(returns).distribution
    np.testing.assert_allclose(law.logpdf(returns.iloc[:, ::-1]), law.logpdf(returns.to_numpy()))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gm.distribution("laplace", [[1, 2], [2, 1]]), "positive definite"),
        (lambda: gm.distribution("laplace", [[1, 0], [0.5, 1]]), "symmetric"),
        (lambda: gm.distribution("laplace", np.ones((2, 3))), "square"),
        (lambda: gm.distribution("matrix_laplace", np.eye(2)), "rows, columns"),
        (lambda: gm.distribution("laplace", np.eye(2), location=[1, 2, 3]), "location has shape"),
        (lambda: gm.distribution("laplace", np.eye(2)).logpdf([1, 2, 3]), r"shape \(2,\)"),
        (lambda: gm.distribution("laplace", np.eye(2)).logpdf([1j, 2]), "complex"),
        (lambda: gm.distribution("laplace", 1).logpdf(1, mixing=0), "positive"),
        (lambda: gm.distribution("gaussian", 1).rvs(return_mixing=True), "not a scale mixture"),
        (lambda: gm.distribution("student_t", 1).logpdf(1), "needs a value of df"),
        (
            lambda: gm.distribution(
                gm.GroupModel("gaussian", gm.groups.Diagonal(2)), [[2, 1], [1, 2]]
            ),
            r"not a scatter that Diagonal\(2\) allows",
        ),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_named_axes_are_matched_by_name(rng):
    x = xr.DataArray(normal(rng, 20, 3, 3), dims=("n", "r", "c"))
    law = gm.fit(x).distribution
    np.testing.assert_allclose(law.logpdf(x.transpose("c", "n", "r")), law.logpdf(x))

import pickle

import cloudpickle
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from pymc import testing
from pymc.logprob.utils import ParameterValueError
from scipy import special, stats

import groupmodels as gm
from groupmodels.pymc import Elliptical, MatrixLaplace, MvLaplace, lognormal_scatter
from groupmodels_student_t import StudentT

pytestmark = pytest.mark.usefixtures("interpreted")

U = np.array([[2.0, 0.8], [0.8, 1.0]])
V = np.array([[1.0, 0.3, -0.4], [0.3, 2.0, 0.5], [-0.4, 0.5, 3.0]])


def laplace_logpdf(value, mu, cov):
    residual = np.ravel(value - mu)
    t, v = residual @ np.linalg.solve(cov, residual), 1 - len(residual) / 2
    bessel = 2 * (t / 2) ** (v / 2) * special.kv(v, np.sqrt(2 * t))
    return np.log(bessel) - np.linalg.slogdet(2 * np.pi * cov)[1] / 2


class Kotz(gm.Family):
    """A stranger's family: one formula, and no way to draw. Its radius is Gamma(dim)."""

    def log_radial(self, t, dim, xp):
        sphere = np.log(2) + dim / 2 * np.log(np.pi) - xp.gammaln(dim / 2)
        return -xp.sqrt(t) - xp.gammaln(dim) - sphere


@pytest.mark.parametrize(
    ("form", "to_cov"), [("cov", lambda m: m), ("tau", np.linalg.inv), ("chol", lambda m: m @ m.T)]
)
def test_logp_by_pymc_testing(form, to_cov):
    matrices = [np.linalg.cholesky(m) if form == "chol" else m for m in (V, np.eye(3) + 1)]
    values = testing.Domain([np.array([0.1, -2, 3]), np.full(3, 30.0)], edges=(None, None))
    means = testing.Domain([np.zeros(3), np.arange(3.0)], edges=(None, None))
    testing.check_logp(
        MvLaplace,
        values,
        {"mu": means, form: testing.Domain(matrices, edges=(None, None))},
        lambda value, mu, **given: laplace_logpdf(value, mu, to_cov(given[form])),
        decimal=10,
    )


class TestShapesByPymcTesting(testing.BaseTestDistributionRandom):
    pymc_dist = MatrixLaplace
    pymc_dist_params = {"mu": np.ones((2, 3)), "rowcov": U, "colcov": V}  # noqa: RUF012
    sizes_to_check = (None, (), 1, (4, 2))
    sizes_expected = ((2, 3), (2, 3), (1, 2, 3), (4, 2, 2, 3))
    checks_to_run = ("check_rv_size",)


def test_support_point_avoids_the_pole():
    with pm.Model() as model:
        MvLaplace("x", mu=1, cov=4 * np.eye(3), size=2)
    testing.assert_support_point_is_expected(model, np.full((2, 3), 3.0))


def test_batched_means_and_covariances_mix_no_axis(rng):
    y, mu = rng.standard_normal((2, 3, 3, 3))
    rows = np.array([V, V + 1, 2 * V])
    law = MatrixLaplace.dist(mu, rowcov=rows, colchol=np.linalg.cholesky(V + 2))
    expected = [laplace_logpdf(y[i], mu[i], np.kron(rows[i], V + 2)) for i in range(3)]
    np.testing.assert_allclose(pm.logp(law, y).eval(), expected, rtol=1e-11)
    assert pm.draw(law, random_seed=0).shape == (3, 3, 3)


def test_tensors_and_one_matrix_for_two_factors(rng):
    y, shared = rng.standard_normal((4, 2, 3, 2)), pt.as_tensor(U)
    found = pm.logp(Elliptical.dist(StudentT(df=4), 0.5, cov=(shared, V, shared)), y).eval()
    law = stats.multivariate_t(np.full(12, 0.5), np.kron(np.kron(U, V), U), df=4)
    np.testing.assert_allclose(found, law.logpdf(y.reshape(4, -1)), rtol=1e-11)


def test_draws_of_the_matrix_laplace():
    law = MatrixLaplace.dist(1, rowcov=U, colcov=V, size=100_000)
    draws = pm.draw(law, random_seed=0).reshape(-1, 6) - 1
    np.testing.assert_allclose(np.cov(draws.T), np.kron(U, V), atol=0.12)
    margin = stats.laplace(scale=np.sqrt(np.kron(U, V).sum() / 2))
    assert stats.kstest(draws.sum(axis=1), margin.cdf).pvalue > 0.01


def test_draws_of_other_families():
    for family, radius in ((Kotz(), stats.gamma(3)), ("gaussian", stats.chi(3))):
        draws = pm.draw(Elliptical.dist(family, tau=V, size=20_000), random_seed=1)
        found = np.sqrt(np.einsum("ni,ij,nj->n", draws, V, draws))
        assert stats.kstest(found, radius.cdf).pvalue > 0.01


def test_a_regression_with_dims_data_and_predictives(rng):
    x, y = rng.standard_normal(5), rng.standard_normal((5, 3))
    with pm.Model(coords={"row": range(5), "column": list("abc")}) as model:
        inputs = pm.Data("x", x, dims="row")
        slope = MvLaplace("slope", cov=pm.Data("spread", V), dims="column")
        cov = lognormal_scatter("cov", gm.groups.General(3))
        MvLaplace("y", inputs[:, None] * slope, cov, observed=y, dims=("row", "column"))
    model = pickle.loads(cloudpickle.dumps(model))
    with model:
        assert np.isfinite(model.compile_dlogp()(model.initial_point())).all()
        tree = pm.sample_prior_predictive(4, random_seed=0)
        tree["posterior"] = tree["prior"]
        pm.compute_log_likelihood(tree, progressbar=False)
        draw = tree["prior"].isel(chain=0, draw=2)
        mean, cov = np.outer(x, draw["slope"]), draw["cov"].values
        expected = [laplace_logpdf(y[i], mean[i], cov) for i in range(5)]
        np.testing.assert_allclose(tree["log_likelihood"]["y"][0, 2], expected, rtol=1e-10)
        pm.set_data({"x": np.ones(7)}, coords={"row": range(7)})
        new = pm.sample_posterior_predictive(tree, predictions=True, progressbar=False)
    assert new["predictions"]["y"].shape == (1, 4, 7, 3)


def test_lists_of_tensors_as_parameters():
    x, y = pt.dscalar(), np.array([0.3, -1.0])
    logp = pm.logp(MvLaplace.dist([x, 0.1], [[x, 0.8], [0.8, 1]]), y)
    assert logp.eval({x: 2.0}) == pytest.approx(laplace_logpdf(y, np.array([2, 0.1]), U), rel=1e-12)


@pytest.mark.parametrize(("family", "rate"), [("laplace", np.sqrt(2)), (Kotz(), 1)])
def test_derivatives_with_a_sample_at_a_cusp(family, rate):
    scale, y = pt.dscalar(), np.array([[0.0], [3.0]])
    logp = pm.logp(Elliptical.dist(family, chol=[[scale]]), y).sum()
    slope = pt.grad(logp, scale)
    found = [graph.eval({scale: 2.0}) for graph in (logp, slope, pt.grad(slope, scale))]
    value = stats.laplace(scale=2 / rate).logpdf(y).sum()
    np.testing.assert_allclose(found, [value, -1 + 0.75 * rate, 0.5 - 0.75 * rate], rtol=1e-12)


def test_a_symbolic_matrix_that_is_not_positive_definite():
    cov = pt.dmatrix(shape=(2, 2))
    with pytest.raises(ParameterValueError):
        pm.logp(MvLaplace.dist(cov=cov), np.ones(2)).eval({cov: -np.eye(2)})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MvLaplace.dist(0), "exactly one of cov, chol, tau"),
        (lambda: MatrixLaplace.dist(rowcov=U), "exactly one of colcov, colchol"),
        (lambda: MvLaplace.dist(cov=np.ones(3)), "square"),
        (lambda: MvLaplace.dist(cov=np.linalg.cholesky(V)), "symmetric"),
        (lambda: MvLaplace.dist(chol=V), "lower triangular"),
        (lambda: MvLaplace.dist(cov=-V), "positive definite"),
        (lambda: MvLaplace.dist(np.ones(2), V), "mu has shape"),
        (lambda: MvLaplace.dist(0, V, shape=(5, 2)), "observations of shape"),
        (lambda: MvLaplace.dist(cov=V + 0j), "complex"),
        (lambda: Elliptical.dist("laplace", cov=[U, V]), "as a tuple"),
        (lambda: Elliptical.dist("student_t", cov=V), "value for df"),
        (lambda: lognormal_scatter("s", gm.groups.Dag(2, [(0, 1)])), "Dag"),
        (lambda: lognormal_scatter("s", gm.groups.Isotropic(2), median=[1, 2]), "does not allow"),
    ],
)
def test_bad_parameters(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_lognormal_scatter_stays_in_its_group():
    circulant, torus = gm.groups.Invariant([[1, 2, 3, 0]]), gm.groups.Torus([[0, 1, 2]])
    with pm.Model():
        factors = lognormal_scatter("s", gm.groups.Kronecker(circulant, torus), median=9, sigma=0.5)
    first, second = pm.draw(factors, 400, random_seed=0)
    np.testing.assert_allclose(np.roll(first, (1, 1), (1, 2)), first, atol=1e-10)
    np.testing.assert_allclose(second[:, 0, 0] * second[:, 2, 2], 1)
    log_scale = np.linalg.slogdet(first)[1] / 4
    assert stats.kstest(log_scale, stats.norm(np.log(9), 0.5).cdf).pvalue > 0.01


@pytest.mark.slow
def test_a_model_of_ones_own_under_nutpie(rng):
    y = gm.distribution("laplace", U, location=[1, -1]).rvs(500, rng=rng)
    with pm.Model():
        level = MvLaplace("level", cov=np.eye(2))
        MvLaplace("y", [1, -1], lognormal_scatter("cov", gm.groups.Diagonal(2)), observed=y)
        pm.Normal("z", level, 0.1, observed=[2, 3])
        tree = pm.sample(300, chains=1, random_seed=0, backend="jax", progressbar=False)
        new = pm.sample_posterior_predictive(tree, backend="numba", progressbar=False)
    mean = tree["posterior"].mean(("chain", "draw"))
    np.testing.assert_allclose(mean["level"], [2, 3], atol=0.05)
    np.testing.assert_allclose(np.diag(mean["cov"]), np.diag(U), rtol=0.25)
    np.testing.assert_allclose(new["posterior_predictive"]["y"].mean(), 0, atol=0.02)

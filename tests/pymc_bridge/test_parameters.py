"""A family's free parameters: in build_model, and as parameters of a distribution."""

import pickle
from dataclasses import dataclass

import cloudpickle
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from pymc.logprob.utils import ParameterValueError
from scipy import special, stats

import groupmodels as gm
from groupmodels.pymc import Elliptical, KLPrior, build_model
from groupmodels_student_t import StudentT

pytestmark = pytest.mark.usefixtures("interpreted")

V = np.array([[2.0, 0.8], [0.8, 1.0]])


@dataclass(frozen=True)
class Burr(gm.Family):
    """A stranger's family with two parameters: t^shape follows a beta prime law."""

    shape: float | None = None
    decay: float | None = None

    def free_parameters(self):
        ranges = {"shape": (0.7, 2.0), "decay": (2.0, 30.0)}
        return {name: ends for name, ends in ranges.items() if getattr(self, name) is None}

    def log_radial(self, t, dim, xp):
        a, b = dim / 2 / self.shape, self.decay
        log_beta = xp.gammaln(a) + xp.gammaln(b) - xp.gammaln(a + b)
        constant = xp.log(self.shape) - log_beta + xp.gammaln(dim / 2) - dim / 2 * np.log(np.pi)
        return constant - (a + b) * xp.log1p(t**self.shape)


class Eager(StudentT):
    """It applies SciPy to its parameter."""

    def log_radial(self, t, dim, xp):
        return super().log_radial(t, dim, xp) + 0 * special.gammaln(float(self.df))


class Cached(StudentT):
    """It reads its parameter once, when it is made."""

    def __post_init__(self):
        object.__setattr__(self, "fixed", StudentT(self.df))

    def log_radial(self, t, dim, xp):
        return self.fixed.log_radial(t, dim, xp)


def burr_logpdf(y, scale, shape, decay):
    t = (y / scale) ** 2
    return stats.betaprime(0.5 / shape, decay).logpdf(t**shape) + np.log(shape * t**shape / abs(y))


@pytest.mark.parametrize(
    ("family", "logpdf"),
    [(StudentT(), lambda y, scale, df: stats.t.logpdf(y, df, scale=scale)), (Burr(), burr_logpdf)],
)
def test_the_density_is_the_stated_posterior(family, logpdf, rng):
    y = rng.standard_t(4, 40)
    model = build_model(y, family, location=0, prior=KLPrior(2.0, toward=3, back=0.5))
    variables = [model[name] for name in ("factor_0", *family.free_parameters())]
    outputs = [model.logp(), *model.replace_rvs_by_values(variables)]
    function = model.compile_fn(outputs, inputs=model.value_vars, point_fn=False)

    def evaluate(x):
        return np.array([value.item() for value in function(x[:1], *x[1:])])

    gaps, steps = [], 1e-5 * np.eye(len(variables))
    for x in 1.5 * rng.standard_normal((4, len(variables))):
        logp, variance, *values = evaluate(x)
        # The priors are stated relative to the logarithms of the variance and the parameters.
        slopes = [np.log(evaluate(x + step)[1:] / evaluate(x - step)[1:]) for step in steps]
        ratio = 2 / variance
        prior = -1.5 * (ratio - np.log(ratio)) - 0.25 * (1 / ratio + np.log(ratio))
        likelihood = logpdf(y, np.sqrt(variance), *values).sum()
        gaps.append(logp - prior - likelihood - np.linalg.slogdet(slopes)[1])
    assert np.ptp(gaps) < 1e-6
    for end, x in enumerate((-1e3, 1e3)):
        ends = [bounds[end] for bounds in family.free_parameters().values()]
        np.testing.assert_allclose(evaluate(np.array([0] + [x] * len(ends)))[2:], ends)


@pytest.mark.parametrize("family", [Eager(), Cached()])
def test_a_formula_that_cannot_take_a_tensor_is_refused(family, rng):
    with pytest.raises(TypeError, match="df of student_t cannot vary"):
        build_model(rng.standard_normal(20), family)
    with pytest.raises(TypeError, match="df of student_t cannot vary"):
        Elliptical.dist(family, cov=V, parameters={"df": 3})


def test_logp_and_its_gradient_in_a_batched_parameter(rng):
    df, y, values = pt.dvector(), rng.standard_normal((3, 2)), np.array([0.4, 3.0, 2000.0])
    logp = pm.logp(Elliptical.dist("student_t", 1, V, parameters={"df": df}), y)

    def expected(values):
        laws = (stats.multivariate_t([1, 1], V, value) for value in values)
        return np.array([law.logpdf(row) for law, row in zip(laws, y)])

    np.testing.assert_allclose(logp.eval({df: values}), expected(values), rtol=1e-10)
    slopes = (expected(values * 1.001) - expected(values * 0.999)) / (0.002 * values)
    np.testing.assert_allclose(pt.grad(logp.sum(), df).eval({df: values}), slopes, atol=1e-5)
    with pytest.raises(ParameterValueError, match="df > 0"), np.errstate(all="ignore"):
        logp.eval({df: -values})


@pytest.mark.parametrize(
    "mode",
    ["FAST_COMPILE", *(pytest.param(mode, marks=pytest.mark.slow) for mode in ("NUMBA", "JAX"))],
)
@pytest.mark.filterwarnings("ignore:The RandomType SharedVariables")
def test_draws_follow_a_batched_parameter(mode):
    df = pt.dvector(shape=(4,))
    law = Elliptical.dist("student_t", tau=V, parameters={"df": df}, size=(20_000, 4))
    with np.errstate(all="ignore"):
        draws = pm.compile([df], law, mode=mode, random_seed=0)([0.3, -1.0, 4.0, 1e4])
    t = np.einsum("nki,ij,nkj->kn", draws, V, draws)
    assert np.isnan(t[1]).all()
    for found, value in zip(t[[0, 2, 3]], (0.3, 4, 1e4)):
        assert stats.kstest(found / 2, stats.f(2, value).cdf).pvalue > 1e-3


def test_draws_in_many_dimensions_with_two_parameters():
    parameters = {"decay": [[20.0], [500.0]], "shape": [0.7, 2.0]}
    law = Elliptical.dist(Burr(), cov=(np.eye(20),) * 2, parameters=parameters, size=(1000, 2, 2))
    t = (pm.draw(law, random_seed=0) ** 2).sum(axis=(-2, -1))
    for i, j in np.ndindex(2, 2):
        decay, shape = parameters["decay"][i][0], parameters["shape"][j]
        exact = stats.betaprime(200 / shape, decay)
        assert stats.kstest(t[:, i, j] ** shape, exact.cdf).pvalue > 1e-3


def test_a_random_parameter_in_predictives_and_the_log_likelihood(rng):
    y = rng.standard_normal((2000, 2))
    with pm.Model(coords={"row": range(len(y)), "column": list("ab")}) as model:
        parameters = {"df": pm.LogNormal("df", 0, 1)}
        dims = ("row", "column")
        Elliptical("y", "student_t", cov=V, parameters=parameters, observed=y, dims=dims)
    with pickle.loads(cloudpickle.dumps(model)):
        tree = pm.sample_prior_predictive(3, random_seed=0)
        tree["posterior"] = tree["prior"]
        pm.compute_log_likelihood(tree, progressbar=False)
        new = pm.sample_posterior_predictive(tree, random_seed=1, progressbar=False)
    for draw, df in enumerate(tree["prior"]["df"].values[0]):
        expected = stats.multivariate_t([0, 0], V, df).logpdf(y)
        np.testing.assert_allclose(tree["log_likelihood"]["y"][0, draw], expected, rtol=1e-10)
        for group in (tree["prior_predictive"], new["posterior_predictive"]):
            assert stats.kstest(group["y"].values[0, draw, :, 1], stats.t(df).cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("family", "parameters", "message"),
    [
        (lambda: StudentT(df=pm.Gamma.dist(2, 0.1)), None, "parameters={'df'"),
        (lambda: Burr(pm.Gamma.dist(2, 0.1), 3), None, "parameters={'shape'"),
        (Burr, {"shape": 1}, "value for decay"),
        (StudentT, {"nu": 3}, "nu is not a free parameter of student_t, which has df"),
        (lambda: StudentT(df=3), {"df": 3}, "which has none"),
        (StudentT, {"df": [3, 0]}, "finite and positive"),
        (StudentT, 3, "must be a dict"),
    ],
)
def test_bad_parameters(family, parameters, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Elliptical.dist(family(), cov=V, parameters=parameters)

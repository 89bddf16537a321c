import mpmath
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from scipy import stats

from groupmodels.pymc import PYTENSOR, MatrixLaplace, MvLaplace
from groupmodels.pymc.matrices import invert_lower, product
from groupmodels_laplace import Laplace
from groupmodels_student_t import StudentT

pytestmark = pytest.mark.usefixtures("interpreted")

DIMENSIONS = [1, 2, 3, 4, 10, 25, 33, 34, 784, 10_000]


def log_k(order, x):
    """By the recurrence, which is stable upwards; mpmath's own series stalls at large orders."""
    order = abs(mpmath.mpf(order))
    start = order % 1
    below, value = mpmath.besselk(start - 1, x), mpmath.besselk(start, x)
    for step in range(int(order)):
        below, value = value, below + 2 * (start + step) / x * value
    return mpmath.log(value), below / value


def laplace_oracle(t, dim):
    """The value and two derivatives, from d/dx x^-v K_v = -x^-v K_(v+1)."""
    with mpmath.workdps(40):
        x, v = mpmath.sqrt(2 * mpmath.mpf(t)), mpmath.mpf(dim) / 2 - 1
        logs = [log_k(v + k, x)[0] - (v + k) * mpmath.log(x) for k in range(3)]
        value = logs[0] + (v + 1) * mpmath.log(2) - dim * mpmath.log(2 * mpmath.pi) / 2
        first = -mpmath.exp(logs[1] - logs[0])
        return [float(value), float(first), float(mpmath.exp(logs[2] - logs[0]) - first**2)]


def derivatives(family, dim, t):
    value = family.log_radial(t, dim, PYTENSOR)
    first = pt.grad(value.sum(), t)
    return [value, first, pt.grad(first.sum(), t)]


@pytest.mark.parametrize(
    "mode",
    ["FAST_COMPILE", *(pytest.param(mode, marks=pytest.mark.slow) for mode in ("NUMBA", "JAX"))],
)
def test_laplace_value_gradient_and_hessian(mode):
    t = pt.dvector()
    for dim in DIMENSIONS:
        points = np.array([1e-60, 1e-8, 0.3, dim / 7, dim, 30 * dim, 1e9, 1e18, 1e100])
        found = pytensor.function([t], derivatives(Laplace(), dim, t), mode=mode)(points)
        expected = np.array([laplace_oracle(point, dim) for point in points[:-1]]).T
        assert np.isfinite(found).all()
        np.testing.assert_allclose(np.array(found)[:, :-1], expected, rtol=1e-9, err_msg=f"{dim}")


@pytest.mark.parametrize("order", [0, 0.3, -2.7, 15.5, 16, 120.25])
def test_bessel_of_any_order(order):
    x = np.geomspace(1e-200, 1e12, 25)
    expected = [float(log_k(order, mpmath.mpf(point))[0]) for point in x]
    np.testing.assert_allclose(PYTENSOR.log_bessel_k(order, x).eval(), expected, rtol=1e-11)
    limits = PYTENSOR.log_bessel_k(order, [0, np.inf, np.nan]).eval()
    np.testing.assert_array_equal(limits, [np.inf, -np.inf, np.nan])


def test_constants_of_a_formula_stay_in_double_precision():
    value = StudentT(df=3).log_radial(pt.as_tensor(np.float64(2)), 2, PYTENSOR).eval()
    assert value == pytest.approx(stats.multivariate_t([0, 0], df=3).logpdf([1, 1]), rel=1e-14)


def test_gradients_of_the_matrix_operations(rng):
    def function(a, b):
        inverse = invert_lower(pt.specify_shape(a, (3, 3)))
        return pt.grad(pt.sin(product(inverse, b)).sum(), a)

    point = [3 * np.eye(3) + rng.random((3, 3)), rng.random((3, 2))]
    pytensor.gradient.verify_grad(function, point, rng=rng)


@pytest.mark.parametrize("vectorize", [False, True])
@pytest.mark.parametrize(
    "mode",
    ["FAST_COMPILE", pytest.param("JAX", marks=pytest.mark.slow)],
)
def test_full_hessian_in_the_observation(mode, vectorize):
    y, point = pt.dvector(shape=(4,)), np.array([0.3, -1, 2, 0.5])
    gradient = pt.grad(pm.logp(MvLaplace.dist(cov=np.eye(4)), y), y)
    hessian = pytensor.gradient.jacobian(gradient, y, vectorize=vectorize)
    _, df, ddf = laplace_oracle(point @ point, 4)
    expected = 2 * df * np.eye(4) + 4 * ddf * np.outer(point, point)
    np.testing.assert_allclose(pm.compile([y], hessian, mode=mode)(point), expected, rtol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["NUMBA", "JAX"])
def test_hessian_of_a_matrix_density_in_its_scale(mode, rng):
    s, y = pt.dscalar(), rng.standard_normal((40, 25))
    law = MatrixLaplace.dist(rowchol=pt.exp(s) * np.eye(40), colcov=np.eye(25))
    value = pm.logp(law, y)
    first = pt.grad(value, s)
    found = pm.compile([s], [value, first, pt.grad(first, s)], mode=mode)(0.0)
    t = (y**2).sum()
    f, df, ddf = laplace_oracle(t, 1000)
    np.testing.assert_allclose(found, [f, -1000 - 2 * t * df, 4 * t * (df + t * ddf)], rtol=1e-8)

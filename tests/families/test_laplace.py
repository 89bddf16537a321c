import mpmath
import numpy as np
import pytest

import groupmodels as gm
from groupmodels.kit import NUMPY
from groupmodels_laplace import Laplace


def log_bessel_k(order, x):
    """From the integral of exp(-x cosh u) cosh(order u), which mpmath does at any order."""
    if order < 60:
        return mpmath.log(mpmath.besselk(order, x))
    peak, curvature = mpmath.asinh(order / x), mpmath.hypot(order, x)
    width = 1 / mpmath.sqrt(curvature)

    def integrand(z):
        h = z * width
        return mpmath.exp(-2 * curvature * mpmath.sinh(h / 2) ** 2 - order * (mpmath.sinh(h) - h))

    area = mpmath.quad(integrand, [-30, -8, 0, 8, 30]) * width / 2
    return order * peak - curvature + mpmath.log(area)


def exact_log_radial(t, dim):
    with mpmath.workdps(30):
        t, order = mpmath.mpf(t), mpmath.mpf(dim) / 2 - 1
        constant = mpmath.log(2) - (order + 1) * mpmath.log(2 * mpmath.pi)
        return (
            constant - order / 2 * mpmath.log(t / 2) + log_bessel_k(abs(order), mpmath.sqrt(2 * t))
        )


@pytest.mark.parametrize("dim", [1, 2, 3, 4, 5, 10, 33, 34, 35, 100, 694, 10_001, 10**6])
def test_log_density_matches_mpmath(dim):
    t = np.array([1e-300, 1e-40, 1e-6, 0.3, dim, 7.0 * dim, dim**2 / 8, 1e12, 1e19, 1e100, 1e300])
    expected = np.array([float(exact_log_radial(value, dim)) for value in t])
    error = np.abs(Laplace().log_radial(t, dim, NUMPY) - expected)
    assert (error <= 1e-12 * np.maximum(dim, np.abs(expected))).all()


@pytest.mark.parametrize(
    ("dim", "t", "expected"),
    [
        (10, 10, -15.172701863277),
        (784, 784, -1115.51556965919),
        (3, 1e6, -1422.95919471849),
        (3, 1e18, -1414213584.93424),
    ],
)
def test_reference_values(dim, t, expected):
    y = np.eye(dim)[0] * np.sqrt(t)
    assert gm.distribution("laplace", np.eye(dim)).logpdf(y) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("dim", [1, 2, 3, 10, 34, 51, 1024])
def test_slopes_match_mpmath(dim):
    for t in [1e-4, 1.0, dim, 40.0 * dim]:
        with mpmath.workdps(30):
            step = mpmath.mpf("1e-6")
            low, mid, high = (
                -2 * exact_log_radial(t * mpmath.exp(k * step), dim) for k in (-1, 0, 1)
            )
            expected = float((high - low) / (2 * step)), float((high - 2 * mid + low) / step**2)
        u, du = Laplace().slopes(np.array([t]), dim)
        assert u[0] == pytest.approx(expected[0], rel=1e-10)
        assert du[0] == pytest.approx(expected[1], rel=1e-7, abs=1e-12)


@pytest.mark.parametrize("order", [0.25, 1.75, 7.3, 20.6])
def test_bessel_at_any_order(order):
    x = np.array([1e-100, 0.01, 3.0, 1e3, 1e12])
    expected = [float(mpmath.log(mpmath.besselk(order, value))) for value in x]
    np.testing.assert_allclose(NUMPY.log_bessel_k(order, x), expected, rtol=1e-12)


def test_the_pole_is_infinite_from_two_dimensions():
    for dim in (2, 3, 40):
        assert gm.distribution("laplace", np.eye(dim)).logpdf(np.zeros(dim)) == np.inf

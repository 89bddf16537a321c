"""The examples and objects of Yadav and Srivastava's paper."""

import numpy as np
import pytest
from scipy import linalg

import groupmodels as gm
from support import heavy, normal

X = np.array([[[0, 0], [2, 0]], np.eye(2), [[1, -1], [1, 1]], np.diag([3**0.5, -(3**0.5)])])
W = np.array([4.0, 1, 2, 3])


def test_example_3_9_has_exactly_two_mles():
    s = np.array([[1, -1], [0, -1]])
    with pytest.warns(gm.NonUniqueMLEWarning, match="Exactly 2"):
        fit = gm.fit([[2, 0]], "laplace", group=gm.groups.Finite([s]), location=0, mixing=[1])
    precisions = [np.linalg.inv(law.scatter) for law in fit.other_mles([[2, 0]])]
    np.testing.assert_allclose(precisions, [np.eye(2) / 2, s.T @ s / 2], atol=1e-12)
    assert fit.stability.label == "stable"
    assert fit.stability.verify([[2, 0]])
    assert not fit.stability.verify([[2, 1]])


def test_example_4_6_is_unique_over_the_reals_only():
    options = {"model": "matrix_laplace", "location": 0, "mixing": W[1:3]}
    fit = gm.fit(X[1:3], **options)
    np.testing.assert_allclose(fit.precision, 2 * np.eye(4), atol=1e-9)
    assert (fit.stability.label, fit.stability.stabilizer_dim) == ("polystable", 1)
    assert len(fit.other_mles(X[1:3])) == 1
    assert gm.stability(X[1:3] + 0j, **options).mle_unique is False
    ((left, right),) = gm.Orbit(X[1:3], mixing=W[1:3]).stabilizer()
    np.testing.assert_allclose(left, right, atol=1e-12)
    np.testing.assert_allclose(left, -left.T, atol=1e-12)


@pytest.mark.parametrize(
    ("chosen", "label", "verdict", "capacity"),
    [
        ([0], "unstable", (False, False, False), 0),
        ([0, 1], "semistable", (True, False, False), 2),
        ([1], "polystable", (True, True, False), 2),
        ([1, 2, 3], "stable", (True, True, True), 6),
    ],
)
def test_example_4_7(chosen, label, verdict, capacity):
    report = gm.stability(X[chosen], "matrix_laplace", location=0, mixing=W[chosen])
    assert report.label == label
    assert (report.bounded, report.mle_exists, report.mle_unique) == verdict
    assert report.capacity == pytest.approx(capacity)
    assert report.verify(X[chosen])
    found = gm.Orbit(X[chosen], mixing=W[chosen]).minimize()
    assert found.capacity == pytest.approx(capacity)
    assert found.trace[-1] == pytest.approx(capacity, abs=0.02)
    assert (found.element is not None) == verdict[1]


def test_example_4_7b_has_an_unbounded_observed_likelihood():
    report = gm.stability(X[:2], "matrix_laplace", location=0)
    assert (report.label, report.bounded) == ("semistable", False)
    assert report.verify(X[:2])


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("model", ["matrix_normal", "matrix_laplace"])
def test_other_mles_have_the_same_likelihood(model, is_complex, rng):
    x = normal(rng, 2, 4, 6, is_complex=is_complex)
    with pytest.warns(gm.NonUniqueMLEWarning):
        fit = gm.fit(x, model, location=0)
    assert "not unique" in str(fit)
    others = fit.other_mles(x, n=3, rng=0)
    assert len(others) == 3
    for law in others:
        assert law.logpdf(x).sum() == pytest.approx(fit.loglik, rel=1e-9)
        assert not np.allclose(law.scatter, fit.scatter, rtol=1e-2)
    with pytest.raises(ValueError, match="not the data that was fitted"):
        fit.other_mles(x + 1)


def test_orbit_norm_and_moment_map(rng):
    x, w = heavy(rng, 5, 2, 3), rng.exponential(size=5)
    orbit = gm.Orbit(x, mixing=w)
    a, b = g = orbit.group.random_element(rng)
    np.testing.assert_allclose(orbit.act(g), a @ x @ b.T / np.sqrt(w)[:, None, None])
    assert orbit.norm(g) == pytest.approx(np.linalg.norm(orbit.act(g)))
    direction = np.array([[1.0, 2], [-3, -1]])
    ahead, behind = (orbit.norm((linalg.expm(s * direction) @ a, b)) ** 2 for s in (1e-6, -1e-6))
    assert (ahead - behind) / 2e-6 == pytest.approx(2 * np.vdot(orbit.moment_map(g)[0], direction))
    least = orbit.minimize()
    assert orbit.norm(least.element) ** 2 == pytest.approx(least.capacity)
    assert max(np.abs(m).max() for m in orbit.moment_map(least.element)) < 1e-6 * least.capacity
    assert orbit.stabilizer() == []


def test_the_likelihood_climbs_along_the_certificate(rng):
    x = normal(rng, 3, 4, 4)
    x[:, 2:, :3] = 0
    x = normal(rng, 4, 4) @ x @ normal(rng, 4, 4)
    orbit, escape = gm.Orbit(x), gm.stability(x, location=0).certificate
    path = [escape.subgroup(s) for s in (0, 3, 6, 9)]
    assert np.ptp([orbit.group.log_det(g) for g in path]) < 1e-6
    assert (np.diff([orbit.norm(g) for g in path]) < 0).all()

import numpy as np
import pytest

import groupmodels as gm
from support import (
    GROUPS,
    dense_loglik,
    heavy,
    normal,
    positive_definite,
    relative_error,
    steepest_slope,
)


@pytest.mark.parametrize("n", [3, 50])
def test_the_gaussian_mode_adds_observations(n, rng):
    y = heavy(rng, n, 6)
    sample = np.cov(y.T, bias=True)
    expected = (n * sample + 4 * np.diag(np.diag(sample))) / (n + 4)
    fit = gm.fit(y, prior=gm.Shrinkage(4))
    assert relative_error(fit.scatter, expected) < 1e-8
    assert fit.loglik == pytest.approx(dense_loglik("gaussian", y - y.mean(0), expected))
    assert fit.stability.mle_exists == (n > 6)
    assert str(fit).startswith("MAP")


@pytest.mark.parametrize("solver", ["auto", "newton"])
def test_the_laplace_mode_is_stationary(solver, rng):
    y, strength = heavy(rng, 4, 8), 0.5
    fit = gm.fit(y, "laplace", prior=gm.Shrinkage(strength), solver=solver)
    target, share = np.diag(y.var(0)), (8 / 2 - 1) / 8
    gaussian = (4 * np.cov(y.T, bias=True) + strength * target) / (4 + strength)
    excess = np.trace(np.linalg.solve(gaussian, target)) / 8
    target, toward, back = target / excess, (1 - share) * excess, share / excess

    def divergence(a, b):
        ratio = np.linalg.solve(b, a)
        return (np.trace(ratio) - np.linalg.slogdet(ratio)[1]) / 2

    def posterior(scatter):
        penalty = toward * divergence(target, scatter) + back * divergence(scatter, target)
        return dense_loglik("laplace", y - y.mean(0), scatter) - strength * penalty

    assert steepest_slope(posterior, fit.model.group, fit.element) < 1e-5


@pytest.mark.parametrize("family", ["gaussian", "laplace", "student_t"])
@pytest.mark.parametrize("group", GROUPS, ids=str)
def test_the_mode_exists_for_two_samples(group, family, rng):
    y = heavy(rng, 2, *group.shape, is_complex=group.dim % 2)
    y.reshape(2, -1)[:, 0] = 0.1
    fit, newton = (
        gm.fit(y, family, group=group, prior=gm.Shrinkage(1), solver=s) for s in ("auto", "newton")
    )
    assert np.linalg.eigvalsh(fit.scatter).min() > 1e-4
    assert relative_error(fit.scatter, newton.scatter) < 1e-6


@pytest.mark.parametrize("strength", [0.01, 2, "auto"])
@pytest.mark.parametrize("family", ["gaussian", "laplace"])
@pytest.mark.parametrize("shape", [(12,), (3, 12)])
def test_units_and_order(shape, family, strength, rng):
    y, units = heavy(rng, 4, *shape), np.geomspace(1e-9, 1e9, 12)
    every = np.broadcast_to(units, shape).ravel()
    fit, scaled = (gm.fit(z, family, prior=gm.Shrinkage(strength)) for z in (y, y[::-1] * units))
    assert relative_error(scaled.scatter, fit.scatter * np.outer(every, every)) < 1e-6


def test_a_constant_column_takes_the_geometric_mean(rng):
    y = normal(rng, 10, 3) * [1, 100, 0] + 0.1
    found = gm.fit(y, prior=gm.Shrinkage(2)).scatter[2, 2]
    assert found == pytest.approx(y[:, :2].std(0).prod() * 2 / 12)


def test_auto_follows_the_data(rng):
    correlated = gm.distribution("gaussian", positive_definite(rng, 10) + 20).rvs(40, rng)
    weak, strong = (
        gm.fit(y, prior=gm.Shrinkage("auto")).prior.strength
        for y in (correlated, normal(rng, 40, 10))
    )
    assert weak < 4 < 40 < strong


def test_what_no_prior_mends():
    with pytest.raises(gm.NoMLEError, match="constant"):
        gm.fit(np.full((5, 2), 0.1), prior=gm.Shrinkage(1))
    with pytest.raises(gm.NoMLEError, match="constant"):
        gm.fit(np.full((5, 2), 0.1), prior=gm.Shrinkage("auto"))
    with pytest.raises(gm.NoMLEError, match="Row 1 lies exactly at the location"):
        gm.fit([[1, 2], [0, 0], [3, 1]], "laplace", location=0, prior=gm.Shrinkage(1))


@pytest.mark.parametrize("strength", [0, -1, np.nan, np.inf, "cv", None])
def test_bad_strengths(strength):
    with pytest.raises(ValueError, match="positive number or 'auto'"):
        gm.Shrinkage(strength)


def test_auto_keeps_repeated_rows_together(rng):
    y, weights = heavy(rng, 30, 3, 4), rng.integers(1, 4, 30)
    weighted = gm.fit(y, weights=weights, prior=gm.Shrinkage())
    assert gm.fit(np.repeat(y, weights, 0), prior=gm.Shrinkage()).prior == weighted.prior


@pytest.mark.parametrize("family", ["laplace", "student_t"])
def test_the_prior_leaves_the_scale_of_heavy_tails_alone(family, rng):
    smooth = 0.8 ** np.abs(np.subtract.outer(*[np.arange(12)] * 2))
    x = gm.distribution("laplace", smooth, smooth).rvs(100, rng)
    ratio = gm.fit(x, family, prior=gm.Shrinkage(1)).variances / gm.fit(x).variances
    assert 0.5 < ratio.mean() < 2

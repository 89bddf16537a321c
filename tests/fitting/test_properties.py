"""Equivariance under the group, and invariance to units, order and repetition."""

import numpy as np
import pytest

import groupmodels as gm
from support import GROUPS, heavy, relative_error

FAMILIES = ["gaussian", "laplace", "student_t"]


@pytest.mark.parametrize("seed", range(len(GROUPS)))
@pytest.mark.parametrize("family", FAMILIES)
def test_equivariance_and_order(family, seed):
    rng, group, is_complex = np.random.default_rng(seed), GROUPS[seed], seed % 3 == 0
    y = heavy(rng, 40, *group.shape, is_complex=is_complex)
    g = group.random_element(rng, is_complex)
    matrix = group.representation(g)
    fit = gm.fit(y, family, group=group)
    moved = gm.fit(rng.permutation(group.action(g, y)) + 7, family, group=group)
    assert relative_error(moved.scatter, matrix @ fit.scatter @ matrix.conj().T) < 1e-6
    np.testing.assert_allclose(moved.location, group.action(g, fit.location) + 7, atol=1e-6)


@pytest.mark.parametrize("factor", [1e-100, 1e-12, 1e12, 1e100])
@pytest.mark.parametrize("shape", [(4,), (3, 4)])
@pytest.mark.parametrize("family", FAMILIES)
def test_overall_units(family, shape, factor, rng):
    y = heavy(rng, 60, *shape)
    fit, scaled = gm.fit(y, family), gm.fit(y * factor, family)
    assert relative_error(scaled.scatter / factor**2, fit.scatter) < 1e-7
    assert scaled.loglik + y.size * np.log(factor) == pytest.approx(fit.loglik)
    assert scaled.stability.label == "stable"
    assert abs(scaled.n_iter - fit.n_iter) <= (3 if family == "student_t" else 0)


@pytest.mark.parametrize("shape", [(3,), (2, 3)])
@pytest.mark.parametrize("family", FAMILIES)
def test_units_of_each_column(family, shape, rng):
    y, units = heavy(rng, 60, *shape), np.array([1, 1e-8, 1e30])
    every = np.broadcast_to(units, shape).ravel()
    expected = gm.fit(y, family).scatter * np.outer(every, every)
    assert relative_error(gm.fit(y * units, family).scatter, expected) < 1e-6


@pytest.mark.parametrize("prior", [None, gm.Shrinkage(3)])
@pytest.mark.parametrize("shape", [(3,), (2, 3), (40, 30)])
@pytest.mark.parametrize("family", FAMILIES)
def test_weights_are_frequencies(family, shape, prior, rng):
    y, weights = heavy(rng, 40, *shape), rng.integers(0, 4, 40)
    repeated = gm.fit(np.repeat(y, weights, axis=0), family, prior=prior)
    y[weights == 0] = np.nan
    weighted = gm.fit(y, family, weights=weights, prior=prior)
    assert weighted.n_obs == weights.sum()
    assert weighted.loglik == pytest.approx(repeated.loglik, rel=1e-8)
    for found, expected in zip(weighted.factors, repeated.factors):
        assert relative_error(found, expected) < 1e-6

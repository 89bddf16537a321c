import itertools

import numpy as np
import pytest
from scipy import optimize

import groupmodels as gm
from groupmodels.groups import Block, Dag, Diagonal, Finite, General, Invariant, LieAlgebra, Torus
from support import SPIN_ONE, dense_loglik, heavy, normal


def torus_class(weights, support):
    """The linear program on the weight polytope."""
    centred = weights - weights.mean(axis=1, keepdims=True)
    m, inside = support.sum(), centred[:, support]
    best = optimize.linprog(
        np.r_[np.zeros(m), -np.ones(m)],
        np.hstack([-np.eye(m), np.eye(m)]),
        np.zeros(m),
        np.hstack([inside, 0 * inside]),
        np.zeros(len(weights)),
        [(0, None)] * m + [(0, 1)] * m,
    )
    dimension = np.linalg.matrix_rank(centred) - np.linalg.matrix_rank(inside, tol=1e-9)
    if -best.fun < m - 0.5:
        return "unstable" if -best.fun < 0.5 else "semistable", dimension
    return "polystable" if dimension else "stable", dimension


def test_tori_against_the_weight_polytope(rng):
    seen = set()
    for _ in range(80):
        half = rng.integers(-1, 2, (rng.integers(1, 4), 4))
        weights, support = np.hstack([half, -half]), rng.random(8) < 0.5
        support[rng.integers(8)] = True
        y = normal(rng, 2, 8) * support
        report = gm.stability(y, group=Torus(weights), location=0)
        assert (report.label, report.stabilizer_dim) == torus_class(weights, support)
        assert report.verify(y)
        seen.add(report.label)
    assert len(seen) == 4


def test_matrix_scaling_patterns():
    patterns = {"unstable": [[1, 1, 1], [1, 0, 0], [1, 0, 0]], "semistable": np.tri(3),
                "polystable": np.eye(3), "stable": 1 - np.eye(3)}  # fmt: skip
    for label, pattern in patterns.items():
        assert gm.stability([pattern], group=("diagonal", "diagonal"), location=0).label == label


def test_blocks_are_ranked_one_by_one(rng):
    group, y = Block(General(3), General(2), Diagonal(2)), normal(rng, 3, 7)
    assert gm.stability(y, group=group, location=0).label == "stable"
    assert "at least 4" in gm.stability(y, group=group).reason
    y[:, 4] = 1e-7 * y[:, 3]
    report = gm.stability(y, group=group, location=0)
    assert report.label == "unstable"
    assert "Columns 3, 4 are collinear" in report.reason
    assert report.verify(y)


def test_one_sample_can_fit_a_circulant_scatter(rng):
    group, y = Invariant([[1, 2, 3, 4, 5, 0]]), normal(rng, 1, 6)
    shifts = np.array([np.roll(y[0], k) for k in range(6)])
    for family, ratio in (("gaussian", 1), ("laplace", None)):
        scatter = gm.fit(y, family, group=group, location=0).scatter
        expected = shifts.T @ shifts / 6
        np.testing.assert_allclose(scatter, expected * (ratio or scatter[0, 0] / expected[0, 0]))
    report = gm.stability(y - y.mean(), group=group, location=0)
    assert report.label == "unstable"
    assert report.verify(y - y.mean())


def test_binary_quadratics(rng):
    """Under SL(2), a quadratic is unstable exactly if it is a square."""
    group = LieAlgebra(SPIN_ONE)
    g = group.random_element(rng)
    for y, label in [
        ([[1, 0, 0]], "unstable"),
        ([[0, 1, 0]], "polystable"),
        ([[0, 1, 0], [1, 0, 0]], "semistable"),
        ([[0, 0, 1], [1, 0, 0], [0, 1, 0]], "stable"),
    ]:
        hidden = group.action(g, y)
        report = gm.stability(hidden, group=group, location=0)
        assert report.label == label
        assert report.verify(hidden)


@pytest.mark.parametrize("is_complex", [False, True])
def test_a_dag_regresses_on_the_parents(is_complex, rng):
    y = heavy(rng, 20, 3, is_complex=is_complex)
    fit = gm.fit(y, group=Dag(3, [(2, 0), (1, 0)]), location=0)
    coefficients, residual = np.linalg.lstsq(y[:, 1:], y[:, 0])[:2]
    rows = np.vstack([np.r_[1, -coefficients], np.eye(3)[1:]])
    variances = np.r_[residual, (np.abs(y[:, 1:]) ** 2).sum(0)] / 20
    np.testing.assert_allclose(fit.precision, rows.conj().T / variances @ rows)
    assert fit.loglik == pytest.approx(dense_loglik("gaussian", y, fit.scatter))
    assert fit.stability.verify(y)
    assert not fit.stability.verify(2 * y)


def test_degenerate_dags(rng):
    group, y = Dag(3, [(0, 2), (1, 2)]), normal(rng, 10, 3)
    y[:, 1] = 3 * y[:, 0]
    with pytest.warns(gm.NonUniqueMLEWarning, match="parents of column 2"):
        fit = gm.fit(y, group=group)
    for law in fit.other_mles(y, 2, rng):
        assert law.logpdf(y).sum() == pytest.approx(fit.loglik)
        assert not np.allclose(law.scatter, fit.scatter)
    y[:, 2] = y[:, 0]
    with pytest.raises(gm.NoMLEError, match="column 2 is a combination") as caught:
        gm.fit(y, group=group)
    assert caught.value.report.verify(y)
    assert not caught.value.report.verify(normal(rng, 10, 3))


def test_a_dag_is_refused_where_the_likelihood_is_not_convex(rng):
    group, y = Dag(2, [(0, 1)]), normal(rng, 10, 2)
    for options in ({"model": "laplace"}, {"model": "student_t"}, {"prior": gm.Shrinkage(1)}):
        with pytest.raises(ValueError, match="Dag is fitted only for the Gaussian"):
            gm.fit(y, group=group, **options)
    assert gm.fit(y, "laplace", group=group, mixing=np.ones(10)).stability.mle_unique


@pytest.mark.parametrize("family", ["gaussian", "laplace"])
def test_a_finite_group_against_brute_force(family, rng):
    hide, y = normal(rng, 3, 3), heavy(rng, 15, 3)
    elements = [
        hide @ np.eye(3)[list(p)] @ np.linalg.inv(hide) for p in itertools.permutations(range(3))
    ]

    def best(g):
        shape = np.linalg.inv(g.T @ g)
        return -optimize.minimize_scalar(lambda s: -dense_loglik(family, y, np.exp(s) * shape)).fun

    fit = gm.fit(y, family, group=Finite(elements[1:3]), location=0)
    assert fit.loglik == pytest.approx(max(map(best, elements)))

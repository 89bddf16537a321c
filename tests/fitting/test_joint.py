"""The Student-t, whose location and degrees of freedom are estimated with the scatter."""

import numpy as np
import pytest
from scipy import optimize, stats

import groupmodels as gm
from groupmodels_student_t import StudentT
from support import heavy, normal, positive_definite


def test_matches_a_direct_maximisation(rng):
    y = stats.multivariate_t([1, -2], positive_definite(rng, 2), df=4).rvs(300, random_state=rng)

    def law(x):
        root = np.array([[np.exp(x[2]), 0], [x[3], np.exp(x[4])]])
        return stats.multivariate_t(x[:2], root @ root.T, df=np.exp(x[5]))

    best = optimize.minimize(lambda x: -law(x).logpdf(y).sum(), [1, -2, 0, 0, 0, 1], jac="3-point")
    fit = gm.fit(y, "student_t")
    assert fit.loglik == pytest.approx(-best.fun, abs=1e-7)
    assert fit.model.family.df == pytest.approx(law(best.x).df, rel=1e-5)
    np.testing.assert_allclose(fit.location, best.x[:2], atol=1e-6)
    np.testing.assert_allclose(
        fit.covariance, fit.scatter * law(best.x).df / (law(best.x).df - 2), rtol=1e-5
    )
    assert (fit.location_rule, fit.n_params) == ("joint", 6)


def test_scalars_match_scipy(rng):
    y = stats.t(3, 5, 2).rvs(500, random_state=rng)
    fit = gm.fit(y, "student_t")
    assert 0 <= fit.loglik - stats.t(*stats.t.fit(y)).logpdf(y).sum() < 1e-4


def test_df_stays_in_its_range(rng):
    assert gm.fit(rng.uniform(size=(200, 2)), "student_t").model.family.df == 1000
    fit = gm.fit(rng.standard_cauchy((200, 1)) ** 3, "student_t")
    assert fit.model.family.df == 1
    with pytest.raises(ValueError, match="no finite covariance"):
        _ = fit.covariance


@pytest.mark.parametrize("size", [1e3, 1e9, 1e30])
@pytest.mark.parametrize(("shape", "rule"), [((200, 3), "joint"), ((40, 7, 8), "robust")])
def test_one_wild_outlier_does_not_move_the_location(shape, rule, size, rng):
    y = heavy(rng, *shape)
    clean = gm.fit(y[1:], "student_t")
    y[0] = size * normal(rng, *shape[1:])
    fit = gm.fit(y, "student_t")
    assert fit.location_rule == rule
    assert rule in str(fit)
    assert np.abs(fit.location - clean.location).max() < 0.15


def test_ties_rule_out_the_joint_maximum(rng):
    y = heavy(rng, 100, 3)
    y[:30] = y[0]
    assert gm.fit(y, StudentT(df=5)).location_rule == "joint"
    assert gm.fit(y, StudentT(df=1)).location_rule == "robust"


@pytest.mark.parametrize(("on_line", "exists"), [(11, True), (13, False)])
def test_the_subspace_condition(on_line, exists, rng):
    """With a known location, a line must hold under (df + 1) / (df + d) = 12/20 of the data."""
    y = normal(rng, 20, 3)
    y[:on_line] = np.outer(normal(rng, on_line), [1, 2, 3])
    report = gm.stability(y, StudentT(df=2), location=0)
    assert (report.label, report.mle_exists, report.bounded) == ("stable", exists, exists)
    assert report.verify(y)


@pytest.mark.parametrize(
    ("zeros", "exists", "bounded"), [(7, True, True), (8, False, None), (9, False, False)]
)
def test_rows_at_the_location(zeros, exists, bounded, rng):
    y = normal(rng, 20, 3)
    y[:zeros] = 0
    report = gm.stability(y, StudentT(df=2), location=0)
    assert (report.mle_exists, report.bounded) == (exists, bounded)


@pytest.mark.parametrize(
    "y",
    [
        [0, 1, 2, 3, 20, 22, 24],
        stats.norm.ppf(np.linspace(0.01, 0.99, 100)) + 10 * (np.arange(100) % 5 < 2),
    ],
)
def test_two_clusters_get_the_higher_maximum(y):
    fixed = [gm.fit(y, StudentT(df)).loglik for df in np.geomspace(1, 1000, 7)]
    assert gm.fit(y, "student_t").loglik >= max(fixed) - 1e-9


def test_tails_heavier_than_cauchy_take_the_plug_in():
    assert gm.fit([-1.02, -1, 1, 1.02], StudentT(0.5)).location_rule == "robust"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("count", "columns", "cause"), [(78, [1], "crowd"), (70, [0, 1], "at the location")]
)
def test_a_location_that_collapses_on_the_data(count, columns, cause, seed):
    y = normal(np.random.default_rng(seed), 100, 2)
    y[:count, columns] = 3.3
    with pytest.raises(gm.NoMLEError, match=cause) as caught:
        gm.fit(y, StudentT(2))
    assert caught.value.report.verify(y)


def test_the_crowded_column_is_named(rng):
    y = normal(rng, 2000, 4)
    y[:, 3] = rng.random(2000) < 0.02
    assert "only column 3." in gm.stability(y, "student_t").reason

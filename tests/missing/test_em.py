"""missing="em" against direct maximisation of densities that SciPy evaluates."""

import pickle
import subprocess
import sys
from dataclasses import dataclass

import dask.array
import numpy as np
import pytest
from scipy import integrate, optimize, special, stats
from scipy.linalg import fractional_matrix_power

import groupmodels as gm
from groupmodels.families import NUMPY
from groupmodels.groups import Block, Dag, Diagonal, General, Invariant, LieAlgebra, Torus
from groupmodels.missing.marginals import Integrated
from groupmodels_laplace import Laplace
from groupmodels_student_t import StudentT

SCATTER = np.array([[2.0, 1.0, 0.5], [1.0, 1.5, -0.4], [0.5, -0.4, 1.0]])
ROWS = np.array([[1.0, 0.6], [0.6, 2.0]])


@dataclass(frozen=True)
class Quartic(gm.Family):
    """Lighter-tailed than the Gaussian, so no scale mixture: its marginals are not quartic."""

    def log_radial(self, t, dim, xp):
        return (
            np.log(2) + xp.gammaln(dim / 2) - xp.gammaln(dim / 4) - dim / 2 * np.log(np.pi) - t * t
        )


def incomplete(rng, family="gaussian", factors=(SCATTER,), n=80, share=0.2):
    y = gm.distribution(family, *factors, location=1).rvs(n, rng=rng)
    gaps = rng.random(y.shape) < share
    gaps[gaps.reshape(n, -1).all(axis=1)] = False
    return np.where(gaps, np.nan, y)


def gaussian(y, scatter):
    return stats.multivariate_normal(cov=scatter).logpdf(y)


def student(df):
    return lambda y, scatter: stats.multivariate_t(shape=scatter, df=df).logpdf(y)


def laplace(y, scatter):
    t, order = (y @ np.linalg.inv(scatter) * y).sum(axis=1), len(scatter) / 2 - 1
    density = 2 * (t / 2) ** (-order / 2) * special.kv(order, np.sqrt(2 * t))
    return np.log(density / np.sqrt(np.linalg.det(2 * np.pi * scatter)))


def observed_loglik(density, y, location, scatter):
    y = (y - location).reshape(len(y), -1)
    if np.iscomplexobj(y):
        y = np.where(np.tile(np.isnan(y), 2), np.nan, np.c_[y.real, y.imag])
        scatter = np.block([[scatter.real, -scatter.imag], [scatter.imag, scatter.real]]) / 2
    patterns, which = np.unique(~np.isnan(y), axis=0, return_inverse=True)
    return sum(
        np.sum(density(y[which == k][:, seen], scatter[np.ix_(seen, seen)]))
        for k, seen in enumerate(patterns)
    )


def assert_stationary(fit, objective, rng):
    """The objective has no slope, and falls, along random curves in the model."""
    group, located = fit.model.group, fit.location_rule == "joint"
    for _ in range(3):
        h = group.split(group.random_element(rng, fit.is_complex))
        shift = (
            located * rng.standard_normal(fit.location.shape) * (1 + 1j if fit.is_complex else 1)
        )

        def at(step, h=h, shift=shift):
            powers = [fractional_matrix_power(part, step) for part in h]
            powers = tuple(powers if fit.is_complex else map(np.real, powers))
            g = group.representation(powers) @ group.representation(fit.element)
            return objective(fit.location + step * shift, np.linalg.inv(g.conj().T @ g))

        left, middle, right = at(-1e-4), at(0), at(1e-4)
        assert max(left, right) < middle
        assert abs(right - left) / 2e-4 < 2e-7 * fit.n_obs * fit.location.size


def test_gaussian_equals_direct_maximisation(rng):
    y = incomplete(rng, n=40)
    lower = np.tril_indices(3)

    def unpack(x):
        root = np.zeros((3, 3))
        root[lower] = x[3:]
        return x[:3], root @ root.T

    direct = optimize.minimize(
        lambda x: -observed_loglik(gaussian, y, *unpack(x)), np.r_[1, 1, 1, np.eye(3)[lower]]
    )
    fit = gm.fit(y, missing="em")
    assert fit.loglik == pytest.approx(-direct.fun, abs=1e-8)
    np.testing.assert_allclose(fit.location, unpack(direct.x)[0], atol=1e-5)
    np.testing.assert_allclose(fit.scatter, unpack(direct.x)[1], atol=1e-5)


@pytest.mark.parametrize("complete", [150, 6])
def test_monotone_pattern_has_its_closed_form(rng, complete):
    """The likelihood factors into the first column's, and a regression on the complete rows."""
    y = gm.distribution("gaussian", ROWS).rvs(2000, rng=rng)
    y[complete:, 1] = np.nan
    slope, intercept = np.polyfit(*y[:complete].T, 1)
    residual = np.var(y[:complete, 1] - slope * y[:complete, 0])
    mean, variance = y[:, 0].mean(), y[:, 0].var()
    fit = gm.fit(y, missing="em")
    np.testing.assert_allclose(fit.location, [mean, intercept + slope * mean], atol=1e-7)
    expected = variance * np.outer([1, slope], [1, slope]) + np.diag([0, residual])
    np.testing.assert_allclose(fit.scatter, expected, rtol=1e-7)
    assert fit.n_iter < 150


GROUPS = {
    "general": ((SCATTER,), None),
    "diagonal": ((SCATTER,), "diagonal"),
    "isotropic": ((SCATTER,), "isotropic"),
    "block": ((SCATTER,), Block(General(2), Diagonal(1))),
    "invariant": ((SCATTER,), Invariant([[1, 2, 0]])),
    "torus": ((SCATTER,), Torus([[0, 1, 2]])),
    "boost": ((SCATTER,), LieAlgebra([[[0, 1, 0], [1, 0, 0], [0, 0, 0]]])),
    "matrix": ((ROWS, SCATTER), None),
    "diagonal rows": ((ROWS, SCATTER), ("diagonal", "general")),
    "diagonal columns": ((ROWS, SCATTER), ("general", "diagonal")),
    "tensor": ((ROWS, ROWS, ROWS), ("general", "diagonal", "general")),
}
FAMILIES = {
    "gaussian": ("gaussian", gaussian),
    "laplace": ("laplace", laplace),
    "student": (StudentT(4), student(4)),
}


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize(
    ("family", "unit"),
    [
        ("gaussian", 1),
        ("laplace", 1),
        pytest.param("student", 1, marks=pytest.mark.slow),
        ("student", 1 + 0j),
    ],
)
def test_every_family_and_group_reaches_a_maximum(rng, family, unit, group):
    (model, density), (factors, group) = FAMILIES[family], GROUPS[group]
    y = incomplete(rng, model, (factors[0] * unit, *factors[1:]), n=30, share=0.12)
    fit = gm.fit(y, model, group=group, missing="em")
    assert fit.loglik == pytest.approx(observed_loglik(density, y, fit.location, fit.scatter))
    assert all(f.admits(s) for f, s in zip(fit.model.group.factors, fit.factors))
    assert_stationary(fit, lambda *parameters: observed_loglik(density, y, *parameters), rng)


def test_dag(rng):
    y, group = incomplete(rng), Dag(3, [(0, 2), (1, 2)])
    fit = gm.fit(y, group=group, missing="em")
    assert abs(fit.scatter[0, 1]) < 1e-12
    assert_stationary(fit, lambda *parameters: observed_loglik(gaussian, y, *parameters), rng)


def test_fixed_location_allows_an_entry_that_is_never_observed(rng):
    y = incomplete(rng, "laplace", (ROWS, SCATTER), n=30, share=0.05)
    y[:, 0, 0] = np.nan
    fit = gm.fit(y, "matrix_laplace", location=1, missing="em")
    assert fit.location_rule == "fixed"
    assert (fit.location == 1).all()
    assert_stationary(fit, lambda *parameters: observed_loglik(laplace, y, *parameters), rng)


def test_many_gaps_in_one_sample(rng):
    y = incomplete(rng, "gaussian", (np.eye(7) + 1, np.eye(8) + 1), n=12, share=0.35)
    fit = gm.fit(y, location=1, missing="em")
    assert_stationary(fit, lambda *parameters: observed_loglik(gaussian, y, *parameters), rng)


def test_estimated_df(rng):
    y = incomplete(rng, StudentT(3), n=200)
    fit = gm.fit(y, "student_t", missing="em")
    best = optimize.minimize_scalar(
        lambda df: -observed_loglik(student(df), y, fit.location, fit.scatter),
        bounds=(1, 20),
        options={"xatol": 1e-8},
    )
    assert fit.model.family.df == pytest.approx(best.x, rel=1e-5)
    assert (fit.location_rule, fit.n_params) == ("joint", 10)
    fixed = gm.fit(y, fit.model.family, missing="em")
    np.testing.assert_allclose(fit.scatter, fixed.scatter, rtol=1e-7)


def test_plug_in_location_is_the_gaussian_em_mean(rng):
    y = incomplete(rng, "laplace")
    fit = gm.fit(y, "laplace", missing="em")
    assert fit.location_rule == "mean"
    np.testing.assert_allclose(fit.location, gm.fit(y, missing="em").location, rtol=1e-9)


@pytest.mark.parametrize(("n", "rule"), [(100, "joint"), (12, "robust")])
def test_an_outlier_does_not_move_the_student_location(rng, n, rule):
    y = incomplete(rng, StudentT(3), (np.eye(4), np.eye(4)), n=n, share=0.05)
    locations = []
    for size in (1e4, 1e9):
        y[0] = size
        fit = gm.fit(y, "student_t", missing="em")
        locations.append(fit.location)
        assert fit.location_rule == rule
    assert np.abs(locations[1] - 1).max() < 2
    np.testing.assert_allclose(*locations, atol=0.1)


@pytest.mark.parametrize("family", [Laplace(), StudentT(1), StudentT(30)])
@pytest.mark.parametrize(("full", "dim"), [(2, 1), (3, 2), (10, 3), (300, 299), (300, 5)])
def test_quadrature_recovers_the_marginals_of_mixtures(family, full, dim):
    t = dim * np.geomspace(1e-4, 1e4, 9)
    found = Integrated(family, full).log_radial(t, dim, NUMPY)
    np.testing.assert_allclose(found, family.log_radial(t, dim, NUMPY), rtol=1e-9, atol=1e-9)


def test_a_family_that_is_no_mixture_is_integrated(rng):
    y = gm.distribution(Quartic(), ROWS).rvs(40, rng=rng)
    y[:6, 0] = y[6:10, 1] = np.nan
    grid = np.linspace(-12, 12, 801)

    def loglik(location, scatter):
        law = gm.distribution(Quartic(), scatter, location=location)
        lines = np.where(np.isnan(y[:10, None]), grid[:, None], y[:10, None])
        return np.log(integrate.trapezoid(law.pdf(lines), grid)).sum() + law.logpdf(y[10:]).sum()

    fit = gm.fit(y, Quartic(), missing="em")
    assert fit.loglik == pytest.approx(loglik(fit.location, fit.scatter), rel=1e-10)
    assert_stationary(fit, loglik, rng)


def test_prior_fits_fewer_samples_than_columns(rng):
    y = incomplete(rng, factors=(np.eye(8) + 1,), n=6, share=0.1)
    fit = gm.fit(y, missing="em", prior=gm.Shrinkage(2))
    target = np.diag(np.nanvar(y, axis=0))

    def posterior(location, scatter):
        prior = np.trace(np.linalg.solve(scatter, target)) + np.linalg.slogdet(scatter)[1]
        return observed_loglik(gaussian, y, location, scatter) - prior

    assert fit.loglik == pytest.approx(observed_loglik(gaussian, y, fit.location, fit.scatter))
    assert_stationary(fit, posterior, rng)


def test_a_saddle_is_left():
    """Murray's (1977) data: symmetry holds plain EM at the saddle with no correlation."""
    nan = np.nan
    y = np.array(
        [[1, 1, -1, -1, 2, 2, -2, -2, *[nan] * 4], [1, -1, 1, -1, *[nan] * 4, 2, 2, -2, -2]]
    ).T
    fit = gm.fit(y, location=0, missing="em")
    np.testing.assert_allclose(np.abs(fit.scatter), np.array([[8, 4], [4, 8]]) / 3, rtol=1e-7)


@pytest.mark.parametrize("model", ["gaussian", "laplace", "student_t"])
class TestInvariance:
    def test_complete_data_gives_the_plain_fit(self, rng, model):
        y = incomplete(rng, "laplace", share=0)
        fit, plain = gm.fit(y, model, missing="em"), gm.fit(y, model)
        assert (fit.loglik, fit.n_missing, fit.stability.mle_unique) == (plain.loglik, 0, True)

    @pytest.mark.parametrize("prior", [None, gm.Shrinkage(5)])
    def test_empty_rows_change_nothing(self, rng, model, prior):
        y = incomplete(rng, "laplace", share=0)
        fit = gm.fit(np.r_[y, np.full((2, 3), np.nan)], model, missing="em", prior=prior)
        plain = gm.fit(y, model, prior=prior)
        np.testing.assert_allclose(fit.scatter, plain.scatter, rtol=1e-6)
        assert (fit.bic, fit.n_missing) == (pytest.approx(plain.bic), 6)

    def test_units_and_order(self, rng, model):
        y, units = incomplete(rng, "laplace"), np.array([1e-100, -1.0, 1e100])
        fit = gm.fit(y, model, missing="em")
        other = gm.fit(rng.permutation(y + 1e4) * units, model, missing="em")
        np.testing.assert_allclose(other.scatter / np.outer(units, units), fit.scatter, rtol=1e-7)
        np.testing.assert_allclose(other.location / units - 1e4, fit.location, atol=1e-7)

    def test_weights_are_repeated_rows(self, rng, model):
        y, weights = incomplete(rng, "laplace"), rng.integers(4, size=80)
        y[np.argmin(weights)] = np.inf
        fit = gm.fit(y, model, weights=weights, missing="em")
        repeated = gm.fit(y.repeat(weights, axis=0), model, missing="em")
        np.testing.assert_allclose(fit.scatter, repeated.scatter, rtol=1e-7)
        assert fit.bic == pytest.approx(repeated.bic)
        assert fit.fingerprint.matches(repeated.fingerprint)


def test_large_laplace_matrices_take_few_steps(rng):
    y = incomplete(rng, "laplace", (np.eye(20) + 1, np.eye(30) + 1), n=20, share=0.03)
    assert gm.fit(y, "matrix_laplace", missing="em").n_iter < 80


def test_a_wide_diagonal_model_forms_no_matrix(rng):
    y = rng.standard_normal((12, 30_000))
    y[0, ::2] = np.nan
    fit = gm.fit(y, group="diagonal", missing="em")
    np.testing.assert_allclose(fit.variances, np.nanvar(y, axis=0), rtol=1e-7)


def test_an_outlier_is_no_collapse(rng):
    y = incomplete(rng)
    y[0] = 1e9
    fit = gm.fit(y, group="diagonal", missing="em")
    np.testing.assert_allclose(fit.variances, np.nanvar(y, axis=0), rtol=1e-7)


def test_dask_and_memory_maps(rng, tmp_path):
    y = incomplete(rng)
    np.save(tmp_path / "y.npy", y)
    loglik = gm.fit(y, missing="em").loglik
    for data in (dask.array.from_array(y, chunks=30), np.load(tmp_path / "y.npy", mmap_mode="r")):
        assert gm.fit(data, missing="em").loglik == pytest.approx(loglik)


def test_report_claims_only_a_local_maximum(rng):
    y = incomplete(rng)
    original = y.copy()
    fit = pickle.loads(pickle.dumps(gm.fit(y, missing="em")))
    report = fit.stability
    assert (report.label, report.bounded, report.mle_exists) == ("undecided", None, None)
    assert report.mle_unique is None
    assert "local maximum" in report.reason
    assert fit.n_missing == np.isnan(y).sum()
    np.testing.assert_array_equal(y, original)


def test_fingerprint_follows_the_data_and_not_the_model(rng):
    y = incomplete(rng)
    mark = gm.fit(y, missing="em").fingerprint
    same = np.ma.masked_invalid(y[::-1])
    assert mark.matches(gm.fit(same, "student_t", location=0, missing="em").fingerprint)
    assert not mark.matches(gm.fit(y[1:], missing="em").fingerprint)
    assert not mark.matches(gm.fit(np.where(np.isnan(y), np.nanmean(y, 0), y)).fingerprint)


def test_fit_loads_no_heavy_module():
    script = """
import sys, numpy as np, groupmodels as gm
y = np.random.default_rng(0).standard_normal((30, 2))
y[0, 0] = np.nan
gm.fit(y, "laplace", missing="em")
heavy = {"pandas", "xarray", "sklearn", "scipy.stats", "scipy.optimize", "scipy.sparse"}
assert not heavy & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)

"""Standard errors against brute-force information, closed forms and the jackknife."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, special

import groupmodels as gm
from groupmodels.groups import Block, Dag, Diagonal, Finite, General, Invariant, Kronecker
from groupmodels_student_t import StudentT
from support import GROUPS, heavy

DAG = Dag(4, [(0, 2), (1, 2), (0, 3)])
MANY = 1e10
"""With this many observations, the allowances for a small sample vanish."""


class BareT(gm.Family):
    def log_radial(self, t, dim, xp):
        constant = xp.gammaln(2.5 + dim / 2) - xp.gammaln(2.5) - dim / 2 * np.log(5 * np.pi)
        return constant - (2.5 + dim / 2) * xp.log1p(t / 5)


class Mirror(gm.Group):
    dim = 2

    def lie_algebra(self):
        return np.array([[[0.0, 1.0], [1.0, 0.0]]])


def flat(*arrays):
    values = np.concatenate([np.ravel(array) for array in arrays])
    return np.concatenate([values.real, values.imag])


def factors_and_correlations(scatter, shape):
    array, axes = scatter.reshape(shape * 2), range(len(shape))
    blocks = [array[tuple(slice(None) if k == j else 0 for k in axes) * 2] for j in axes]
    factors = [block / np.linalg.det(block).real ** (1 / len(block)) for block in blocks]
    factors[0] = factors[0] * np.linalg.det(scatter).real ** (1 / len(scatter))
    return flat(*factors, *(b / np.sqrt(np.outer(b.diagonal(), b.diagonal())) for b in blocks))


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize(
    "group", [*GROUPS, DAG, Mirror(), Block(Diagonal(2), Diagonal(1))], ids=str
)
def test_errors_are_those_of_the_dense_gaussian_information(rng, group, is_complex):
    data = heavy(rng, 40, group.dim, is_complex=is_complex)
    fit = gm.fit(data, group=group, weights=np.full(40, MANY / 40))
    g, step = group.representation(fit.element), 1e-5
    algebra = [np.eye(group.dim), *group.lie_algebra()]
    algebra += [1j * x for x in algebra] * is_complex

    def scatter(x):
        moved = linalg.expm(x) @ g
        return np.linalg.inv(moved.conj().T @ moved)

    def slope(function, x):
        return (function(scatter(step * x)) - function(scatter(-step * x))) / (2 * step)

    relative = np.array([fit.precision @ slope(np.asarray, x) for x in algebra])
    information = np.einsum("aij,bji->ab", relative, relative).real * MANY / (2 - is_complex)
    jacobian = np.array(
        [slope(lambda s: factors_and_correlations(s, group.shape), x) for x in algebra]
    )
    variances = np.einsum("ak,ab,bk->k", jacobian, np.linalg.pinv(information, 1e-8), jacobian)
    errors = fit.standard_errors()
    found = flat(*errors.factors, *errors.factor_correlations)
    assert_allclose(found**2 * MANY, variances * MANY, rtol=1e-5, atol=1e-9)
    assert_allclose(errors.location.real**2 * MANY, fit.variances / (1 + is_complex), rtol=1e-6)
    delta = fit.estimate(lambda p: flat(*p.factors, *p.factor_correlations))
    assert_allclose(delta.standard_error, found, rtol=1e-4, atol=1e-9)


@pytest.mark.parametrize("family", [StudentT(5), BareT(), "student_t"], ids=["t", "bare", "free"])
def test_student_errors_have_their_closed_forms(rng, family):
    data = gm.distribution(StudentT(5), np.eye(3) + 1).rvs(100, rng)
    fit = gm.fit(data, family, weights=np.full(100, MANY / 100))
    errors, d, df = fit.standard_errors(), 3, getattr(fit.model.family, "df", 5)
    loss = (df + d + 2) / (df + d) / MANY
    assert_allclose(errors.location**2, loss * fit.variances, rtol=1e-6)
    assert_allclose(errors.factor_correlations[0], loss**0.5 * (1 - fit.correlation**2), rtol=1e-6)
    scale = d * df / (2 * (df + d + 2))
    if errors.family:
        # The information on df, and its cross term with the log scale.
        trigamma = special.polygamma(1, df / 2) - special.polygamma(1, (df + d) / 2)
        own = trigamma / 4 - d * (df + d + 4) / (2 * df * (df + d) * (df + d + 2))
        cross = -d / ((df + d) * (df + d + 2))
        assert_allclose(errors.family["df"] ** -2, MANY * (own - cross**2 / scale), rtol=1e-5)
        scale -= cross**2 / own
    relative = 2 * loss * (1 - 1 / d) + 1 / (scale * MANY)
    assert_allclose(errors.factors[0].diagonal(), relative**0.5 * fit.variances, rtol=1e-5)


def test_laplace_errors_have_their_closed_forms(rng):
    fit = gm.fit(rng.laplace(size=50), "laplace", weights=np.full(50, MANY / 50))
    errors = fit.standard_errors()
    assert_allclose(errors.location**2, fit.covariance.item() / MANY, rtol=1e-6)
    assert_allclose(errors.factors[0], 2 * fit.scatter / MANY**0.5, rtol=1e-6)


@pytest.mark.parametrize(
    ("shape", "is_complex", "options"),
    [
        ((3,), False, {}),
        ((2, 2), True, {}),
        ((2, 3), False, {"model": "laplace", "group": ("general", "diagonal")}),
        ((3,), True, {"model": "laplace", "location": 0}),
        ((4,), False, {"group": DAG}),
        ((3,), False, {"group": Invariant([[1, 0, 2]]), "model": StudentT(4)}),
        ((2,), False, {"model": StudentT(df_range=(1, 100))}),
        ((2,), False, {"model": "laplace", "mixing": np.linspace(0.2, 3, 14)}),
    ],
)
def test_the_sandwich_is_the_infinitesimal_jackknife(rng, shape, is_complex, options):
    n, step = 14, 1e-2
    data = heavy(rng, n, *shape, is_complex=is_complex)
    data[0] *= 6
    weights = MANY / n * rng.uniform(0.5, 1.5, n)

    def parameters(p, family):
        return flat(p.location, *p.factors, *p.factor_correlations, family)

    def refitted(change):
        fit = gm.fit(data, weights=weights * (1 + change), **options)
        return parameters(fit, [getattr(fit.model.family, name) for name in fit.free_parameters])

    slopes = np.array([refitted(step * e) - refitted(-step * e) for e in np.eye(n)]) / (2 * step)
    errors = gm.fit(data, weights=weights, **options).standard_errors(sandwich=data)
    found = parameters(errors, list(errors.family.values()))
    assert_allclose(found**2 * MANY, MANY / weights @ slopes**2, rtol=5e-3, atol=1e-9)


def test_a_robust_location_has_the_error_that_the_sandwich_sees(rng):
    data = gm.distribution(StudentT(1), np.eye(3)).rvs(20_000, rng)
    fit = gm.fit(data, StudentT(1))
    robust = replace(fit, location_rule="robust")
    fisher, sandwich = robust.standard_errors(), robust.standard_errors(sandwich=data)
    assert_allclose(fisher.location, sandwich.location, rtol=0.04)
    assert (fisher.location > fit.standard_errors().location).all()


def test_known_mixing_variables_give_weighted_least_squares(rng):
    data, mixing = gm.distribution("laplace", np.eye(2)).rvs(12, rng, return_mixing=True)
    fit = gm.fit(data, "laplace", mixing=mixing)
    expected = np.sqrt(fit.variances * 12 / 11 / (1 / mixing).sum())
    assert_allclose(fit.standard_errors().location, expected)
    assert_allclose(fit.sampling_distribution().mean.cov, fit.scatter / (1 / mixing).sum())


def everything(fit, **options):
    found = fit.intervals(**options)
    parts = (found.location, *found.factors, *found.factor_correlations)
    return [np.array([e.value, e.standard_error, e.lower, e.upper]) for e in parts]


@pytest.mark.parametrize("robust", [False, True])
def test_weights_are_repeated_rows_in_any_order(rng, robust):
    data, weights = heavy(rng, 15, 2, 2), rng.integers(4, size=15)
    repeated = rng.permutation(data.repeat(weights, axis=0))
    ours = everything(gm.fit(data, "laplace", weights=weights), sandwich=data if robust else None)
    theirs = everything(gm.fit(repeated, "laplace"), sandwich=repeated if robust else None)
    assert_allclose(flat(*ours), flat(*theirs), atol=1e-6)


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_errors_follow_the_units(rng, unit, robust):
    data = heavy(rng, 30, 2, 3)
    fits = [(gm.fit(x, "laplace"), x if robust else None) for x in (data, data * unit)]
    plain, scaled = (everything(fit, sandwich=x) for fit, x in fits)
    for before, after, power in zip(plain, scaled, [1, 2, 0, 0, 0]):
        assert_allclose(after / unit**power, before, atol=1e-6)
    plain, scaled = (fit.estimate(lambda p: p.scatter[0, 1], sandwich=x) for fit, x in fits)
    assert_allclose(
        [scaled.standard_error, scaled.lower],
        np.multiply([plain.standard_error, plain.lower], unit**2),
        rtol=1e-5,
    )


def test_100_by_100_matrices_need_no_large_matrix(rng):
    fit = gm.fit(rng.standard_normal((10, 100, 100)), "matrix_normal")
    tracemalloc.start()
    errors = fit.standard_errors()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6, "one matrix of side 1,000 would take that much"
    assert_allclose(errors.factor_correlations[1][0, 1], 800**-0.5, rtol=0.02)
    with pytest.raises(ValueError, match="dense Jacobian of all 20,099 parameters"):
        fit.standard_errors(sandwich=np.zeros(1))


def test_entries_that_the_group_fixes_have_no_error(rng):
    found = gm.fit(heavy(rng, 30, 2, 3), group=("diagonal", "isotropic")).intervals()
    assert found.factors[0].upper[0, 1] == found.factors[0].standard_error[0, 1] == 0
    assert_allclose([found.factors[1].lower, found.factors[1].upper], [np.eye(3)] * 2)


def test_df_at_the_end_of_its_range_has_a_one_sided_interval(rng):
    data = rng.uniform(size=(200, 2))
    fit = gm.fit(data, "student_t")
    for sandwich in (None, data):
        df = fit.intervals(sandwich=sandwich).family["df"]
        assert 5 < df.lower < 50
        assert df.value == df.upper == 1000
    variance = fit.estimate(lambda p: p.covariance[0, 0])
    assert_allclose(variance.standard_error, 0.1 * variance.value, rtol=0.1)
    assert (
        0.7 * variance.value
        < variance.lower
        < variance.value
        < variance.upper
        < 1.4 * variance.value
    )


def test_estimate_agrees_with_the_exact_interval_and_follows_transformations(rng):
    fit = gm.fit(heavy(rng, 30, 3))
    exact = fit.intervals()
    mean = fit.estimate(lambda p: p.location)
    assert_allclose([mean.lower, mean.upper], [exact.location.lower, exact.location.upper])
    variance, log = (fit.estimate(lambda p, f=f: f(p.scatter[0, 0])) for f in (float, np.log))
    assert_allclose(
        [variance.lower, variance.upper],
        [exact.factors[0].lower[0, 0], exact.factors[0].upper[0, 0]],
        rtol=0.05,
    )
    assert_allclose(np.exp([log.lower, log.upper]), [variance.lower, variance.upper], rtol=5e-3)
    assert fit.estimate(lambda p: 1.0).standard_error == 0


def test_estimate_takes_complex_values(rng):
    fit = gm.fit(heavy(rng, 30, 2, is_complex=True))
    found = fit.estimate(lambda p: p.correlation[0, 1])
    assert_allclose(
        found.standard_error, fit.standard_errors().factor_correlations[0][0, 1], rtol=1e-5
    )


@pytest.mark.parametrize("value", [None, "text", np.nan, [], True])
def test_estimate_refuses_what_is_no_number(rng, value):
    with pytest.raises(ValueError, match="must return a finite real or complex number"):
        gm.fit(heavy(rng, 9, 2)).estimate(lambda p: value)


def test_errors_are_refused_where_they_mean_nothing(rng):
    data = heavy(rng, 20, 2)
    with pytest.warns(gm.NonUniqueMLEWarning):
        many = gm.fit(heavy(rng, 1, 2, 2), group=Kronecker(General(2), General(2)), location=0)
    fits = {
        "not known to be unique": many,
        "barely enough samples": gm.fit(heavy(rng, 3, 4, 5)),
        "MAP": gm.fit(data, prior=gm.Shrinkage(3)),
        "Finite": gm.fit(data, group=Finite([[[1, -1], [0, -1]]])),
        "Weights are frequencies": gm.fit(data, weights=np.full(20, 0.04)),
    }
    for reason, fit in fits.items():
        with pytest.raises(ValueError, match=reason):
            fit.standard_errors()
        with pytest.raises(ValueError, match=reason):
            fit.estimate(lambda p: p.location)
        assert reason in fit.summary().note
        assert list(fit.summary().table) == ["estimate"]


def test_bad_arguments_are_named(rng):
    data = heavy(rng, 20, 2)
    fit = gm.fit(data)
    with pytest.raises(ValueError, match="level must be between 0 and 1"):
        fit.intervals(95)
    with pytest.raises(TypeError, match="sandwich=data"):
        fit.summary(sandwich=True)
    with pytest.raises(ValueError, match="not the data that was fitted"):
        fit.intervals(sandwich=data + 1)

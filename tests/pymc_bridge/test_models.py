"""The density of build_model, checked against closed forms with no sampling."""

import numpy as np
import pytest
from scipy import linalg, stats

import groupmodels as gm
from groupmodels import groups
from groupmodels.pymc import KLPrior, build_model

pytestmark = pytest.mark.usefixtures("interpreted")

BOOSTS = groups.LieAlgebra(
    [
        [[0, 1, 0], [1, 0, 0], [0, 0, 0]],
        [[0, 0, 1], [0, 0, 0], [1, 0, 0]],
        [[0, 0, 0], [0, 0, 1], [0, -1, 0]],
    ]
)


def evaluator(model):
    outputs = [model.logp(), *model.replace_rvs_by_values(model.deterministics)]
    return model.compile_fn(outputs, inputs=model.value_vars, point_fn=False)


def log_volume(scatter_at, x):
    """The log-density of the invariant measure: that of the metric tr(S^-1 dS S^-1 dS)."""
    whitener = np.linalg.inv(np.linalg.cholesky(scatter_at(x)))
    steps = [scatter_at(x + step) - scatter_at(x - step) for step in 1e-5 * np.eye(len(x))]
    return np.log(linalg.svdvals((whitener @ steps @ whitener.T).reshape(len(x), -1))).sum()


def divergence(a, b):
    ratio = np.linalg.solve(b, a)
    return (np.trace(ratio) - np.linalg.slogdet(ratio)[1]) / 2


@pytest.mark.parametrize(
    "group",
    [
        groups.General(3),
        groups.Kronecker(groups.General(2), groups.General(3)),
        groups.Kronecker(groups.Diagonal(2), groups.Invariant([[1, 0, 2]])),
        groups.Invariant([[1, 0, 3, 2, 4]]),
        BOOSTS,
    ],
    ids=str,
)
def test_the_density_is_the_stated_posterior_whatever_the_whitening(group, rng):
    y = rng.standard_normal((6, group.dim)) @ rng.standard_normal((group.dim, group.dim))
    model = build_model(y, group=group, location=0, prior=KLPrior(2.0, toward=3, back=0.5))
    evaluate, target = evaluator(model), 2 * np.eye(group.dim)

    def scatter_at(x):
        factors = [np.diag(f) if f.ndim == 1 else f for f in evaluate(x)[1:]]
        assert all(factor.admits(matrix) for factor, matrix in zip(group.factors, factors))
        return np.kron(*factors) if len(factors) == 2 else factors[0]

    gaps = []
    for x in 2 * rng.standard_normal((3, group.n_params())):
        scatter = scatter_at(x)
        prior = -3 * divergence(target, scatter) - 0.5 * divergence(scatter, target)
        likelihood = stats.multivariate_normal(cov=scatter).logpdf(y).sum()
        gaps.append(evaluate(x)[0] - prior - likelihood - log_volume(scatter_at, x))
    assert np.ptp(gaps) < 1e-6


def test_a_sampled_location_has_its_stated_prior(rng):
    y = rng.standard_normal((7, 2, 2))
    evaluate = evaluator(build_model(y, "matrix_normal", prior=KLPrior()))
    fixed = evaluator(build_model(y, "matrix_normal", prior=KLPrior(), location=y.mean(axis=0)))
    gaps = []
    for x, z in zip(rng.standard_normal((3, 5)), rng.standard_normal((3, 2, 2))):
        logp, rows, columns, location = evaluate(x, z)
        law = stats.matrix_normal(location, rows, columns)
        centred = stats.matrix_normal(y.mean(axis=0), rows, columns)
        steps = [evaluate(x, z + step)[3] - location for step in np.eye(4).reshape(4, 2, 2)]
        jacobian = np.linalg.slogdet(np.reshape(steps, (4, 4)))[1]
        prior = stats.norm(y.mean(axis=0), 10).logpdf(location).sum()
        moved = (law.logpdf(y) - centred.logpdf(y)).sum()
        gaps.append(logp - fixed(x)[0] - moved - prior - jacobian)
    assert np.ptp(gaps) < 1e-6


def test_the_default_prior_follows_units_and_ignores_dtype(rng):
    y, x = rng.integers(-99, 99, (30, 3)), rng.standard_normal(6)
    units = np.array([1e-100, 1.0, 1e100])
    results = []
    for data in (y.astype(np.int8), y.astype(np.float32), y * units):
        evaluate = evaluator(build_model(data, "laplace"))
        results.append((evaluate(x)[0] - evaluate(0 * x)[0], evaluate(x)[1]))
    for (change, factor), scales in zip(results[1:], (np.ones(3), units)):
        assert change == pytest.approx(results[0][0], abs=1e-5)
        np.testing.assert_allclose(factor / np.outer(scales, scales), results[0][1], rtol=1e-5)


def test_the_default_prior_leaves_the_scale_of_a_large_laplace_to_the_data(rng):
    y = gm.distribution("matrix_laplace", np.eye(16) + 1, np.eye(16) + 1).rvs(60, rng=rng)
    model, fit = build_model(y, "matrix_laplace"), gm.fit(y, "matrix_laplace")
    evaluate, x = evaluator(model), np.zeros(fit.model.group.n_params())
    np.testing.assert_allclose(evaluate(x)[1], fit.factors[0], rtol=0.02)
    # One posterior standard deviation of the scale is that of a mean of 60 exponentials.
    x[0] = 1
    assert np.log(fit.factors[0][0, 0] / evaluate(x)[1][0, 0]) == pytest.approx(60**-0.5, rel=0.15)


def test_the_default_prior_is_weak_on_nearly_collinear_data(rng):
    y = rng.standard_normal((200, 2)) @ [[1, 1], [0, 1e-4]]
    mode = evaluator(build_model(y, location=0))(np.zeros(3))[1]
    np.testing.assert_allclose(linalg.eigvalsh(mode, y.T @ y / 200), 1, rtol=0.02)


@pytest.mark.parametrize(
    ("group", "shapes"),
    [
        (("diagonal", "isotropic"), {"factor_0": (2,)}),
        (("general", groups.Torus([[0, 1, 2]])), {"factor_0": (2, 2), "factor_1": (2,)}),
        (groups.Block(groups.General(2), groups.Diagonal(4)), {"factor_0": (7,)}),
    ],
    ids=str,
)
def test_constant_entries_are_left_out(group, shapes, rng):
    model = build_model(rng.standard_normal((20, 2, 3)), "laplace", group=group)
    evaluate, size = evaluator(model), model["coordinates"].type.shape[0]
    first, second = (evaluate(x)[1:] for x in rng.standard_normal((2, size)))
    assert {v.name: value.shape for v, value in zip(model.deterministics, first)} == shapes
    assert all((np.abs(a - b) > 1e-8).all() for a, b in zip(first, second))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": np.eye(3) * 1j}, "Complex"),
        ({"group": groups.Dag(3, [(0, 1)])}, "Dag.* is not supported in PyMC"),
        ({"group": groups.Finite([np.diag([1, 1, -1])])}, "Finite.* is not supported in PyMC"),
        ({"prior": "flat"}, "prior must be"),
        ({"prior": KLPrior([1, 2])}, "target must be"),
        ({"prior": KLPrior(back=0), "model": "laplace"}, "improper"),
        ({"data": np.eye(5)[:2], "prior": gm.Shrinkage(1)}, "improper"),
        ({"model": "laplace", "location": [1, 0, 0]}, "at the location"),
        ({"data": np.ones((4, 3))}, "No prior makes up"),
        ({"weights": np.ones(3)}, "gm.fit"),
        ({"var_names": ["factor_0"]}, "build_model"),
    ],
    ids=str,
)
def test_refusals(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gm.sample(**{"data": np.eye(3)} | options)

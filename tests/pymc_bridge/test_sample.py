import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr
from scipy import special, stats

import groupmodels as gm
from groupmodels.pymc import KLPrior, build_model

QUIET = {"chains": 2, "cores": 1, "random_seed": 0, "progressbar": False}
TINY = QUIET | {"draws": 15, "tune": 25, "compute_convergence_checks": False}


def assert_healthy(tree, limit=1.01):
    assert not tree["sample_stats"]["diverging"].any()
    assert all((values < limit).all() for values in az.rhat(tree).data_vars.values())


@pytest.mark.filterwarnings("ignore:.*diverged", "ignore:The effect of Potentials")
def test_labels_and_a_fair_log_likelihood(rng, interpreted, tmp_path):
    index = pd.period_range("2020-01", periods=12, freq="M", name="month")
    frame = pd.DataFrame(rng.laplace(size=(12, 2)), index, pd.Index(["a", 1], name="location"))
    tree = gm.sample(frame, "laplace", **TINY)
    factor, terms = tree["posterior"]["factor_0"], tree["log_likelihood"]["observed"]
    assert list(tree["posterior"].data_vars) == ["factor_0"]
    assert list(factor["location_dim_bis"].values) == ["a", "1"]
    assert terms["month"][0] == "2020-01"
    y = frame.to_numpy()
    left_out = [y[i] - np.delete(y, i, axis=0).mean(axis=0) for i in range(12)]
    np.testing.assert_allclose(
        terms[1, 3], gm.distribution("laplace", factor.values[1, 3]).logpdf(left_out)
    )
    np.testing.assert_allclose(tree["constant_data"]["location"], y.mean(axis=0))
    tree.to_netcdf(tmp_path / "tree.nc")
    draws = tree["unconstrained_posterior"].to_dataset()
    new = pm.sample_posterior_predictive(draws, build_model(frame, "laplace"), progressbar=False)
    assert new["posterior_predictive"]["observed"].shape == (2, 15, 12, 2)


@pytest.mark.filterwarnings("ignore:.*diverged", "ignore:The effect of Potentials")
def test_scalars_with_a_sampled_location_and_df(rng, interpreted):
    y = xr.DataArray(5 + rng.standard_t(3, 60), dims="df")
    tree = gm.sample(y, "student_t", discard_tuned_samples=False, **TINY)
    assert set(tree["warmup_posterior"].data_vars) <= {"df", "factor_0", "location"}
    assert tree["posterior"]["df"].dims == ("chain", "draw")
    df, location, variance = (
        tree["posterior"][name].values.reshape(2, 15, 1) for name in ("df", "location", "factor_0")
    )
    assert np.ptp(df) > 0
    expected = stats.t.logpdf(y, df, location, np.sqrt(variance))
    np.testing.assert_allclose(tree["log_likelihood"]["observed"], expected, rtol=1e-10)
    draws = tree["unconstrained_posterior"].to_dataset()
    new = pm.sample_posterior_predictive(draws, build_model(y, "student_t"), progressbar=False)
    assert np.isfinite(new["posterior_predictive"]["observed"]).all()


@pytest.mark.filterwarnings("ignore:.*diverged")
@pytest.mark.parametrize("name", [None, "variable", "factor_0"])
def test_arviz_takes_any_name_of_an_axis(name, rng, interpreted):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    y = rng.laplace(size=(12, 1))
    tree = gm.sample(xr.DataArray(y, dims=("model", name)) if name else y, "laplace", **TINY)
    assert az.summary(tree).index.tolist() == ["factor_0[0, 0]"]
    az.plot_trace_dist(tree, backend="matplotlib")
    pyplot.close("all")


@pytest.mark.slow
def test_the_prior_of_build_model_can_be_sampled(rng):
    y = rng.standard_normal((30, 2))
    model = build_model(y, location=0, prior=KLPrior(2.0, toward=6, back=0))
    prior = pm.sample(2000, model=pm.do(model, {"observed": y}), **QUIET)
    variances = prior["posterior"]["factor_0"].values[:, ::4, 0, 0].ravel()
    assert stats.kstest(variances, stats.invgamma(2.5, scale=6).cdf).pvalue > 1e-3


@pytest.mark.slow
def test_the_conjugate_gaussian_posterior(rng):
    y = rng.standard_normal((8, 3)) @ rng.standard_normal((3, 3))
    tree = gm.sample(y, location=0, prior=gm.Shrinkage(4), draws=4000, **QUIET)
    exact = stats.invwishart(12, y.T @ y + 4 * np.diag((y**2).mean(axis=0))).rvs(20_000, rng)
    draws = tree["posterior"]["factor_0"].values[:, ::4].reshape(-1, 3, 3)
    for i, j in zip(*np.tril_indices(3)):
        assert stats.ks_2samp(draws[:, i, j], exact[:, i, j]).pvalue > 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("true_df", [0.7, 4, 1e6])
def test_the_posterior_of_df_and_the_scale_is_that_of_quadrature(true_df, rng):
    y = rng.standard_t(true_df, 150)
    tree = gm.sample(y, "student_t", location=0, prior=KLPrior(), draws=4000, **QUIET)
    assert_healthy(tree)
    edges = {"df": np.linspace(0, np.log(1000), 701), "factor_0": np.linspace(-2, 2.5, 301)}
    df, variance = np.meshgrid(*(np.exp((e[1:] + e[:-1]) / 2) for e in edges.values()))
    density = sum(stats.t.logpdf(value, df, scale=np.sqrt(variance)) for value in y)
    mass = special.softmax(density - (variance + 1 / variance) / 2)
    for axis, (name, grid) in enumerate(edges.items()):
        draws = np.log(tree["posterior"][name].values[:, ::8].ravel())
        levels = np.interp(draws, grid, np.r_[0, mass.sum(axis=axis).cumsum()])
        assert stats.kstest(levels, "uniform").pvalue > 1e-3


@pytest.mark.slow
def test_df_mixes_on_the_returns_and_on_gaussian_data(rng):
    returns = gm.datasets.fx_returns()
    heavy, light = (
        gm.sample(y, "student_t", **QUIET) for y in (returns, rng.standard_normal((1000, 5)))
    )
    for tree in (heavy, light):
        assert_healthy(tree)
        assert az.ess(tree)["df"] > 500
    interval = gm.fit(returns, "student_t").intervals().family["df"]
    found = heavy["posterior"]["df"].quantile([0.025, 0.975])
    np.testing.assert_allclose(found, [interval.lower, interval.upper], rtol=0.02)
    assert light["posterior"]["df"].median() > 100


@pytest.mark.slow
def test_the_weeks(tmp_path):
    import matplotlib

    matplotlib.use("agg")
    weeks = gm.datasets.fx_weeks()
    trees = {name: gm.sample(weeks, name, **QUIET) for name in ("matrix_normal", "matrix_laplace")}
    for name, tree in trees.items():
        assert_healthy(tree)
        assert not az.summary(tree)["r_hat"].isna().any()
        assert tree["log_likelihood"]["observed"].dims == ("chain", "draw", "week")
        tree.to_netcdf(tmp_path / f"{name}.nc")
        with xr.open_datatree(tmp_path / f"{name}.nc") as stored:
            xr.testing.assert_equal(stored["posterior"].dataset, tree["posterior"].dataset)
    assert set(trees["matrix_normal"]["posterior"]) == {"factor_0", "factor_1", "location"}
    assert az.compare(trees).index[0] == "matrix_laplace"
    assert trees["matrix_normal"]["radius_check"]["p_value"].sel(level=0.99) < 0.01
    laplace, fit = trees["matrix_laplace"], gm.fit(weeks, "matrix_laplace")
    assert az.loo(laplace).elpd == pytest.approx(fit.loglik - fit.n_params, abs=60)
    mean = laplace["posterior"]["factor_1"].mean(("chain", "draw"))
    np.testing.assert_allclose(np.diag(mean), np.diag(fit.factors[1]), rtol=0.01)
    az.plot_trace_dist(laplace)


@pytest.mark.slow
def test_a_large_matrix_laplace(rng):
    factors = [a @ a.T / 64 for a in rng.standard_normal((2, 32, 64))]
    y = gm.distribution("matrix_laplace", *factors).rvs(100, rng=rng)
    tree = gm.sample(y, "matrix_laplace", draws=200, **QUIET)
    assert_healthy(tree, limit=1.1)
    assert 0.01 < tree["radius_check"]["p_value"].sel(level=0.5) < 0.99


@pytest.mark.slow
@pytest.mark.parametrize("model", ["gaussian", "laplace"])
def test_the_default_prior_where_no_mle_exists(model, rng):
    tree = gm.sample(rng.standard_normal((3, 5)), model, **QUIET)
    assert_healthy(tree, limit=1.02)

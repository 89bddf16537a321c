"""The predictive check allows for a plug-in mean, and follows each draw's parameters."""

import numpy as np
import xarray as xr
from scipy import stats

import groupmodels as gm
from groupmodels.pymc.mode import Mode
from groupmodels.pymc.pointwise import radius_check


def test_each_replicate_has_its_own_draws_df(rng):
    y, df = rng.standard_t(3, 20_000), np.array([1.0, 1000.0, 3.0, 1.5])
    mode = Mode.find(y, "student_t", None, 0, None)
    distances = xr.DataArray(np.tile(y**2, (2, 2, 1)), dims=("chain", "draw", "observation"))
    found = radius_check(mode, distances, {"df": df}, rng)["replicated"].sel(level=0.9)
    np.testing.assert_allclose(found.values.ravel(), stats.t.ppf(0.95, df), rtol=0.07)


def test_the_radius_check_is_calibrated_about_a_plug_in_mean(rng):
    sets = gm.distribution("laplace", np.eye(10), np.eye(10)).rvs((200, 30), rng=rng)
    mode, p_values = Mode.find(sets[0], "laplace", None, None, None), []
    for y in sets:
        t = np.tile(((y - y.mean(axis=0)) ** 2).sum(axis=(1, 2)), (1, 200, 1))
        distances = xr.DataArray(t, dims=("chain", "draw", "observation"))
        p_values.append(radius_check(mode, distances, {}, rng)["p_value"].values)
    assert stats.kstest(p_values, "uniform", axis=0).pvalue.min() > 1e-3

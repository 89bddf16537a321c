"""LOO and the predictive check allow for what is fixed at an estimate."""

import numpy as np
import pytest
import xarray as xr
from scipy import optimize, stats

import groupmodels as gm
from groupmodels.pymc.mode import Mode
from groupmodels.pymc.optimism import optimism
from groupmodels.pymc.pointwise import radius_check
from groupmodels_student_t import StudentT


def held_out(y, i, df=None):
    """The log-density of one sample under the Student-t that SciPy fits to the others."""
    others = np.delete(y, i)

    def log_density(values, x):
        return stats.t.logpdf(values, df or np.exp(x[1]), scale=np.exp(x[0]))

    return log_density(y[i], optimize.minimize(lambda x: -log_density(others, x).sum(), [0, 1]).x)


def test_the_optimism_of_df_is_that_of_refitting_without_each_sample(rng):
    y = rng.standard_t(3, 100)
    mode = Mode.find(y, "student_t", None, 0, None)
    df = mode.problem.radial.family.df
    losses = [held_out(y, i, df) - held_out(y, i) for i in range(len(y))]
    assert optimism(mode).sum() == pytest.approx(sum(losses), rel=0.25)
    assert optimism(mode).argmax() == np.argmax(losses)
    assert not optimism(Mode.find(y, StudentT(df=3), None, 0, None)).any()


def test_the_radius_check_is_calibrated_about_a_plug_in_mean(rng):
    sets = gm.distribution("laplace", np.eye(10), np.eye(10)).rvs((200, 30), rng=rng)
    mode, p_values = Mode.find(sets[0], "laplace", None, None, None), []
    for y in sets:
        t = np.tile(((y - y.mean(axis=0)) ** 2).sum(axis=(1, 2)), (1, 200, 1))
        distances = xr.DataArray(t, dims=("chain", "draw", "observation"))
        p_values.append(radius_check(mode, distances, rng)["p_value"].values)
    assert stats.kstest(p_values, "uniform", axis=0).pvalue.min() > 1e-3

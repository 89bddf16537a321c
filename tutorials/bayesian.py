# %% [markdown]
# # A Bayesian analysis with PyMC and ArviZ
#
# `gm.sample` takes the model that `gm.fit` takes, and returns draws from its posterior. The data is
# the last 150 weeks of four currencies, from the European Central Bank's euro reference rates.
# PyMC compiles each model before it samples.

# %%
import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pymc as pm

import groupmodels as gm
from groupmodels.pymc import MvLaplace, lognormal_scatter

weeks = gm.datasets.fx_weeks().sel(currency=["USD", "JPY", "GBP", "CHF"])[-150:]
settings = {"draws": 500, "chains": 2, "random_seed": 0, "progressbar": False}
laplace = gm.sample(weeks, "matrix_laplace", **settings)

# %% [markdown]
# ## Check the chains
#
# `factor_0` is the weekday factor, which carries the scale, and `factor_1` the currency factor,
# which has determinant 1.

# %%
dollar = {"currency": ["USD"]}
print("divergences:", int(laplace["sample_stats"]["diverging"].sum()))
print(az.summary(laplace, var_names=["factor_1"], coords=dollar))
az.plot_trace_dist(laplace, var_names=["factor_1"], coords=dollar, backend="matplotlib")
plt.show()

# %% [markdown]
# ## Derive a quantity
#
# Any function of the draws has a posterior. With this much data the default prior hardly matters,
# and the posterior of a correlation agrees with the MLE and its interval.

# %%
factor = laplace["posterior"]["factor_1"].values
correlation = (factor[..., 0, 1] / np.sqrt(factor[..., 0, 0] * factor[..., 1, 1])).ravel()
mle = gm.fit(weeks, "matrix_laplace").intervals().factor_correlations[1].map(lambda r: r[0, 1])

figure, ax = plt.subplots(figsize=(6, 3.5), layout="constrained")
ax.hist(correlation, bins=30, density=True, alpha=0.5, label="posterior")
ax.axvline(mle.value, color="black", label="MLE, with its 95% interval")
for end in (mle.lower, mle.upper):
    ax.axvline(end, color="black", linestyle=":")
ax.set(xlabel="correlation of USD and JPY")
ax.legend(loc="upper left")
plt.show()

# %% [markdown]
# ## Compare and criticise
#
# Leave-one-out cross-validation scores each model on weeks that it has not seen. ArviZ warns when a
# single week has too much influence for its approximation, as a wild one does on a Gaussian.

# %%
normal = gm.sample(weeks, "matrix_normal", **settings)
ranking = az.compare({"matrix_laplace": laplace, "matrix_normal": normal})
print(ranking[["rank", "elpd_diff", "dse", "weight"]])

# %% [markdown]
# `radius_check` sets quantiles of the Mahalanobis distance against those of replicated data. A
# p-value near 0 means that the data reaches further out than the model, and one near 1 that it
# stays further in. The weeks vary more in size than the Gaussian allows, and the Laplace expects
# quieter weeks than there are.

# %%
for name, idata in {"matrix_laplace": laplace, "matrix_normal": normal}.items():
    print(name, idata["radius_check"]["p_value"].to_series().round(2).to_dict())

# %% [markdown]
# ## Write your own model
#
# The distributions and the priors are ordinary PyMC parts. Here the yen and the pound are regressed
# on the dollar, with Laplace errors.

# %%
days = gm.datasets.fx_returns()[-500:]
with pm.Model(coords={"currency": ["JPY", "GBP"]}):
    slope = pm.Normal("slope", dims="currency")
    cov = lognormal_scatter("cov", gm.groups.General(2), median=0.25)
    MvLaplace("y", mu=days[["USD"]].values * slope, cov=cov, observed=days[["JPY", "GBP"]].values)
    regression = pm.sample(**settings)
print(az.summary(regression, var_names=["slope"]))

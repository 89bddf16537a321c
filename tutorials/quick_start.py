# %% [markdown]
# # Quick start
#
# Fit a matrix Laplace to 15 years of exchange rates. Run `uv run tutorials/quick_start.py`, and add
# `--plot` for a picture of the fit.
#
# One observation is a week: a matrix of daily returns, in percent, for 5 weekdays and 10
# currencies. The rates are the European Central Bank's euro reference rates, 2010 to 2024.

# %%
import sys

import groupmodels as gm

weeks = gm.datasets.fx_weeks()
fit = gm.fit(weeks, "matrix_laplace")
print(fit)

# %% [markdown]
# The scatter is the Kronecker product of a weekday factor and a currency factor: 69 parameters in
# place of 1,275. The fit comes with a certificate that it is the one maximum, which can be checked
# against the data.

# %%
print("\nThe certificate holds:", fit.stability.verify(weeks))

# %% [markdown]
# ## How sure are the estimates?
#
# `fit.summary()` lists every parameter with its 95% interval. Its `table` is a DataFrame.

# %%
correlations = fit.summary().table.loc["currency correlation"]
print("\nThe currencies that move together most, with 95% intervals:")
print(correlations.nlargest(3, "estimate").round(3))

# %% [markdown]
# ## Do heavy tails matter?

# %%
others = {name: gm.fit(weeks, name) for name in ("matrix_normal", "student_t")}
table = gm.compare({"matrix_laplace": fit, **others})
print("\nThree families, the best first:")
print(table[["loglik", "n_params", "aic", "delta_aic"]].round(1))

# %% [markdown]
# ## Which weeks stand out?
#
# The first is the week in which the Swiss franc lost its cap against the euro.

# %%
print("\nThe most unusual weeks under the matrix Laplace:")
print(fit.outliers(weeks).to_frame().head(3).to_string(float_format="{:.3g}".format))

# %% [markdown]
# ## A picture
#
# Plots need matplotlib: the `plots` extra.

# %%
in_notebook = "ipykernel" in sys.modules
if in_notebook or "--plot" in sys.argv:
    import matplotlib.pyplot as plt

    from groupmodels import plots

    plots.factors(fit)
    plt.show()

# %% [markdown]
# # Heavy tails in exchange rates
#
# Which family suits the daily returns of ten currencies, which structure does their scatter have,
# and which days stand out? The rates are the European Central Bank's euro reference rates.

# %%
import matplotlib.pyplot as plt

import groupmodels as gm
from groupmodels import plots

returns = gm.datasets.fx_returns()
fits = {name: gm.fit(returns, name) for name in ("gaussian", "laplace", "student_t")}

# %% [markdown]
# ## Compare the families
#
# The Laplace has no more parameters than the Gaussian, and gains 3,000 in log-likelihood. The
# Student-t spends one on its degrees of freedom, and gains 700 more.

# %%
print(gm.compare(fits)[["loglik", "n_params", "delta_aic", "delta_bic"]].round(1))
df = fits["student_t"].intervals().family["df"]
print(f"df = {df.value:.2f}, with the 95% interval ({df.lower:.2f}, {df.upper:.2f})")

# %% [markdown]
# ## Test the fit
#
# The best of three may still be wrong. Each family implies a law for the Mahalanobis distance, and
# under the right one the points follow the diagonal. The Gaussian misses the far days. The Laplace
# expects many more quiet days than there are.

# %%
plots.radial_qq(fits, returns)
plt.show()

# %% [markdown]
# The test measures that gap, and finds its null law by fitting simulated data. With 99 replicates,
# 0.01 is the least p-value there can be.

# %%
for name, fit in fits.items():
    test = gm.goodness_of_fit(fit, returns, n_sim=99, rng=0)
    print(f"{name:<10} distance {test.statistic:7.2f}   p = {test.pvalue:.2f}")

# %% [markdown]
# ## Find the outliers
#
# A score is -log10 of the chance of a day so far out. Among 3,841 days, the highest should be near
# 3.6. The Swiss franc's jump of 2015-01-15 is extreme even for the Student-t.

# %%
best = fits["student_t"]
outliers = best.outliers(returns)
print(outliers.to_frame().head(5))

figure, ax = plt.subplots(figsize=(8, 3.5), layout="constrained")
ax.vlines(returns.index, 0, outliers.score, linewidth=0.8)
for day, score in outliers.to_frame()["score"].head(3).items():
    ax.annotate(f" {day.date()}", (day, score), va="top")
ax.set(ylabel="outlier score", title="Student-t")
plt.show()

# %% [markdown]
# The high scores come in bursts, so the days are not independent, as every model here assumes.
# Read the intervals and the p-values as somewhat too confident.
#
# ## See what the outliers do to an estimate
#
# One day in 3,841 moves the Gaussian correlation of the franc and the yen, and hardly touches that
# of the Student-t.

# %%
calm = returns.drop("2015-01-15")
pair = returns.columns.get_loc("CHF"), returns.columns.get_loc("JPY")
for name, fit in fits.items():
    without = gm.fit(calm, name).correlation[pair]
    print(f"{name:<10} {fit.correlation[pair]:.3f} with that day, {without:.3f} without")

# %% [markdown]
# ## Test a structure
#
# As weekly matrices, the returns have a factor for the weekdays too. Smaller groups state
# hypotheses about it: `"diagonal"` says that the days are uncorrelated, and `"isotropic"` that
# they also have the same volatility. The evidence against equal volatility is strong. That
# against uncorrelated days is borderline, and no correlation of two days exceeds 0.04 in size.

# %%
weeks = gm.datasets.fx_weeks()
isotropic, diagonal, general = (
    gm.fit(weeks, "matrix_laplace", group=(days, "general"))
    for days in ("isotropic", "diagonal", "general")
)
for hypothesis, smaller, larger in [
    ("equal volatility", isotropic, diagonal),
    ("uncorrelated days", diagonal, general),
]:
    test = gm.lr_test(smaller, larger, n_sim=99, rng=0)
    print(f"{hypothesis}: statistic {test.statistic:.1f} on {test.df} degrees of freedom")
    print(f"  p = {test.pvalue:.2f} by simulation, {test.asymptotic_pvalue:.2g} by chi-square")

plots.factors(general)
plt.show()

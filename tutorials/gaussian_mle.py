# %% [markdown]
# # The Gaussian MLE and its distribution
#
# The classical results on N samples from a Gaussian in p dimensions, each shown in numbers. They
# follow lecture 6 of Multivariate Statistical Analysis, Fudan University.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import linalg, stats

import groupmodels as gm

mean = np.array([1.0, -2.0, 0.0])
covariance = np.array([[4.0, 1.2, 0.0], [1.2, 1.0, 0.3], [0.0, 0.3, 2.0]])
truth = gm.distribution("gaussian", covariance, location=mean)
n, p = 12, 3
rng = np.random.default_rng(0)
x = truth.rvs(n, rng=rng)

# %% [markdown]
# ## The estimates
#
# They are the sample mean and the sample covariance, with the divisor N.

# %%
fit = gm.fit(x)
print(fit)
assert np.allclose(fit.location, x.mean(axis=0))
assert np.allclose(fit.covariance, np.cov(x.T, bias=True))

# %% [markdown]
# ## Invariance
#
# The MLE of a function of the parameters is that function of the MLE. So the MLE of a correlation
# is the sample correlation, and `estimate` handles any other smooth function: here, the slope of
# the second variable on the first, which is truly 0.3.

# %%
assert np.allclose(fit.correlation, np.corrcoef(x.T))
slope = fit.estimate(lambda law: law.covariance[1, 0] / law.covariance[0, 0])
print(f"slope {slope.value:.2f}, with the 95% interval ({slope.lower:.2f}, {slope.upper:.2f})")

# %% [markdown]
# ## The mean uses up one sample
#
# Rotate the samples by an orthogonal N x N matrix with a constant first row. They stay independent
# Gaussians. The first carries the mean, and the other N - 1, which are centred, carry the scatter.

# %%
z = linalg.helmert(n, full=True) @ x
assert np.allclose(z[0], np.sqrt(n) * fit.location)
assert np.allclose(z[1:].T @ z[1:], n * fit.scatter)

# %% [markdown]
# A sum of N - 1 terms of rank one is singular for N <= p, and then there is no MLE.

# %%
print(gm.stability(x[:p]).reason)
print(gm.stability(x[: p + 1]).headline)

# %% [markdown]
# ## The sampling distribution
#
# The rotation also shows that the two estimates are independent, with the laws N(mean, Sigma / N)
# and Wishart(N - 1, Sigma / N). `sampling_distribution` gives them at the estimate. To check them,
# treat the fit as the truth, and fit many new data sets from it.

# %%
laws = fit.sampling_distribution()
replicates = [gm.fit(sample) for sample in fit.distribution.rvs((1000, n), rng=rng)]
means = np.array([replicate.location[0] for replicate in replicates])
variances = np.array([replicate.scatter[0, 0] for replicate in replicates])
print(f"mean of the variances: {variances.mean():.3f}; in theory {laws.scatter.mean()[0, 0]:.3f}")

marginals = {
    "mean": (means, stats.norm(laws.mean.mean[0], np.sqrt(laws.mean.cov[0, 0]))),
    "variance": (variances, stats.chi2(laws.scatter.df, scale=laws.scatter.scale[0, 0])),
}
figure, axes = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained")
for ax, (name, (values, law)) in zip(axes, marginals.items()):
    grid = np.linspace(values.min(), values.max(), 200)
    ax.hist(values, bins=30, density=True, alpha=0.5, label="simulated")
    ax.plot(grid, law.pdf(grid), label="theory")
    ax.set(xlabel=f"estimated {name}")
axes[0].legend()
axes[2].plot(means, variances, ".", markersize=3)
axes[2].set(xlabel="estimated mean", ylabel="estimated variance", title="independent")
plt.show()

# %% [markdown]
# ## Exact intervals
#
# The intervals of the means and the variances come from the t and chi-square laws, so they cover
# 95% of the time even with 12 samples. Over 1,000 replicates, chance moves that by about 1 point.

# %%
intervals = [replicate.intervals() for replicate in replicates]
for name, true, found in [
    ("mean", fit.location, [i.location for i in intervals]),
    ("variance", fit.variances, [i.factors[0].map(np.diag) for i in intervals]),
]:
    coverage = np.mean([(i.lower < true) & (true < i.upper) for i in found])
    print(f"coverage of the {name}s: {coverage:.1%}")

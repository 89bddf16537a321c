# %% [markdown]
# # When the MLE does not exist
#
# A likelihood can be unbounded, bounded with no maximum, or flat at its top. Which of these happens
# depends on how the group can move the data. The examples with numbers are those of Yadav and
# Srivastava, "Maximum likelihood estimation in the multivariate and matrix variate symmetric
# Laplace distributions through group actions".

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np

import groupmodels as gm
from groupmodels import plots

# %% [markdown]
# ## The four classes (Example 4.7)
#
# Four 2 x 2 matrices X have the known mixing variables W. Subsets of them fall in each class.

# %%
X = np.array([[[0, 0], [2, 0]], np.eye(2), [[1, -1], [1, 1]], np.diag([3**0.5, -(3**0.5)])])
W = np.array([4, 1, 2, 3])

orbits = {}
for chosen in ([0], [0, 1], [1], [1, 2, 3]):
    report = gm.stability(X[chosen], "matrix_laplace", location=0, mixing=W[chosen])
    print(f"{report.label:<11} capacity {report.capacity:.0f}   {report.headline}")
    assert report.verify(X[chosen])
    orbits[report.label] = gm.Orbit(X[chosen], mixing=W[chosen])

# %% [markdown]
# Maximising the likelihood is minimising the norm of the data over the elements of determinant 1,
# and the capacity is the infimum of the squared norm. Unstable data shrinks to 0. Semistable data
# tends to a floor that it never reaches. The paper's other two examples start at their minimum, so
# we first move them along their orbits.

# %%
shear = (np.array([[1.0, 1.5], [0, 1]]), np.array([[1.0, 0], [0.5, 1]]))
for label in ("polystable", "stable"):
    orbits[label] = gm.Orbit(orbits[label].act(shear))
plots.norm_traces(orbits)
plt.show()

# %% [markdown]
# ## Many MLEs (Examples 4.7c, 4.6 and 3.9)
#
# If the group can change the scatter while it leaves the data fixed, the maximum is not unique.
# `gm.fit` returns one and warns; `other_mles` gives more.

# %%
with warnings.catch_warnings(action="ignore", category=gm.NonUniqueMLEWarning):
    fit = gm.fit(X[[1]], "matrix_laplace", location=0, mixing=[1])
print(fit.stability)
for law in fit.other_mles(X[[1]], n=3, rng=0):
    loglik = law.logpdf(X[[1]], mixing=[1]).sum()
    print(f"row factor {law.factors[0].round(2).tolist()}, log-likelihood {loglik:.6f}")

# %% [markdown]
# An infinite stabiliser does no harm if it only rotates. In Example 4.6 it does so over the reals,
# but not over the complex numbers.

# %%
for field in (float, complex):
    report = gm.stability(X[1:3].astype(field), "matrix_laplace", location=0, mixing=W[1:3])
    print(f"{field.__name__:<8} {report.label}: {report.headline}")

# %% [markdown]
# The finite group of Example 3.9 is not closed under transposes, and gives exactly two MLEs.

# %%
group = gm.groups.Finite([[[1, -1], [0, -1]]])
with warnings.catch_warnings(action="ignore", category=gm.NonUniqueMLEWarning):
    fit = gm.fit([[2, 0]], "laplace", group=group, location=0, mixing=[1])
for law in fit.other_mles([[2, 0]]):
    print("scatter", law.scatter.round(6).tolist())

# %% [markdown]
# ## Stable data with no Laplace MLE
#
# In practice W is unknown, and the likelihood of the data alone asks for more than stability. The
# Laplace density is infinite at its centre, which rewards a scatter that stretches along any
# subspace with many samples in it. Here 4 of 7 points in four dimensions lie on a line.

# %%
rng = np.random.default_rng(0)
crowded = rng.standard_normal((7, 4))
crowded[:4, 1:] = 0
print(gm.stability(crowded, "gaussian", location=0).headline)
print(gm.stability(crowded, "laplace", location=0))

# %% [markdown]
# ## How many samples are enough?
#
# For data in general position, the answer depends on the shape alone. Matrices need far fewer
# samples than vectors with as many entries.

# %%
for shape in (50, (5, 10), (30, 31), (4, 4, 4)):
    print(shape, gm.sample_size(shape))
plots.thresholds(12)
plt.show()

# %% [markdown]
# ## Remedies
#
# Add the dollar-yen rate to the euro rates. It follows from two of them, and the error says so.

# %%
returns = gm.datasets.fx_returns()
redundant = returns.assign(USDJPY=returns["JPY"] - returns["USD"])
try:
    gm.fit(redundant, "laplace")
except gm.NoMLEError as error:
    print(error)

# %% [markdown]
# The cure there is to drop the column. With too few samples, use a smaller group or a prior. Eight
# days cannot give a 10 x 10 scatter an MLE, yet each remedy gives a law that we can score on the
# next hundred days.

# %%
few, later = returns[:8], returns[8:108]
print(gm.stability(few).reason)
remedies = {
    "isotropic group": gm.fit(few, group="isotropic"),
    "diagonal group": gm.fit(few, group="diagonal"),
    "prior": gm.fit(few, prior=gm.Shrinkage("auto")),
}
for name, fit in remedies.items():
    print(f"{name:<16} mean log-density later {fit.distribution.logpdf(later).mean():.2f}")

# %% [markdown]
# # Writing a plugin
#
# A family is one formula, and a group is one Lie algebra. Fits, verdicts, draws, standard errors
# and posteriors follow from them. The data is the European Central Bank's euro reference rates.

# %%
from dataclasses import dataclass

import matplotlib.pyplot as plt
import numpy as np

import groupmodels as gm
from groupmodels import plots
from groupmodels.testing import check_family, check_group

# %% [markdown]
# ## A family
#
# The power exponential density is proportional to exp(-t^beta / 2), where t is the squared
# Mahalanobis distance. It is the Gaussian for beta = 1, and has heavier tails below that. Apply
# only arithmetic and the functions of `xp` to `t`, so that PyMC can use the same formula.


# %%
@dataclass(frozen=True)
class PowerExponential(gm.Family):
    beta: float = 0.5
    name = "power_exponential"

    def log_radial(self, t, dim, xp):
        shape = dim / (2 * self.beta)
        log_ball = dim / 2 * np.log(np.pi) - xp.gammaln(1 + dim / 2)
        return -(t**self.beta) / 2 - log_ball - xp.gammaln(1 + shape) - shape * np.log(2)


check_family(PowerExponential())

# %% [markdown]
# The check is silent when all is well. A wrong constant would not change a fit, but it would spoil
# every comparison of families, so the check looks for one.


# %%
class Unnormalised(gm.Family):
    def log_radial(self, t, dim, xp):
        return -xp.sqrt(t) / 2


try:
    check_family(Unnormalised())
except AssertionError as error:
    print(error)

# %% [markdown]
# ## A group
#
# The powers of a cyclic shift span the circulant matrices. In their scatters, the covariance of two
# coordinates depends only on how far apart they are around a circle.


# %%
class Circulant(gm.Group):
    def __init__(self, dim):
        self.dim = dim

    def lie_algebra(self):
        return np.array([np.roll(np.eye(self.dim), k, axis=0) for k in range(self.dim)])


check_group(Circulant(5))

# %% [markdown]
# ## Use them
#
# Objects need no registration, and combine with the built-in ones.

# %%
weeks = gm.datasets.fx_weeks()
group = (Circulant(5), "general")
fit = gm.fit(weeks, PowerExponential(), group=group)
print(fit)
print("The certificate holds:", fit.stability.verify(weeks))
print("Standard errors of Monday's correlations:")
print(fit.standard_errors().factor_correlations[0][0].round(4))

fits = {name: gm.fit(weeks, name, group=group) for name in ("gaussian", "laplace")}
fits["power_exponential"] = fit
print(gm.compare(fits)[["loglik", "n_params", "delta_aic"]].round(1))
plots.radial_qq(fits, weeks)
plt.show()

# %% [markdown]
# ## Give them names
#
# A plugin is a module or an object with hooks, each of which returns `{name: factory}`.


# %%
class Plugin:
    @gm.plugins.hookimpl
    def groupmodels_families(self):
        return {"power_exponential": PowerExponential}

    @gm.plugins.hookimpl
    def groupmodels_groups(self):
        return {"circulant": Circulant}


plugin = Plugin()
gm.plugins.register(plugin)
named = gm.fit(weeks, "power_exponential", group=("circulant", "general"))
assert np.isclose(named.loglik, fit.loglik)
gm.plugins.unregister(plugin)

# %% [markdown]
# ## Ship them
#
# In a package, the hooks are functions of a module, and `pyproject.toml` names that module:
#
# ```toml
# [project.entry-points.groupmodels]
# example = "groupmodels_example"
# ```
#
# `tutorials/example_plugin/` is such a package, to copy. After
# `pip install ./tutorials/example_plugin`, the family `"hyperbolic"` and the group `"exchangeable"`
# work by name. `docs/plugins.md` covers solvers, and the methods that make a plugin faster.

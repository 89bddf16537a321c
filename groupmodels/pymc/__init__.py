"""Every family and group in PyMC: distributions, priors and whole models.

Importing this package imports PyMC; ``import groupmodels`` alone does not.
"""

from groupmodels.pymc.charts import Chart
from groupmodels.pymc.density import PYTENSOR, log_radial, squared_distance
from groupmodels.pymc.distributions import Elliptical, MatrixLaplace, MvLaplace
from groupmodels.pymc.lognormal import lognormal_scatter
from groupmodels.pymc.models import build_model
from groupmodels.pymc.priors import KLPrior, log_prior

__all__ = [
    "PYTENSOR",
    "Chart",
    "Elliptical",
    "KLPrior",
    "MatrixLaplace",
    "MvLaplace",
    "build_model",
    "log_prior",
    "log_radial",
    "lognormal_scatter",
    "squared_distance",
]

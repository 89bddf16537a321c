"""Gaussian, Laplace and matrix Laplace models whose precision matrix is g* g for g in a group."""

from groupmodels import datasets, groups, plugins
from groupmodels.distributions import Distribution, distribution
from groupmodels.errors import ConvergenceError, NoMLEError, NonUniqueMLEWarning
from groupmodels.families import Family
from groupmodels.fitter import fit
from groupmodels.fitting.analysis import stability
from groupmodels.fitting.prior import Shrinkage
from groupmodels.groups import Group
from groupmodels.model import GroupModel
from groupmodels.orbit import Orbit
from groupmodels.result import Fit
from groupmodels.solver import Solver
from groupmodels.thresholds import sample_size
from groupmodels.verdicts.report import Stability, StabilityReport

__all__ = [
    "ConvergenceError",
    "Distribution",
    "Family",
    "Fit",
    "Group",
    "GroupModel",
    "NoMLEError",
    "NonUniqueMLEWarning",
    "Orbit",
    "Shrinkage",
    "Solver",
    "Stability",
    "StabilityReport",
    "datasets",
    "distribution",
    "fit",
    "groups",
    "plugins",
    "sample_size",
    "stability",
]

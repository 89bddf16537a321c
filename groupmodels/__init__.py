"""Gaussian, Laplace and matrix Laplace models whose precision matrix is g* g for g in a group."""

from groupmodels import datasets, groups, plugins
from groupmodels.distributions import Distribution
from groupmodels.errors import ConvergenceError, NoMLEError, NonUniqueMLEWarning
from groupmodels.families import Family
from groupmodels.fitter import fit
from groupmodels.fitting.analysis import stability
from groupmodels.fitting.prior import Shrinkage
from groupmodels.freezing import distribution
from groupmodels.groups import Group
from groupmodels.hypotheses.comparison import compare
from groupmodels.hypotheses.goodness import goodness_of_fit
from groupmodels.hypotheses.likelihood_ratio import lr_test
from groupmodels.model import GroupModel
from groupmodels.orbit import Orbit
from groupmodels.result import Fit
from groupmodels.sampling import sample
from groupmodels.solver import Solver
from groupmodels.thresholds import sample_size
from groupmodels.verdicts.report import Stability, StabilityReport

__version__ = "0.1.0"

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
    "compare",
    "datasets",
    "distribution",
    "fit",
    "goodness_of_fit",
    "groups",
    "lr_test",
    "plugins",
    "sample",
    "sample_size",
    "stability",
]

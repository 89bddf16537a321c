from . import datasets as datasets
from . import groups as groups
from . import plugins as plugins
from .distributions import Distribution as Distribution
from .errors import ConvergenceError as ConvergenceError
from .errors import NoMLEError as NoMLEError
from .errors import NonUniqueMLEWarning as NonUniqueMLEWarning
from .families import Family as Family
from .fitter import fit as fit
from .fitting.analysis import stability as stability
from .fitting.prior import Shrinkage as Shrinkage
from .freezing import distribution as distribution
from .groups import Group as Group
from .hypotheses.comparison import compare as compare
from .hypotheses.goodness import goodness_of_fit as goodness_of_fit
from .hypotheses.likelihood_ratio import lr_test as lr_test
from .model import GroupModel as GroupModel
from .orbit import Orbit as Orbit
from .result import Fit as Fit
from .sampling import sample as sample
from .solver import Solver as Solver
from .thresholds import sample_size as sample_size
from .verdicts.report import Stability as Stability
from .verdicts.report import StabilityReport as StabilityReport

__version__: str

"""What plugins build with, beyond the names in ``groupmodels`` itself."""

from groupmodels.data.labels import listing
from groupmodels.data.samples import Batch, Samples, total_over
from groupmodels.families import NUMPY, Namespace, Radial, bessel_k_ratio
from groupmodels.geometry import flags, stabilizer
from groupmodels.geometry.algebra import combine
from groupmodels.geometry.cloud import Cloud
from groupmodels.geometry.objective import Objective
from groupmodels.geometry.penalty import Penalty
from groupmodels.geometry.point import Point
from groupmodels.geometry.units import equalize
from groupmodels.model import matrix_model
from groupmodels.numerics import krylov, linalg, stacks
from groupmodels.numerics.anderson import Anderson
from groupmodels.numerics.linalg import Array, Element
from groupmodels.problem import Problem, Sums
from groupmodels.solver import TOLERANCE, Solution
from groupmodels.verdicts.escape import Escape, proves_bounded
from groupmodels.verdicts.minimum import Minimum, certify, unique_maximum
from groupmodels.verdicts.verdict import Certificate, Verdict

__all__ = [
    "NUMPY",
    "TOLERANCE",
    "Anderson",
    "Array",
    "Batch",
    "Certificate",
    "Cloud",
    "Element",
    "Escape",
    "Minimum",
    "Namespace",
    "Objective",
    "Penalty",
    "Point",
    "Problem",
    "Radial",
    "Samples",
    "Solution",
    "Sums",
    "Verdict",
    "bessel_k_ratio",
    "certify",
    "combine",
    "equalize",
    "flags",
    "krylov",
    "linalg",
    "listing",
    "matrix_model",
    "proves_bounded",
    "stabilizer",
    "stacks",
    "total_over",
    "unique_maximum",
]

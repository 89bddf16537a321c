"""What a family of distributions is, and what the core derives from its one formula."""

from groupmodels.families.base import Family
from groupmodels.families.namespace import NUMPY, Namespace
from groupmodels.families.radial import Radial
from groupmodels.numerics.bessel import bessel_k_ratio

__all__ = ["NUMPY", "Family", "Namespace", "Radial", "bessel_k_ratio"]

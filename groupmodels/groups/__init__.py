"""The groups. Each includes the scalars, and is complex when the data is."""

from groupmodels.groups.base import Group
from groupmodels.groups.classical import Diagonal, General, Isotropic
from groupmodels.groups.dag import Dag
from groupmodels.groups.finite import Finite
from groupmodels.groups.invariant import Invariant
from groupmodels.groups.products import Block, Kronecker
from groupmodels.groups.spanned import LieAlgebra, Torus

__all__ = [
    "Block",
    "Dag",
    "Diagonal",
    "Finite",
    "General",
    "Group",
    "Invariant",
    "Isotropic",
    "Kronecker",
    "LieAlgebra",
    "Torus",
]

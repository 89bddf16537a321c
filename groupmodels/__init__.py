"""Gaussian, Laplace and matrix Laplace models whose precision matrix is g* g for g in a group."""

import lazy_loader

from groupmodels.fitter import fit as fit

__version__ = "0.1.0"

# __init__.pyi lists the public names. Those that a fit does not need load on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""A new family needs one formula. Derivatives, draws and the covariance follow from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import groupmodels as gm
from groupmodels.kit import NUMPY, Namespace


@dataclass(frozen=True)
class Hyperbolic(gm.Family):
    """The symmetric hyperbolic law, with a density proportional to exp(-alpha sqrt(1 + t)).

    It has a Gaussian's smooth top and a Laplace's exponential tails, so unlike the Laplace it has
    a maximum-likelihood location. A larger ``alpha`` brings it closer to a Gaussian.
    """

    alpha: float = 1.0
    name = "hyperbolic"

    def __post_init__(self) -> None:
        if not 0 < self.alpha < np.inf:
            raise ValueError(f"alpha must be a positive number, got {self.alpha}.")

    def log_radial(self, t: Any, dim: int, xp: Namespace) -> Any:
        log_bessel = NUMPY.log_bessel_k((dim + 1) / 2, np.array([self.alpha]))[0]
        log_mass = np.log(2) + (dim - 1) / 2 * np.log(2 * np.pi / self.alpha) + log_bessel
        # Only xp may touch t, which is a NumPy array in a fit and a PyTensor symbol in gm.sample.
        return -self.alpha * xp.sqrt(1 + t) - log_mass

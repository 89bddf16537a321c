"""The symmetric multivariate Laplace family."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

import groupmodels as gm
from groupmodels.kit import Array, Namespace
from groupmodels_laplace.pull import pull


@dataclass(frozen=True)
class Laplace(gm.Family):
    """The law of sqrt(W) z, for a Gaussian z and a standard exponential W.

    With v = dim / 2 - 1, its density is ``2 (2 pi)^(-dim/2) (t / 2)^(-v/2) K_v(sqrt(2 t))``.
    """

    name = "laplace"

    def log_radial(self, t: Any, dim: int, xp: Namespace) -> Any:
        x, order = xp.sqrt(2 * t), dim / 2 - 1
        if dim == 1:
            return -x - np.log(2) / 2
        value = xp.log_bessel_k(order, x) + np.log(2) - dim / 2 * np.log(2 * np.pi)
        return value - order * xp.log(x / 2) if order else value

    def slopes(self, t: Array, dim: int) -> tuple[Array, Array]:
        if dim > 1:
            return pull(t, dim)
        x = np.sqrt(2 * t)
        return x, x / 2

    def pole(self, dim: int) -> float:
        return max(dim / 2 - 1, 0)

    def tail(self, dim: int) -> float:
        return np.inf

    def covariance_ratio(self, dim: int) -> float:
        return 1.0

    def location_rule(self, dim: int) -> Literal["mean"]:
        return "mean"

    def draw_mixing(self, size: int, rng: np.random.Generator) -> Array:
        return rng.standard_exponential(size)

    def log_mixing(self, mixing: Array) -> Array:
        return -mixing


@gm.plugins.hookimpl
def groupmodels_families() -> dict[str, Callable[[], gm.Family]]:
    """Provide ``"laplace"``."""
    return {"laplace": Laplace}

"""The Gaussian family, and the matrix normal model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import groupmodels as gm
from groupmodels.kit import Array, Namespace, matrix_model


@dataclass(frozen=True)
class Gaussian(gm.Family):
    """The normal law: ``log_radial = -t / 2 - dim / 2 * log(2 pi)``."""

    name = "gaussian"
    quadratic = True

    def log_radial(self, t: Any, dim: int, xp: Namespace) -> Any:
        return -t / 2 - dim / 2 * np.log(2 * np.pi)

    def slopes(self, t: Array, dim: int) -> tuple[Array, Array]:
        return t, t

    def covariance_ratio(self, dim: int) -> float:
        return 1.0


@gm.plugins.hookimpl
def groupmodels_families() -> dict[str, Callable[[], gm.Family]]:
    """Provide ``"gaussian"``."""
    return {"gaussian": Gaussian}


@gm.plugins.hookimpl
def groupmodels_models() -> dict[str, Callable[[tuple[int, ...]], gm.GroupModel]]:
    """Provide ``"matrix_normal"``."""
    return {"matrix_normal": partial(matrix_model, Gaussian())}

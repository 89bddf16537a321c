"""The functions that a family's formula may call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from groupmodels.numerics.bessel import log_bessel_k


@dataclass(frozen=True)
class Namespace:
    """Elementwise functions, for NumPy arrays or for PyTensor graphs.

    A formula that uses only these and arithmetic serves both. The order of
    ``log_bessel_k(order, x)`` is a Python number.
    """

    log: Callable[[Any], Any]
    log1p: Callable[[Any], Any]
    exp: Callable[[Any], Any]
    sqrt: Callable[[Any], Any]
    gammaln: Callable[[Any], Any]
    logaddexp: Callable[[Any, Any], Any]
    where: Callable[[Any, Any, Any], Any]
    log_bessel_k: Callable[[float, Any], Any]


NUMPY = Namespace(
    np.log, np.log1p, np.exp, np.sqrt, special.gammaln, np.logaddexp, np.where, log_bessel_k
)

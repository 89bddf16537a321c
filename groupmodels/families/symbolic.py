"""A family's formula with tensors in place of its free parameters."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

import numpy as np

from groupmodels.families.base import Family
from groupmodels.families.namespace import NUMPY, Namespace

AGREEMENT = 1e-9
"""Two routes through one formula differ by rounding at most."""


def substituted(family: Family, dim: int, values: Mapping[str, Any]) -> Family:
    """A copy whose attributes hold these values, fit only for calling `Family.log_radial`.

    `Family.with_parameters` would run the family's own checks, which need numbers.
    """
    if not values:
        return family
    member = copy(family.heaviest(dim))
    for name, value in values.items():
        object.__setattr__(member, name, value)
    return member


def require_symbolic(family: Family, dim: int, xp: Namespace, symbol: Callable[[Any], Any]) -> None:
    """Refuse a formula that cannot take tensors for its free parameters, or would ignore them.

    ``symbol`` turns a value into what ``xp`` works on.
    """
    free = family.free_parameters()
    if not free:
        return
    message = (
        f"{' and '.join(free)} of {family.name} cannot vary in PyMC. For that, log_radial must "
        "read each free parameter from a plain attribute, and apply only arithmetic and xp's "
        "functions to it; the order of a Bessel function cannot depend on it. Change the formula, "
        f"or fix the value with {type(family).__name__}({next(iter(free))}=...)."
    )
    middle = {name: float(np.sqrt(low * high)) for name, (low, high) in free.items()}
    t = dim * np.array([0.1, 1.0, 10.0])
    expected = family.with_parameters(**middle).log_radial(t, dim, NUMPY)
    try:
        symbols = {name: symbol(value) for name, value in middle.items()}
        substituted(family, dim, symbols).log_radial(symbol(t), dim, xp)
        found = substituted(family, dim, middle).log_radial(t, dim, NUMPY)
    except (TypeError, ValueError, AttributeError) as error:
        raise TypeError(message) from error
    if not np.allclose(found, expected, rtol=AGREEMENT, atol=AGREEMENT):
        raise TypeError(message)

"""Estimates with their uncertainty, as users get them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from groupmodels.numerics.linalg import Array


@dataclass(frozen=True, eq=False)
class Estimate:
    """A maximum-likelihood estimate, with its standard error and its interval, entry by entry.

    The interval allows for the bias of the MLE, so it need not be centred on ``value``. For a
    complex quantity, the real parts of the four fields describe its real part, and the imaginary
    parts its imaginary part.
    """

    value: Any
    standard_error: Any
    lower: Any
    upper: Any

    def map(self, function: Callable[[Any], Any]) -> "Estimate":
        """The same function of each field, such as a choice of entries."""
        return Estimate(*map(function, (self.value, self.standard_error, self.lower, self.upper)))


@dataclass(frozen=True, eq=False)
class Parameters[T]:
    """One result for each parameter of a fit, under the names that the fit uses.

    Attributes
    ----------
    family
        For the parameters of the family that were estimated, such as ``"df"``.
    """

    location: T
    factors: tuple[T, ...]
    factor_correlations: tuple[T, ...]
    family: Mapping[str, T]

    def map[U](self, function: Callable[[T], U]) -> "Parameters[U]":
        """The same function of each result."""
        return Parameters(
            function(self.location),
            tuple(map(function, self.factors)),
            tuple(map(function, self.factor_correlations)),
            {name: function(value) for name, value in self.family.items()},
        )


def tail_of(level: float) -> float:
    """The probability that an interval of this level leaves out on each side."""
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95; got {level!r}.")
    return (1 - level) / 2


def split(values: Array) -> Array:
    """The real part, and the imaginary part if there is one, along a new first axis."""
    return np.stack([values.real, values.imag]) if np.iscomplexobj(values) else values[None]


def join(parts: Array) -> Any:
    """The inverse of `split`."""
    return parts[0] + 1j * parts[1] if len(parts) == 2 else parts[0]

"""How many generic samples a shape needs.

The theorems are those of Derksen and Makam (2021) for matrices, and of Derksen, Makam and Walter
(2022) for tensors. They hold with probability one, for the Gaussian and the Laplace alike.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, count
from math import gcd, prod
from typing import Any

import numpy as np

MAX_AXES = 16


@dataclass(frozen=True)
class SampleSize:
    """The least N from which the likelihood is bounded, the MLE exists, and it is unique."""

    bounded: int
    exists: int
    unique: int


def sample_size(shape: int | Sequence[int], *, location: Any = None) -> SampleSize:
    """The number of samples that one full factor per axis needs, for data in general position.

    Parameters
    ----------
    shape
        The shape of one observation.
    location
        None if the location is estimated, which uses one sample up; any value if it is known.

    Examples
    --------
    >>> sample_size((4, 6), location=0)
    SampleSize(bounded=2, exists=2, unique=3)
    >>> sample_size(10).exists
    11
    """
    dims = [operator.index(p) for p in np.ravel(shape)]
    if min(dims, default=1) < 1:
        raise ValueError(f"The shape of an observation must be positive, got {shape}.")
    dims = [p for p in dims if p > 1]
    if len(dims) > MAX_AXES:
        raise ValueError(f"The limit is {MAX_AXES} axes, got {len(dims)}.")
    size = prod(dims)
    deficit = sum(
        (-1) ** (k + 1) * gcd(*subset) ** 2
        for k in range(1, len(dims) + 1)
        for subset in combinations(dims, k)
    )
    common = max((gcd(*pair) for pair in combinations(dims, 2)), default=1)

    def is_unique(n: int) -> bool:
        surplus = n * size - deficit
        if n == 1 and surplus > 0:
            return size - 1 - sum(p * p - 1 for p in dims) >= -1
        return common == 1 or surplus > common**2

    exists = max(-(-deficit // size), 1)
    unique = next(n for n in count(exists) if is_unique(n))
    spent = int(location is None)
    return SampleSize(exists + spent, exists + spent, unique + spent)

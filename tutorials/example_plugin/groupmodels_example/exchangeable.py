"""A new group needs its dimension and its Lie algebra. All the rest follows from them."""

import numpy as np

import groupmodels as gm
from groupmodels.kit import Array


class Exchangeable(gm.Group):
    """The invertible matrices a I + b J, where J is all ones.

    Their scatters have one variance and one correlation: the model of repeated measurements that
    share a random effect, also called compound symmetry.
    """

    def __init__(self, dim: int) -> None:
        if dim < 1:
            raise ValueError(f"The dimension must be at least 1, got {dim}.")
        self.dim = dim

    def lie_algebra(self) -> Array:
        # The identity is always included, so J alone is left to give.
        return np.ones((1, self.dim, self.dim))

"""Anderson acceleration of a fixed-point iteration."""

from collections import deque

import numpy as np

from groupmodels.numerics.linalg import Array, Element, as_real

MEMORY = 6
RIDGE = 1e-10
"""Keeps nearly parallel residuals from giving wild coefficients."""


class Anderson:
    """Combines the last few iterates so that their residuals cancel as far as they can."""

    def __init__(self) -> None:
        self._history: deque[tuple[Element, Array]] = deque(maxlen=MEMORY)

    def reset(self) -> None:
        """Forget the past."""
        self._history.clear()

    def extrapolate(self, iterate: Element, residual: Array) -> Element:
        """The best affine combination of iterates, given the newest and the step to it."""
        self._history.append((iterate, as_real(residual)))
        if len(self._history) == 1:
            return iterate
        iterates, residuals = zip(*self._history)
        steps = np.array(residuals)
        gram = steps @ steps.T
        gram.flat[:: len(gram) + 1] *= 1 + RIDGE
        weights = np.linalg.solve(gram, np.ones(len(gram)))
        weights /= weights.sum()
        return tuple(
            (weights @ np.reshape(parts, (len(parts), -1))).reshape(parts[0].shape)
            for parts in zip(*iterates)
        )

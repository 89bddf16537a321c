"""The matrix Laplace model: the Laplace family under the left-right action."""

from collections.abc import Callable
from functools import partial

import groupmodels as gm
from groupmodels.kit import matrix_model


@gm.plugins.hookimpl
def groupmodels_models() -> dict[str, Callable[[tuple[int, ...]], gm.GroupModel]]:
    """Provide ``"matrix_laplace"``."""
    return {"matrix_laplace": partial(matrix_model, "laplace")}

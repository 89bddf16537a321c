"""Names for the groups that a dimension alone defines."""

from collections.abc import Callable

import groupmodels as gm
from groupmodels.groups import Diagonal, General, Isotropic


@gm.plugins.hookimpl
def groupmodels_groups() -> dict[str, Callable[[int], gm.Group]]:
    """Provide ``"general"``, ``"diagonal"`` and ``"isotropic"``."""
    return {"general": General, "diagonal": Diagonal, "isotropic": Isotropic}

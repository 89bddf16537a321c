"""An example plugin. The entry point in pyproject.toml leads groupmodels to these hooks."""

from collections.abc import Callable

import groupmodels as gm
from groupmodels_example.exchangeable import Exchangeable
from groupmodels_example.hyperbolic import Hyperbolic


@gm.plugins.hookimpl
def groupmodels_families() -> dict[str, Callable[[], gm.Family]]:
    return {"hyperbolic": Hyperbolic}


@gm.plugins.hookimpl
def groupmodels_groups() -> dict[str, Callable[[int], gm.Group]]:
    return {"exchangeable": Exchangeable}

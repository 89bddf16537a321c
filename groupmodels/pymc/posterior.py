"""Running the sampler, and arranging its draws for ArviZ."""

import warnings
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr

from groupmodels.model import GroupModel
from groupmodels.pymc import pointwise
from groupmodels.pymc.mode import Mode
from groupmodels.pymc.models import Built, assemble

OWN_ARGUMENTS = ("var_names", "return_inferencedata", "trace")
"""Arguments of ``pm.sample`` that would take away what the result is made from."""
FIT_ARGUMENTS = ("weights", "mixing", "missing", "solver")


def check_arguments(arguments: dict[str, Any]) -> None:
    """Refuse what `groupmodels.sample` cannot pass on."""
    for name in arguments:
        if name in FIT_ARGUMENTS:
            raise TypeError(f"{name}= is an argument of gm.fit; gm.sample does not support it.")
        if name in OWN_ARGUMENTS:
            raise TypeError(
                f"gm.sample cannot pass {name}= on. Call pm.sample on the model from "
                "groupmodels.pymc.build_model instead."
            )


def draw_posterior(data: Any, mode: Mode, arguments: dict[str, Any]) -> xr.DataTree:
    """Sample, and add the pointwise log-likelihood and the predictive check."""
    built = assemble(data, mode)
    whiteners = [f"whitener_{j}" for j in range(len(built.element))]
    with built.model:
        for name, part in zip(whiteners, built.element):
            pm.Deterministic(name, part)
        tree: xr.DataTree = pm.sample(**arguments)
    draws = tree["posterior"].to_dataset()
    _add_pointwise(tree, mode, built, whiteners, arguments.get("random_seed"))

    free = [variable.name for variable in built.model.free_RVs]
    kept = [v.name for v in built.model.deterministics if v.name not in whiteners]
    tree["unconstrained_posterior"] = xr.DataTree(draws[free])
    for name in {"posterior", "warmup_posterior"} & set(tree.children):
        tree[name] = xr.DataTree(tree[name].to_dataset()[kept])
    tree["posterior"].attrs.update(
        model=str(GroupModel(mode.problem.radial.family, mode.problem.group)),
        location_rule=mode.location_rule,
        prior_toward=mode.penalty.toward,
        prior_back=mode.penalty.back,
    )
    if mode.location_rule != "sampled":
        axes = {dim: built.names.coords[dim] for dim in built.names.axes}
        constants = xr.Dataset({"location": (built.names.axes, mode.location.copy())}, axes)
        tree["constant_data"] = xr.DataTree(constants)
    _warn_of_divergences(tree)
    return tree


def _add_pointwise(
    tree: xr.DataTree, mode: Mode, built: Built, whiteners: list[str], seed: Any
) -> None:
    draws, samples = tree["posterior"].to_dataset(), built.names.samples
    shape = (draws.sizes["chain"], draws.sizes["draw"], -1)

    def stacked(name: str) -> Any:
        return draws[name].values.reshape(shape[0] * shape[1], *draws[name].shape[2:])

    locations = stacked("location") if mode.location_rule == "sampled" else None
    t, log_det = pointwise.distances(mode, list(map(stacked, whiteners)), locations)
    terms = pointwise.log_likelihood(mode, t, log_det)
    coords = {"chain": draws["chain"], "draw": draws["draw"]}
    coords[samples] = tree["observed_data"].to_dataset()[samples]
    labelled = xr.DataArray(terms.reshape(shape), coords, tuple(coords))
    tree["log_likelihood"] = xr.DataTree(labelled.to_dataset(name="observed"))
    rng = pm.util.get_random_generator(seed)
    check = pointwise.radius_check(mode, labelled.copy(data=t.reshape(shape)), rng)
    tree["radius_check"] = xr.DataTree(check)


def _warn_of_divergences(tree: xr.DataTree) -> None:
    """PyMC does not warn of them when nutpie samples."""
    statistics = tree["sample_stats"].to_dataset()
    if "diverging" in statistics and (count := int(np.sum(statistics["diverging"].values))):
        warnings.warn(
            f"{count} of the draws diverged, so the posterior may be biased. Raise target_accept, "
            "or use a stronger prior or a smaller group.",
            stacklevel=4,
        )

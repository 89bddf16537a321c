"""Running the sampler, and arranging its draws for ArviZ."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr

from groupmodels.model import GroupModel
from groupmodels.numerics.linalg import Array
from groupmodels.pymc import pointwise
from groupmodels.pymc.mode import Mode
from groupmodels.pymc.models import Built, assemble

OWN_ARGUMENTS = ("var_names", "return_inferencedata", "trace")
"""Arguments of ``pm.sample`` that would take away what the result is made from."""
FIT_ARGUMENTS = ("weights", "mixing", "missing", "solver")

FEW_FIBRES = 3
CAUTIOUS_ACCEPTANCE = 0.95
"""With under FEW_FIBRES fibres per row of a factor, a curved posterior needs short steps."""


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
    """Sample, and add the factors, the pointwise log-likelihood and the predictive check."""
    built = assemble(data, mode)
    free = [variable.name for variable in built.model.free_RVs]
    if _has_few_samples(mode) and not {"target_accept", "nuts", "step"} & set(arguments):
        arguments = arguments | {"target_accept": CAUTIOUS_ACCEPTANCE}
    tree: xr.DataTree = pm.sample(model=built.model, var_names=free, **arguments)
    expand = _expander(built)
    if "warmup_posterior" in tree.children:
        tree["warmup_posterior"] = xr.DataTree(expand(tree["warmup_posterior"].to_dataset())[0])
    coordinates = tree["posterior"].to_dataset()
    posterior, elements = expand(coordinates)
    posterior.attrs.update(
        model=str(GroupModel(mode.family, mode.problem.group)),
        location_rule=mode.location_rule,
        prior_toward=mode.penalty.toward,
        prior_back=mode.penalty.back,
    )
    tree["posterior"] = xr.DataTree(posterior)
    tree["unconstrained_posterior"] = xr.DataTree(coordinates[free])
    if mode.location_rule != "sampled":
        axes = {dim: built.names.coords[dim] for dim in built.names.axes}
        constants = xr.Dataset({"location": (built.names.axes, mode.location.copy())}, axes)
        tree["constant_data"] = xr.DataTree(constants)
    _add_pointwise(tree, mode, built, elements, arguments.get("random_seed"))
    _warn_of_divergences(tree)
    return tree


def _has_few_samples(mode: Mode) -> bool:
    group, samples = mode.problem.group, mode.problem.samples
    side = max(1 if factor.diagonal else factor.dim for factor in group.factors)
    return (samples.count - samples.estimated) * group.dim / side < FEW_FIBRES * side


def _expander(built: Built) -> Callable[[xr.Dataset], tuple[xr.Dataset, list[Array]]]:
    """From draws of the free variables to the labelled ones, and to each matrix of g.

    This runs once a draw, so interpreting it is far quicker than compiling it with the sampler.
    """
    model = built.model
    outputs = model.replace_rvs_by_values([*model.deterministics, *built.element])
    function = model.compile_fn(
        outputs, inputs=model.value_vars, point_fn=False, mode="FAST_COMPILE"
    )

    def expand(draws: xr.Dataset) -> tuple[xr.Dataset, list[Array]]:
        leading = (draws.sizes["chain"], draws.sizes["draw"])
        inputs = [draws[variable.name].values for variable in model.value_vars]
        rows = [function(*(x[index] for x in inputs)) for index in np.ndindex(leading)]
        columns = [np.array(column) for column in zip(*rows)]
        labelled = xr.Dataset(
            coords={"chain": draws["chain"], "draw": draws["draw"]}, attrs=dict(draws.attrs)
        )
        for variable, column in zip(model.deterministics, columns):
            dims = model.named_vars_to_dims[variable.name]
            labelled.coords.update({dim: (dim, built.names.coords[dim]) for dim in dims})
            values = column.reshape(leading + column.shape[1:])
            labelled[variable.name] = (("chain", "draw", *dims), values)
        return labelled, columns[len(model.deterministics) :]

    return expand


def _add_pointwise(
    tree: xr.DataTree, mode: Mode, built: Built, elements: list[Array], seed: Any
) -> None:
    draws, samples = tree["posterior"].to_dataset(), built.names.samples
    shape = (draws.sizes["chain"], draws.sizes["draw"], -1)
    locations = None
    if mode.location_rule == "sampled":
        locations = draws["location"].values.reshape(shape[0] * shape[1], -1)
    t, log_det = pointwise.distances(mode, elements, locations)
    parameters = {name: draws[name].values.ravel() for name in mode.family.free_parameters()}
    terms = pointwise.log_likelihood(mode, t, log_det, parameters)
    coords = {"chain": draws["chain"], "draw": draws["draw"]}
    coords[samples] = tree["observed_data"].to_dataset()[samples]
    labelled = xr.DataArray(terms.reshape(shape), coords, tuple(coords))
    tree["log_likelihood"] = xr.DataTree(labelled.to_dataset(name="observed"))
    rng = pm.util.get_random_generator(seed)
    check = pointwise.radius_check(mode, labelled.copy(data=t.reshape(shape)), parameters, rng)
    tree["radius_check"] = xr.DataTree(check)


def _warn_of_divergences(tree: xr.DataTree) -> None:
    """PyMC does not warn of them when nutpie samples."""
    statistics = tree["sample_stats"].to_dataset()
    if "diverging" in statistics and (count := int(statistics["diverging"].sum())):
        warnings.warn(
            f"{count} of the draws diverged, so the posterior may be biased. Raise target_accept, "
            "or use a stronger prior or a smaller group.",
            stacklevel=4,
        )

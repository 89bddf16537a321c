"""The PyMC model of a data set, in coordinates that are whitened at the posterior mode."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from groupmodels.model import GroupLike, ModelLike
from groupmodels.numerics import linalg
from groupmodels.pymc.charts import Chart
from groupmodels.pymc.matrices import Tensor, invert_lower, product
from groupmodels.pymc.mode import Mode, PriorLike
from groupmodels.pymc.naming import Names
from groupmodels.pymc.parameters import ParameterChart
from groupmodels.pymc.priors import log_prior
from groupmodels.pymc.variable import Law, Whitened

LOCATION_SPREAD = 10.0
"""The prior standard deviation of a sampled location, in standard deviations of the data."""


@dataclass(frozen=True)
class Built:
    """A model, with the tensors of its g and the names of its dimensions."""

    model: Any
    element: list[Tensor]
    names: Names


def build_model(
    data: Any,
    model: ModelLike = "gaussian",
    *,
    group: GroupLike = None,
    location: Any = None,
    prior: PriorLike = None,
) -> Any:
    """The ``pm.Model`` that `groupmodels.sample` draws from; the arguments are the same.

    Its free variables are ``coordinates``, ``offset`` for a sampled location, and one such as
    ``df_coordinate`` for each free parameter of the family. They are flat, with the prior as the
    potential ``prior``, so ``pm.sample_prior_predictive`` cannot draw from them: sample
    ``pm.do(model, {"observed": values})`` instead. The factors, ``location`` and the family's
    parameters are deterministic, and the data is ``observed``.

    Examples
    --------
    >>> import groupmodels as gm
    >>> build_model(gm.datasets.fx_weeks(), "matrix_laplace").deterministics
    [factor_0, factor_1]
    """
    return assemble(data, Mode.find(data, model, group, location, prior)).model


def assemble(data: Any, mode: Mode) -> Built:
    """Write the model down about its mode."""
    problem, group, free = mode.problem, mode.problem.group, mode.family.free_parameters()
    chart, names = Chart(problem, mode.stiffness), Names(data, mode.dataset, group, free)
    layouts = [names.factor(j) for j in range(len(group.shape))]
    # The first factor carries the scale; the others have determinant 1.
    sizes = [np.exp(linalg.log_abs_det(part) / len(part)) for part in mode.element]
    weights = [np.prod(sizes[1:]), *(1 / size for size in sizes[1:])]
    base = [weight * part for weight, part in zip(weights, chart.turn(mode.element))]
    roots = [linalg.product(g, np.sqrt(target)) for g, target in zip(base, mode.penalty.target)]
    law = Law("Elliptical", mode.family, mode.dataset.shape, group.shape)

    with pm.Model(coords=names.coords, check_bounds=False, model=None) as model:
        log_scale, triangles, volume = chart.at(pm.Flat("coordinates", shape=chart.size))
        parameters = []
        for name in free:
            coordinate = pm.Flat(f"{name}_coordinate")
            value, shift, log_density = ParameterChart.of(mode, name).at(coordinate)
            parameters.append(pm.Deterministic(name, value, dims=()))
            log_scale, volume = log_scale + shift, volume + log_density
        inverse_roots = list(map(linalg.inverse, roots))
        prior = volume + log_prior(mode.penalty, log_scale, triangles, roots, inverse_roots)
        element = list(map(product, triangles, base))
        element[0] = element[0] * pt.exp(log_scale)
        log_det = group.log_det(mode.element) + group.dim * log_scale

        colours = [product(linalg.inverse(g), invert_lower(h)) for g, h in zip(base, triangles)]
        colours[0] = colours[0] * pt.exp(-log_scale)
        for j, (root, (dims, entries)) in enumerate(zip(colours, layouts)):
            factor = pt.sqr(root) if root.ndim == 1 else pt.dot(root, root.T)
            if dims:
                kept = factor if entries is None else factor[entries]
                pm.Deterministic(f"factor_{j}", kept, dims=dims)

        location = pt.as_tensor(mode.location)
        if mode.location_rule == "sampled":
            shift, log_density = _shift(mode, colours)
            location = pm.Deterministic("location", location + shift, dims=names.axes)
            prior += log_density - log_det
        pm.Potential("prior", prior)
        Whitened(
            "observed",
            [location, log_det, *element, *parameters],
            law=law,
            observed=mode.values,
            dims=(names.samples, *names.axes),
            shape=mode.values.shape,
        )
    return Built(model, element, names)


def _shift(mode: Mode, colours: list[Tensor]) -> tuple[Tensor, Tensor]:
    """The location less its mode, and the log-density of its prior.

    The free variable is in standard errors under the current scatter, which leaves no funnel.
    """
    shape, count = mode.problem.group.shape, mode.problem.samples.count
    shift = pm.Flat("offset", shape=shape) / np.sqrt(count)
    for root in colours:
        # Each factor acts on the first axis, which then moves to the end.
        shift = product(root, shift.reshape((root.shape[0], -1))).T
    deviations = np.sqrt(np.prod(np.meshgrid(*mode.penalty.target, indexing="ij"), axis=0))
    standard = shift.ravel() / (LOCATION_SPREAD * deviations.ravel())
    return shift.reshape(mode.dataset.shape), -pt.sqr(standard).sum() / 2

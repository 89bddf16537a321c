"""What each posterior draw says of each sample: its log-likelihood and its Mahalanobis radius."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import xarray as xr

from groupmodels.families import Radial
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import Array
from groupmodels.pymc.mode import Mode

LEVELS = np.array([0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 1.0])
"""The quantiles of the radius that the predictive check compares; the last is the maximum."""
BLOCK_VALUES = 2**15
"""Densities are computed on about this many values at a time, which stay in the cache."""


def distances(
    mode: Mode, elements: Sequence[Array], locations: Array | None
) -> tuple[Array, Array]:
    """The squared distance of each sample, and log |det g|, for draws stacked on axis 0."""
    shape, dim = mode.problem.group.shape, mode.problem.group.dim
    rows = mode.values.reshape(len(mode.values), -1)
    stack = stacks.centre(rows, mode.location.ravel(), shape)
    t = np.empty((len(elements[0]), len(rows)))
    for draw, g in enumerate(zip(*elements)):
        if locations is not None:
            stack = stacks.centre(rows, locations[draw].ravel(), shape)
        t[draw] = stacks.lengths(stacks.act(g, stack))
    # The first factor carries the whole determinant.
    return t, dim / shape[0] * np.array([linalg.log_abs_det(part) for part in elements[0]])


def _runs(
    mode: Mode, parameters: Mapping[str, Array], draws: int
) -> Iterator[tuple[slice, Radial]]:
    """Short runs of draws that share a law, given each draw's values of the free parameters."""
    radial = mode.problem.radial
    step = 1 if parameters else max(BLOCK_VALUES // len(mode.values), 1)
    for start in range(0, draws, step):
        values = {name: float(column[start]) for name, column in parameters.items()}
        yield slice(start, start + step), radial.with_parameters(values)


def log_likelihood(mode: Mode, t: Array, log_det: Array, parameters: Mapping[str, Array]) -> Array:
    """One term per draw and sample.

    A plug-in mean has seen the sample, which would flatter LOO by about one nat a dimension. So
    the term is then that of the residual from the mean of the other samples, N / (N - 1) times as
    long.
    """
    count = t.shape[1]
    stretch = (count / (count - 1)) ** 2 if mode.location_rule == "mean" else 1.0
    terms = np.empty_like(t)
    for run, radial in _runs(mode, parameters, len(t)):
        terms[run] = radial.log_density(stretch * t[run], log_det[run, None])
    return terms


def radius_check(
    mode: Mode, t: xr.DataArray, parameters: Mapping[str, Array], rng: np.random.Generator
) -> xr.Dataset:
    """Quantiles of the radius in the data and in a replicate of it, for each draw.

    ``p_value`` is the share of the draws in which the replicate's quantile is the greater. Near 0,
    the data reaches further out than the model does; near 1, it stays further in.
    """
    dim, chains, draws, count = mode.problem.radial.dim, *t.shape
    replicates = np.empty((chains * draws, count))
    for run, radial in _runs(mode, parameters, len(replicates)):
        replicates[run].flat = radial.family.draw_distance(replicates[run].size, dim, rng)
    replicates = replicates.reshape(t.shape)
    if mode.location_rule == "mean":
        replicates = _about_their_mean(replicates, dim, rng)
    observed, replicated = (
        xr.DataArray(
            np.moveaxis(np.quantile(np.sqrt(values), LEVELS, axis=-1), 0, -1),
            {"chain": t["chain"], "draw": t["draw"], "level": LEVELS},
        )
        for values in (t.values, replicates)
    )
    p_value = (replicated > observed).mean(("chain", "draw"))
    return xr.Dataset({"observed": observed, "replicated": replicated, "p_value": p_value})


def _about_their_mean(t: Array, dim: int, rng: np.random.Generator) -> Array:
    """Squared distances from the mean of each replicate, given those from the true location.

    The data's radii include the error of a plug-in mean, which swamps the least of them. The sum
    of the other samples is taken to be Gaussian, with the size that their distances give it.
    """
    count = t.shape[-1]
    variance = np.maximum(t.sum(axis=-1, keepdims=True) - t, linalg.EPS * t) / (dim * count**2)
    result: Array = variance * rng.noncentral_chisquare(dim, (1 - 1 / count) ** 2 * t / variance)
    return result

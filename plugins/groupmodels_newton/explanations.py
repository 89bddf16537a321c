"""Why there is no maximum, in the data's own terms."""

import numpy as np

import groupmodels as gm
from groupmodels.kit import Array, Escape, Problem, flags, linalg, stacks
from groupmodels_newton.rank import Deficiency

INVOLVED = 1e-5
"""A column takes part in a combination if it gives this share of the largest contribution."""


def _involved(problem: Problem, escape: Escape, factor: int, directions: Array) -> Array:
    """The positions along a factor that the chosen directions of its frame combine."""
    basis = escape.basis[factor]
    if basis.ndim == 1:
        return np.flatnonzero(directions)
    samples = problem.samples
    gains = tuple(map(linalg.column_squares, escape.basis))
    spread = stacks.slice_sums(stacks.act(gains, samples.spread, skip=factor), factor)
    contributions = np.sqrt(linalg.abs2(basis[directions]).sum(axis=0) * spread)
    level = INVOLVED + 1000 * np.max(samples.dataset.eps)
    return np.flatnonzero(contributions > level * contributions.max())


def _sentence(text: str) -> str:
    return (
        text[0].upper() + text[1:]
        if text.startswith(("row", "column", "sample"))
        else f"The {text}"
    )


def explain_deficiency(problem: Problem, found: Deficiency) -> tuple[str, str]:
    """The reason and the remedy for a deficient rank."""
    samples, j = problem.samples, found.factor
    constant = np.flatnonzero(stacks.slice_sums(~samples.constant, j) == 0)
    sentences = []
    if len(constant):
        verb = "is" if len(constant) == 1 else "are"
        what = "constant" if samples.estimated else "equal to the location in every sample"
        sentences.append(_sentence(f"{samples.labels.describe(j, constant)} {verb} {what}."))
    if (relations := found.count - len(constant)) > 0:
        involved = _involved(problem, found.escape, j, found.escape.flag.weights[j] > 0)
        involved = np.setdiff1d(involved, constant)
        counted = (
            "one linear relation holds" if relations == 1 else f"{relations} linear relations hold"
        )
        sentences.append(
            _sentence(f"{samples.labels.describe(j, involved)} are collinear: {counted} among them")
            + " in every sample, within the rounding of the data."
        )
    return " ".join(sentences), "drop or correct what is constant or redundant"


def explain_escape(problem: Problem, escape: Escape) -> str:
    """The reason why the likelihood climbs along a subgroup."""
    rates, weights = escape.rates(problem)
    grid, samples = escape.flag.grid, problem.samples
    if np.ptp(rates) > flags.TIE:
        return _explain_crowd(problem, escape, rates, weights)
    zeros = (grid > rates.max() + flags.TIE).reshape(samples.shape)
    text = (
        f"In suitable bases, the same {zeros.sum():,} of the {grid.size:,} entries are zero in "
        "every sample, within the rounding of the data."
    )
    named = []
    for j, size in enumerate(samples.shape):
        involved = _involved(
            problem, escape, j, np.moveaxis(zeros, j, 0).reshape(size, -1).any(axis=1)
        )
        if 0 < len(involved) < size:
            named.append(samples.labels.describe(j, involved))
    if named:
        text += f" These combine only {' and '.join(named)}."
    if escape.balanced is None:
        return f"{text} The group can shrink all the other entries towards zero at once."
    return f"{text} The group can shrink some other entries for ever, at no cost to the rest."


def _explain_crowd(problem: Problem, escape: Escape, rates: Array, weights: Array) -> str:
    samples, grid = problem.samples, escape.flag.grid
    at_pole, in_tail = problem.objective.limits

    def measure(level: float) -> tuple[float, float, int]:
        dimension = int((grid <= level + flags.TIE).sum())
        allowed = min(dimension / max(at_pole, linalg.TINY), 1 - (grid.size - dimension) / in_tail)
        return weights[rates <= level + flags.TIE].sum() / weights.sum(), allowed, dimension

    levels = np.unique(rates[rates < rates.max() - flags.TIE])
    level = max(levels, key=lambda level: measure(level)[0] - measure(level)[1])
    share, allowed, dimension = measure(level)
    rows = samples.positions
    inside = rates <= level + flags.TIE
    which = samples.dataset.describe_rows(rows[inside])
    if inside.mean() > 0.75:
        which = f"all but {samples.dataset.describe_rows(rows[~inside])}"
    text = (
        f"{inside.sum():,} of the {len(rates):,} samples ({which}) crowd into a subspace of "
        f"dimension {dimension} out of {grid.size}."
    )
    if len(samples.shape) == 1:
        involved = _involved(problem, escape, 0, grid > level + flags.TIE)
        if len(involved) < grid.size:
            text += f" Its equations involve only {samples.labels.describe(0, involved)}."
    name = problem.radial.family.name
    if isinstance(problem.group, gm.groups.General):
        return (
            f"{text} They are {share:.1%} of the data; {name} needs fewer than {allowed:.1%} there."
        )
    return f"{text} The {name} density gains more on them than it loses on the others."

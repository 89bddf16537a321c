"""Why incomplete data cannot be fitted, in the data's own terms."""

import numpy as np

from groupmodels.data.labels import MAX_LISTED, listing, quoted
from groupmodels.errors import ConvergenceError, NoMLEError
from groupmodels.geometry.units import fit_variances
from groupmodels.groups import Group
from groupmodels.groups.checks import STRUCTURE_TOLERANCE
from groupmodels.missing.incomplete import Incomplete
from groupmodels.missing.likelihood import Iterate, Likelihood
from groupmodels.numerics import linalg, stacks
from groupmodels.numerics.linalg import Array
from groupmodels.verdicts.counting import AT_LOCATION, too_few_samples
from groupmodels.verdicts.report import Stability, StabilityReport

MAX_AMPLIFICATION = 1e10
"""The E-step loses this factor of accuracy. Beyond it, a scatter counts as singular."""
NEARLY_SINGULAR = 1e5
"""At such an amplification, a flat likelihood is levelling off towards a singular scatter."""
MAX_NOISE = 0.01
"""A scatter has collapsed once the rounding of the input is this share of the whitened data."""
LOCATION_ERROR = 1e-9
"""An iterated mean is known to this fraction of each entry's spread."""
INVOLVED = 1e-3
"""An entry takes part in a collapse if its precision is this share of the largest."""
SMALLER_MODEL = ("use a smaller group", "add a prior, such as prior=gm.Shrinkage(1)")


def require_located(data: Incomplete) -> None:
    """Refuse to estimate the location of an entry that is never observed."""
    unseen = np.flatnonzero(data.coverage == 0)
    if data.question.estimated and unseen.size:
        labels = data.dataset.labels
        names = [quoted(labels.entry(int(i))) for i in unseen[:MAX_LISTED]]
        raise ValueError(
            f"No sample has a value in {'column' if len(labels.shape) < 2 else 'entry'} "
            f"{listing(names, len(unseen))}, so the data cannot identify the location there. "
            "Drop what is never observed."
        )


def require_variation(data: Incomplete) -> None:
    """Refuse data in which every observed value is at the location."""
    if not data.variances.any():
        raise _unbounded(data, "All the observed data is constant.", "collect samples that vary")


def require_identified(data: Incomplete) -> None:
    """Refuse what counting shows the likelihood alone cannot determine."""
    if scarce := too_few_samples(data.stand_in):
        remedies = ", or ".join((*scarce.remedies, *SMALLER_MODEL))
        raise ValueError(f"{scarce.reason} To fit it, {remedies}.")
    group, labels = data.question.model.group, data.stand_in.samples.labels
    observed = stacks.view(~data.missing, group.shape)
    for j, factor in enumerate(group.factors):
        seen = stacks.slice_sums(observed, j) > 0
        if (alone := _free_scales(factor, ~seen)).size:
            raise ValueError(
                f"No sample has a value in {labels.describe(j, alone)}, so the data cannot "
                "identify the scatter there. Drop what is never observed."
            )
        varied = stacks.slice_sums(stacks.view(data.variances[None], group.shape), j) > 0
        if (alone := _free_scales(factor, seen & ~varied)).size:
            reason = f"The observed values in {labels.describe(j, alone)} are constant."
            raise _unbounded(data, reason, "drop what is constant", *SMALLER_MODEL)
        if len(pairs := _unseen_pairs(factor, observed, j)):
            names = [labels.describe(j, pair) for pair in pairs[:MAX_LISTED]]
            shown = listing([f"({name})" for name in names], len(pairs))
            raise ValueError(
                "Some pairs are never observed in the same sample, so the data cannot identify "
                f"their correlation: {shown}. Drop one of each pair, or "
                f"{', or '.join(SMALLER_MODEL)}."
            )


def _free_scales(factor: Group, chosen: Array) -> Array:
    """Those of the chosen coordinates whose scales the group can change, leaving the rest alone."""
    scales = np.where(chosen, 1 + np.random.default_rng(0).random(factor.dim), 0)
    return np.flatnonzero(
        chosen & (np.abs(factor.project_units(scales) - scales) < STRUCTURE_TOLERANCE)
    )


def _unseen_pairs(factor: Group, observed: Array, j: int) -> Array:
    """The pairs along a factor that no sample has, and whose entry of the scatter is free."""
    if factor.diagonal or not (factor.linear and factor.self_adjoint):
        return np.empty((0, 2), int)
    others = tuple(stacks.axis_of(k) for k in range(observed.ndim - 1) if k != j)
    present = observed.any(axis=others).astype(np.float32)
    present = present.T if j else present
    unseen = present @ present.T == 0
    entries = np.where(unseen, 1 + np.random.default_rng(0).random(unseen.shape), 0)
    free = np.abs(factor.project(entries) - entries) < STRUCTURE_TOLERANCE
    return np.argwhere(np.triu(unseen & free, 1))


def require_off_pole(likelihood: Likelihood, shift: Array) -> None:
    """Refuse samples whose observed cells are all at a pole of their density."""
    data = likelihood.data
    reach = AT_LOCATION * np.abs(data.centre + shift)
    if data.question.estimated:
        reach += LOCATION_ERROR * np.sqrt(data.variances)
    at_location = (data.missing | (np.abs(data.deviations - shift) <= reach)).all(axis=1)
    for radial, rows in likelihood.radial.parts:
        if at_location[rows].any() and not radial.family.is_infinite_at_location(radial.dim):
            at_location[rows] = False
    if at_location.any():
        raise _unbounded(
            data,
            f"The observed cells of {data.dataset.describe_rows(data.positions[at_location])} lie "
            f"exactly at the location, where the {likelihood.radial.family.name} density is "
            "infinite.",
            "drop those rows",
            "use a family without a pole, such as 'gaussian'",
        )


def require_regular(likelihood: Likelihood, point: Iterate) -> None:
    """Refuse an iterate whose scatter is singular, within rounding."""
    data, group = likelihood.data, likelihood.problem.group
    rounding = (
        data.dataset.eps**2 * (linalg.abs2(data.centre) + data.variances) * (data.variances > 0)
    )
    with np.errstate(all="ignore"):
        noise = stacks.amplified(point.g, stacks.view(rounding[None], group.shape))[0]
    if not (point.amplification < MAX_AMPLIFICATION and noise < MAX_NOISE * group.dim):
        raise _collapse(likelihood, point)


def _collapse(likelihood: Likelihood, point: Iterate) -> ConvergenceError:
    data, group = likelihood.data, likelihood.problem.group
    variances = fit_variances(group, stacks.view(data.variances[None], group.shape))
    with np.errstate(all="ignore"):
        parts = [linalg.product(part, np.sqrt(v)) for part, v in zip(point.g, variances)]
        gains = list(map(linalg.column_squares, parts))
        unevenness = [
            np.log(gain.mean()) - 2 * linalg.log_abs_det(part) / len(part)
            for gain, part in zip(gains, parts)
        ]
    j = int(np.argmax(unevenness))
    where = data.stand_in.samples.labels.describe(
        j, np.flatnonzero(~(gains[j] < INVOLVED * gains[j].max()))
    )
    return _undecided(
        likelihood,
        point,
        f"The fit collapses: the likelihood keeps rising as the scatter becomes singular in "
        f"{where}. Too few samples have all of these, or their values are tied, collinear or "
        "dwarfed by an outlier.",
        "drop what is rarely observed or redundant",
        *SMALLER_MODEL,
    )


def flat(likelihood: Likelihood, point: Iterate) -> Exception:
    """The error for an estimate on a level ridge of the likelihood."""
    if point.amplification > NEARLY_SINGULAR:
        return _collapse(likelihood, point)
    remedy = "Observe more pairs of entries together"
    if not likelihood.data.variances.all():
        remedy = "Some entries are constant: ask gm.stability about the complete samples"
    return ValueError(
        f"The observed cells cannot identify all the parameters of {likelihood.data.question}: "
        f"different scatters have the same likelihood. {', or '.join((remedy, *SMALLER_MODEL))}."
    )


def unsettled(likelihood: Likelihood, point: Iterate) -> ConvergenceError:
    """The error for a search that has stalled or run out of steps."""
    if point.amplification > NEARLY_SINGULAR:
        return _collapse(likelihood, point)
    reason = "The search for a local maximum of the observed cells' likelihood did not settle."
    return _undecided(
        likelihood, point, reason, "fix the location or the parameters", *SMALLER_MODEL
    )


def _undecided(
    likelihood: Likelihood, point: Iterate, reason: str, *remedies: str
) -> ConvergenceError:
    report = StabilityReport(
        likelihood.data.question,
        Stability.UNDECIDED,
        None,
        None,
        None,
        reason=reason,
        remedies=remedies,
    )
    return ConvergenceError(str(report), report, point.g)


def _unbounded(data: Incomplete, reason: str, *remedies: str) -> NoMLEError:
    return NoMLEError(
        StabilityReport(
            data.question,
            Stability.UNDECIDED,
            False,
            False,
            False,
            reason=reason,
            remedies=remedies,
        )
    )

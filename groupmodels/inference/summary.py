"""The table of a fit's parameters."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from groupmodels.estimate import PointEstimate, correlation_of
from groupmodels.inference.chart import Chart
from groupmodels.inference.estimates import Estimate, Parameters, tail_of
from groupmodels.inference.intervals import compact_factors, compact_intervals, errors_of
from groupmodels.inference.requirements import why_no_errors
from groupmodels.overview import overview

if TYPE_CHECKING:
    import pandas

SHOWN = 12
"""The rows shown for each kind of parameter; the table itself has them all."""
MAX_ROWS = 5_000_000
"""A labelled row takes about 200 bytes."""
COLUMNS = ("estimate", "standard_error", "lower", "upper")


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """A fit's overview, and its parameters with their standard errors and intervals.

    Attributes
    ----------
    table
        A pandas DataFrame, indexed by ``parameter`` and ``entry``. Where standard errors mean
        nothing it has only the column ``estimate``, and ``note`` says why.
    """

    overview: str
    table: "pandas.DataFrame"
    note: str

    def to_frame(self) -> "pandas.DataFrame":
        """A copy of the table."""
        return self.table.copy()

    def _cells(self) -> Iterator[list[str]]:
        yield ["parameter", "entry", *self.table.columns]
        for name, rows in self.table.groupby(level=0, sort=False):
            for i, ((_, entry), *values) in enumerate(rows.head(SHOWN).itertuples()):
                yield ["" if i else name, entry, *(f"{value:.5g}" for value in values)]
            if len(rows) > SHOWN:
                yield ["", f"... {len(rows) - SHOWN:,} more", *[""] * rows.shape[1]]

    def __repr__(self) -> str:
        cells = list(self._cells())
        widths = [max(map(len, column)) for column in zip(*cells)]
        lines = (
            "  ".join(
                cell.ljust(width) if k < 2 else cell.rjust(width)
                for k, (cell, width) in enumerate(zip(row, widths))
            ).rstrip()
            for row in cells
        )
        return "\n".join([self.overview, "", *lines, "", self.note])

    def _repr_html_(self) -> str:
        head, *body = ([escape(cell) for cell in row] for row in self._cells())
        rows = [f"<tr><th>{'</th><th>'.join(head)}</th></tr>"]
        rows += [f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in body]
        # The classes keep notebooks from reading a dollar sign in a label as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><pre>{escape(self.overview)}</pre>'
            f"<table>{''.join(rows)}</table><p>{escape(self.note)}</p></div>"
        )


def summary(fit: PointEstimate, level: float, sandwich: Any) -> Summary:
    """Tabulate the parameters: the upper triangles, without the zeros that the group imposes."""
    import pandas

    tail_of(level)
    if (size := sum(f.dim**2 for f in fit.model.group.factors if not f.diagonal)) > MAX_ROWS:
        raise ValueError(
            f"The summary would have {size:,} rows; the limit is {MAX_ROWS:,}. Print the fit, or "
            "use fit.intervals()."
        )
    reason = why_no_errors(fit) if sandwich is None else None
    if reason:
        found, note = _bare(fit), f"There are no standard errors: {reason}"
    else:
        found = compact_intervals(errors_of(fit, sandwich), level)
        source = "Fisher information" if sandwich is None else "sandwich covariance"
        note = (
            f"{100 * level:g}% intervals from the {source}, allowing for the degrees of freedom "
            "spent. They are centred on the estimates less their bias."
        )
    index, blocks = [], []
    for name, entries, estimate in _sections(fit, found):
        index += [(name, entry) for entry in entries]
        blocks.append(
            np.c_[estimate.value, estimate.standard_error, estimate.lower, estimate.upper]
        )
    labels = pandas.MultiIndex.from_tuples(index, names=["parameter", "entry"])
    table = pandas.DataFrame(np.vstack(blocks), labels, list(COLUMNS))
    return Summary(overview(fit), table[["estimate"]] if reason else table, note)


def _bare(fit: PointEstimate) -> Parameters[Estimate]:
    factors = compact_factors(fit)
    correlations = tuple(correlation_of(f) if f.ndim == 2 else np.ones(len(f)) for f in factors)
    values: Parameters[Any] = Parameters(fit.location, factors, correlations, Chart(fit).parameters)
    return values.map(lambda value: Estimate(value, 0 * value, value, value))


type _Section = tuple[str, list[str], Estimate]


def _sections(fit: PointEstimate, found: Parameters[Estimate]) -> Iterator[_Section]:
    """Each kind of parameter, with the labels and the real estimates of its entries."""
    for name, estimate in found.family.items():
        yield "family", [name], estimate.map(np.ravel)
    if fit.location_rule != "fixed":
        entries = [str(fit.labels.entry(i)) for i in range(fit.location.size)]
        yield from _parts("location", entries, found.location.map(np.ravel))
    for j, (factor, correlation) in enumerate(zip(found.factors, found.factor_correlations)):
        names, axis = list(map(str, fit.factor_labels.along(j))), fit.factor_labels.dim(j)
        alone = len(found.factors) == 1
        yield from _triangle("scatter" if alone else f"{axis} factor", names, factor, 0)
        yield from _triangle(
            "correlation" if alone else f"{axis} correlation", names, correlation, 1
        )


def _triangle(name: str, names: list[str], estimate: Estimate, offset: int) -> Iterator[_Section]:
    if estimate.value.ndim == 2:
        rows, columns = np.triu_indices(len(names), offset)
        estimate = estimate.map(itemgetter((rows, columns)))
    elif offset:
        return
    else:
        rows = columns = np.arange(len(names))
    entries = [f"{names[i]}, {names[k]}" for i, k in zip(rows, columns)]
    for title, labels, part in _parts(name, entries, estimate):
        kept = np.flatnonzero((part.value != 0) | (part.standard_error != 0))
        yield title, [labels[i] for i in kept], part.map(itemgetter(kept))


def _parts(name: str, entries: list[str], estimate: Estimate) -> Iterator[_Section]:
    if np.iscomplexobj(estimate.value):
        yield f"{name} (real)", entries, estimate.map(np.real)
        yield f"{name} (imaginary)", entries, estimate.map(np.imag)
    else:
        yield name, entries, estimate

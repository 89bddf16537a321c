"""Plots of fits and of the theory behind them. They need matplotlib: ``groupmodels[plots]``.

Each function returns what it drew on, and shows nothing by itself.
"""

import operator
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from groupmodels.estimate import PointEstimate, correlation_of
from groupmodels.hypotheses.goodness import ranked_distances
from groupmodels.inference.chart import Chart
from groupmodels.inference.requirements import require_fit
from groupmodels.inference.tails import quantiles
from groupmodels.numerics.linalg import Array
from groupmodels.orbit import Orbit
from groupmodels.thresholds import sample_size

try:
    from matplotlib import colors, pyplot, ticker
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "groupmodels.plots needs matplotlib: pip install matplotlib.", name=error.name
    ) from error

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

__all__ = ["factors", "norm_traces", "radial_qq", "thresholds"]

MAX_SIDE = 2000
"""A heat map with more cells a side than this has more cells than pixels."""
MAX_TICKS = 25
MAX_ANNOTATED = 12
"""Up to this many cells a side, there is room for a number in each."""
MAX_POINTS = 2000
"""A Q-Q plot of more samples thins out the middle, and keeps both ends whole."""
MAX_THRESHOLD_SIZE = 200

EXAMPLES = {
    "stable": [[[2, 1], [0, 1]], [[1, 2], [1, 0]], [[0, 2], [0, 1]]],
    "polystable": [[[2, 1], [0, 1]], [[0, 1], [1, 0]]],
    "semistable": [[[0, 0], [2, 0]], [[1, 0], [0, 1]]],
    "unstable": [[[1, 2], [0, 0]], [[3, 1], [0, 0]]],
}
"""Samples of 2 x 2 matrices, one of each stability class under the left-right action."""


def factors(
    fit: PointEstimate, *, correlation: bool = True, axes: Sequence["Axes"] | None = None
) -> "Figure":
    """One labelled heat map per factor. Of a complex factor, it shows the modulus.

    Parameters
    ----------
    correlation
        Whether to scale each factor to a unit diagonal.
    axes
        One to draw on per factor; by default those of a new figure.

    Examples
    --------
    >>> import groupmodels as gm
    >>> figure = factors(gm.fit(gm.datasets.fx_weeks(), "matrix_laplace"))
    >>> figure.axes[1].get_title()
    'currency: correlation'
    """
    require_fit(fit, "plots.factors")
    shape = fit.model.group.shape
    if max(shape) > MAX_SIDE:
        raise ValueError(
            f"A factor of size {max(shape):,} is too large; the limit is {MAX_SIDE:,}."
        )
    if axes is None:
        size = (5.6 * len(shape), 4.8)
        axes = pyplot.subplots(1, len(shape), figsize=size, squeeze=False, layout="constrained")[1][
            0
        ]
    panels = list(np.ravel(np.array(axes, dtype=object)))
    if len(panels) != len(shape):
        raise ValueError(f"axes needs one entry per factor: {len(shape)}, got {len(panels)}.")
    kind = "correlation" if correlation else "scatter" if len(shape) == 1 else "factor"
    for j, (ax, factor) in enumerate(zip(panels, fit.factors)):
        matrix = correlation_of(factor) if correlation else factor
        _heat_map(ax, matrix.astype(fit.location.dtype), fit.factor_labels.along(j))
        title = f"{fit.factor_labels.dim(j)}: {'modulus of the ' * fit.is_complex}{kind}"
        ax.set_title(title, parse_math=False)
    figure: Figure = panels[0].get_figure(root=True)
    return figure


def _heat_map(ax: "Axes", matrix: Array, labels: Sequence[Any]) -> None:
    limit = np.abs(matrix).max()
    palette, low = ("Reds", 0) if np.iscomplexobj(matrix) else ("RdBu_r", -limit)
    matrix = np.abs(matrix) if np.iscomplexobj(matrix) else matrix
    image = ax.imshow(matrix, cmap=palette, vmin=low, vmax=limit)
    ax.figure.colorbar(image, ax=ax, shrink=0.8)
    ticks = range(0, len(matrix), -(-len(matrix) // MAX_TICKS))
    names = [str(labels[i]) for i in ticks]
    ax.set_xticks(ticks, names, rotation=90, parse_math=False)
    ax.set_yticks(ticks, names, parse_math=False)
    if len(matrix) <= MAX_ANNOTATED:
        style = "z.2f" if 0.1 < limit < 100 else ".1e"
        _annotate(ax, matrix, np.abs(matrix) > 0.6 * limit, style, 0)


def _annotate(ax: "Axes", values: Array, dark: Array, style: str, origin: int) -> None:
    for (i, k), value in np.ndenumerate(values):
        colour = "white" if dark[i, k] else "black"
        text = format(value, style)
        ax.text(k + origin, i + origin, text, ha="center", va="center", color=colour, fontsize=7)


def radial_qq(
    fits: PointEstimate | Mapping[Any, PointEstimate], data: Any, *, ax: "Axes | None" = None
) -> "Axes":
    """The Mahalanobis distances against the quantiles of their law, for one fit or several.

    The points of a family that suits the data follow the diagonal; tails that are too light bend
    them upwards. ``data`` is the data that was fitted.

    Examples
    --------
    >>> import groupmodels as gm
    >>> returns = gm.datasets.fx_returns()
    >>> ax = radial_qq({name: gm.fit(returns, name) for name in ("gaussian", "laplace")}, returns)
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['gaussian', 'laplace']
    """
    for fit in fits.values() if isinstance(fits, Mapping) else [fits]:
        require_fit(fit, "plots.radial_qq")
        if fit.n_missing:
            raise ValueError("plots.radial_qq needs complete samples, but a fit has missing cells.")
    named = fits if isinstance(fits, Mapping) else {fits.model.family.name: fits}
    if not named:
        raise ValueError("plots.radial_qq needs at least one fit.")
    points = [_quantile_pairs(fit, data) for fit in named.values()]
    ax = _axes(ax)
    lines = [ax.loglog(x, y, ".", markersize=4, alpha=0.7)[0] for x, y in points]
    ends = [min(x[0] for x, _ in points), max(x[-1] for x, _ in points)]
    ax.plot(ends, ends, color="0.3", linewidth=1, zorder=1)
    ax.set(xlabel="quantile of the fitted law", ylabel="Mahalanobis distance")
    _legend(ax, lines, named)
    return ax


def _quantile_pairs(fit: PointEstimate, data: Any) -> tuple[Array, Array]:
    t, _, levels = ranked_distances(fit, data)
    shown = np.arange(len(t))
    if len(t) > MAX_POINTS:
        ranks = np.geomspace(1, len(t) / 2, MAX_POINTS // 2).astype(int)
        shown = np.union1d(ranks - 1, len(t) - ranks)
    shown = shown[t[shown] > 0]
    return np.sqrt(quantiles(Chart(fit).radial, levels[shown])), np.sqrt(t[shown])


def norm_traces(orbits: Mapping[Any, Orbit] | None = None, *, ax: "Axes | None" = None) -> "Axes":
    """The squared norm along its minimisation, relative to the start, with its infimum dotted.

    Stable and polystable data reach the infimum, which a star marks. Semistable data only tends
    to it, and unstable data tends to 0.

    Parameters
    ----------
    orbits
        Orbits by name; by default one of each of the four stability classes.

    Examples
    --------
    >>> len(norm_traces().get_legend().get_texts())
    4
    """
    if orbits is None:
        orbits = {name: Orbit(data) for name, data in EXAMPLES.items()}
    if not isinstance(orbits, Mapping) or not all(isinstance(x, Orbit) for x in orbits.values()):
        raise TypeError("plots.norm_traces takes orbits by name, as in {'mine': gm.Orbit(data)}.")
    results = [orbit.minimize() for orbit in orbits.values()]
    ax, lines = _axes(ax), []
    for result in results:
        start = result.trace[0] or 1.0
        trace = result.trace / start
        lines += ax.plot(trace, marker="o", markersize=4)
        colour = lines[-1].get_color()
        if result.capacity is not None:
            ax.axhline(result.capacity / start, color=colour, linestyle=":", linewidth=1)
        if result.element is not None:
            ax.plot(len(trace) - 1, trace[-1], marker="*", markersize=14, color=colour)
    ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    ax.set(xlabel="step", ylabel="squared norm, relative to the start")
    _legend(ax, lines, orbits)
    return ax


def thresholds(
    size: int = 12,
    *,
    kind: Literal["bounded", "exists", "unique"] = "unique",
    location: Any = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """A map of `gm.sample_size` for matrices of up to ``size`` rows and columns.

    Parameters
    ----------
    kind
        Whether the likelihood is to be bounded, the MLE to exist, or to be unique.
    location
        None if the location is estimated; any value if it is known.

    Examples
    --------
    >>> int(thresholds(6, location=0).images[0].get_array()[3, 5])
    3
    """
    goals = {"bounded": "a bounded likelihood", "exists": "an MLE", "unique": "a unique MLE"}
    if kind not in goals:
        raise ValueError(f"kind must be one of {', '.join(map(repr, goals))}; got {kind!r}.")
    if not 1 <= operator.index(size) <= MAX_THRESHOLD_SIZE:
        raise ValueError(f"size must be from 1 to {MAX_THRESHOLD_SIZE}, got {size}.")
    sides = range(1, size + 1)
    least = np.array(
        [[getattr(sample_size((p, q), location=location), kind) for q in sides] for p in sides]
    )
    ax = _axes(ax)
    # Nearly all shapes need few samples, and a linear scale would give them one colour.
    norm = colors.LogNorm(least.min(), least.max() + 1)
    extent = (0.5, size + 0.5, 0.5, size + 0.5)
    image = ax.imshow(least, cmap="viridis", norm=norm, origin="lower", extent=extent)
    ticks = np.unique(np.geomspace(least.min(), least.max(), MAX_ANNOTATED).round())
    ax.figure.colorbar(image, ax=ax, label="samples", ticks=ticks, format="%d").minorticks_off()
    if size <= 2 * MAX_ANNOTATED:
        _annotate(ax, least, least**2 <= least.min() * least.max(), "d", 1)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(ticker.MaxNLocator(MAX_ANNOTATED, integer=True))
    known = "estimated" if location is None else "known"
    ax.set(xlabel="columns", ylabel="rows", title=f"Samples for {goals[kind]} ({known} location)")
    return ax


def _axes(ax: "Axes | None") -> "Axes":
    return pyplot.subplots(layout="constrained")[1] if ax is None else ax


def _legend(ax: "Axes", lines: list[Any], named: Mapping[Any, Any]) -> None:
    """A legend whose names stay text, even with a dollar sign or a leading underscore."""
    for text, name in zip(ax.legend(lines, ["name"] * len(lines)).get_texts(), named):
        text.set(text=str(name), parse_math=False)

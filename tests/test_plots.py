import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import stats

import groupmodels as gm
from groupmodels import plots
from support import heavy

AWKWARD = ["<b>x</b>", "$a_", r"$\frac{$", "_hidden"]


@pytest.fixture(autouse=True)
def no_window():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def render(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_heat_maps_show_each_factor_with_its_labels():
    fit = gm.fit(gm.datasets.fx_weeks(), "matrix_normal")
    for correlation, matrices in ((True, fit.factor_correlations), (False, fit.factors)):
        figure = plots.factors(fit, correlation=correlation)
        for ax, matrix in zip(figure.axes, matrices):
            assert_allclose(ax.images[0].get_array(), matrix)
    assert texts(figure.axes[0].get_xticklabels()) == ["Mon", "Tue", "Wed", "Thu", "Fri"]


def test_a_complex_factor_shows_its_modulus_on_given_axes(rng):
    fit, (figure, ax) = gm.fit(heavy(rng, 60, 30, is_complex=True)), pyplot.subplots()
    assert plots.factors(fit, axes=[ax]) is figure
    assert_allclose(ax.images[0].get_array(), np.abs(fit.correlation))
    with pytest.raises(ValueError, match="one entry per factor"):
        plots.factors(fit, axes=[ax, ax])


def test_labels_stay_text(rng):
    data = pd.DataFrame(heavy(rng, 20, 4), columns=pd.Index(AWKWARD, name=r"$\frac{$"))
    fit = gm.fit(data)
    figure = plots.factors(fit)
    render(figure)
    assert texts(figure.axes[0].get_yticklabels()) == AWKWARD
    ax = plots.radial_qq(dict.fromkeys(AWKWARD, fit), data)
    render(ax.figure)
    assert texts(ax.get_legend().get_texts()) == AWKWARD


def test_the_qq_plot_has_the_quantiles_of_each_family(rng):
    data = heavy(rng, 50, 3)
    fits = {name: gm.fit(data, name) for name in ("gaussian", "laplace")}
    lines = plots.radial_qq(fits, data).lines
    assert_allclose(lines[0].get_xdata(), stats.chi(3).ppf((np.arange(50) + 0.5) / 50), rtol=1e-4)
    for line, fit in zip(lines, fits.values()):
        assert_allclose(line.get_ydata(), np.sort(fit.distribution.mahalanobis(data)))
    with pytest.raises(ValueError, match="not the data"):
        plots.radial_qq(fits, data[1:])


def test_a_long_qq_plot_is_thinned_but_keeps_its_ends(rng):
    data = heavy(rng, 20_000, 2)
    fit = gm.fit(data)
    shown = plots.radial_qq(fit, data).lines[0].get_ydata()
    assert len(shown) <= 2000
    assert_allclose(shown[-50:], np.sort(fit.distribution.mahalanobis(data))[-50:])


def test_the_traces_are_of_the_four_classes_and_fall_to_their_capacities():
    ax = plots.norm_traces()
    traces = [line for line in ax.lines if line.get_marker() == "o"]
    assert texts(ax.get_legend().get_texts()) == ["stable", "polystable", "semistable", "unstable"]
    for line, (label, data) in zip(traces, plots.EXAMPLES.items(), strict=True):
        report, trace = gm.stability(data, location=0), line.get_ydata()
        assert report.label == label
        assert (np.diff(trace) < 1e-9).all()
        assert_allclose(trace[[0, -1]], [1, report.capacity / np.square(data).sum()], atol=0.01)
    assert sum(line.get_marker() == "*" for line in ax.lines) == 2


def test_the_threshold_map():
    least = plots.thresholds(7, kind="exists", location=0).images[0].get_array()
    assert (least[0] == np.arange(1, 8)).all()
    assert (least.diagonal() == 1).all()
    assert least[3, 6] == least[6, 3] == 3
    render(plots.thresholds(1).figure)
    for options in ({"size": 0}, {"size": 10**6}, {"kind": "stable"}):
        with pytest.raises(ValueError, match="must be"):
            plots.thresholds(**options)

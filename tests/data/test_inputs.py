"""Data as users hold it gives the clean result, or a message that names the cause."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import groupmodels as gm
from support import heavy, normal, relative_error

CONTAINERS = {
    "list": lambda y: y.tolist(),
    "fortran": np.asfortranarray,
    "strided": lambda y: np.repeat(y, 2, axis=1)[:, ::2],
    "big-endian": lambda y: y.astype(">f8"),
    "int8": lambda y: y.astype(np.int8),
    "float16": lambda y: y.astype(np.float16),
    "longdouble": lambda y: y.astype(np.longdouble),
    "object": lambda y: np.vectorize(Decimal, [object])(y),
    "masked": np.ma.array,
    "frame": pd.DataFrame,
    "nullable": lambda y: pd.DataFrame(y).astype("Int64"),
    "mixed": lambda y: pd.DataFrame(y).astype({0: "float32", 1: "int16", 2: object}),
    "xarray": xr.DataArray,
}


@pytest.mark.parametrize("family", ["gaussian", "laplace"])
@pytest.mark.parametrize("container", CONTAINERS)
def test_containers_and_dtypes(container, family, rng):
    y = rng.integers(-120, 120, (50, 3)).astype(float)
    y.flags.writeable = False
    found = gm.fit(CONTAINERS[container](y), family)
    assert relative_error(found.scatter, gm.fit(y, family).scatter) < 1e-9


@pytest.mark.parametrize("family", ["gaussian", "laplace", "student_t"])
@pytest.mark.parametrize("shape", [(3,), (30,), (4, 5)])
@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 1e4), (np.float64, 1e9)])
def test_large_offsets(dtype, offset, shape, family, rng):
    y = (heavy(rng, 300, *shape) + offset).astype(dtype)
    expected = gm.fit(y.astype(float) - offset, family).scatter
    assert relative_error(gm.fit(y, family).scatter, expected) < 1e-6


@pytest.mark.parametrize("family", ["gaussian", "laplace"])
@pytest.mark.parametrize(("dtype", "size"), [(np.float32, 1e8), (np.float64, 1e10)])
def test_one_outlier_does_not_decide_the_rank(dtype, size, family, rng):
    y = normal(rng, 200, 3).astype(dtype)
    y[17] = size * np.array([1, 2, -1])
    fit = gm.fit(y, family)
    assert fit.stability.label == "stable"
    assert np.isfinite(fit.loglik)


def test_an_outlier_beyond_double_precision_is_named(rng):
    y = normal(rng, 200, 3)
    y[17] = 1e20
    with pytest.raises(gm.ConvergenceError, match="row 17") as caught:
        gm.fit(y)
    assert caught.value.report.label == "undecided"
    assert caught.value.report.mle_exists is None


@pytest.mark.parametrize("family", ["gaussian", "laplace", "student_t"])
@pytest.mark.parametrize("columns", [3, 150])
def test_the_rank_tolerance_follows_the_dtype(columns, family, rng):
    frame = pd.DataFrame(normal(rng, 400, columns).astype(np.float32)).add_prefix("x")
    frame["x2"] = frame["x0"] + frame["x1"]
    with pytest.raises(gm.NoMLEError, match="Columns 'x0', 'x1', 'x2' are collinear") as caught:
        gm.fit(frame, family)
    assert caught.value.report.label == "unstable"
    assert caught.value.report.verify(frame)


@pytest.mark.parametrize("n", [7, 100_003])
@pytest.mark.parametrize("group", ["general", "diagonal"])
@pytest.mark.parametrize("family", ["gaussian", "laplace"])
def test_a_constant_column(family, group, n, rng):
    frame = pd.DataFrame({"a": normal(rng, n), "fixed": 0.1, "b": normal(rng, n)})
    with pytest.raises(gm.NoMLEError, match="Column 'fixed' is constant"):
        gm.fit(frame, family, group=group)
    assert gm.fit(frame, family, group="isotropic").stability.mle_unique


def test_a_constant_slice_of_matrices_is_named():
    weeks = gm.datasets.fx_weeks()
    weeks.loc[:, :, "CHF"] = 1.2
    with pytest.raises(gm.NoMLEError, match="currency 'CHF' is constant"):
        gm.fit(weeks, "matrix_laplace")


def test_too_few_samples(rng):
    with pytest.raises(gm.NoMLEError, match=r"(?s)at least 6.*has 3.*transpose.*smaller.*prior"):
        gm.fit(normal(rng, 3, 5))
    with pytest.raises(gm.NoMLEError, match=r"(?s)at least 4.*location=0"):
        gm.fit(normal(rng, 3, 5, 3), "matrix_laplace")
    with pytest.raises(gm.NoMLEError, match=r"at least 4.*shape \(1, 3\)"):
        gm.fit(normal(rng, 1, 3))


def test_very_wide_data(rng):
    y = normal(rng, 20, 200_000)
    with pytest.raises(gm.NoMLEError, match="at least 200,001") as caught:
        gm.fit(y)
    assert caught.value.report.verify(y)
    fit = gm.fit(y, group="diagonal")
    np.testing.assert_allclose(fit.variances, y.var(0))
    assert gm.fit(y, "laplace", group="diagonal").stability.mle_unique
    with pytest.raises(ValueError, match="the limit is 20,000"):
        _ = fit.scatter
    for strength in (1, "auto"):
        with pytest.raises(ValueError, match="the limit is 8,000"):
            gm.fit(y, prior=gm.Shrinkage(strength))


def test_rows_at_the_pole_are_named():
    returns = gm.datasets.fx_returns()[:50].copy()
    returns.iloc[[3, 9]] = 0
    with pytest.raises(gm.NoMLEError, match=r"(?s)Rows 3 \(2010-01-08\), 9 .*=None") as caught:
        gm.fit(returns, "laplace", location=0)
    assert caught.value.report.label == "stable"
    assert gm.fit(returns, "laplace").stability.mle_unique
    with pytest.raises(gm.NoMLEError, match="Row 2 lies"):
        gm.fit([[0.1, 0.3], [-0.1, -0.3], [0, 0], [0.7, 0.2], [-0.7, -0.2]], "laplace")


def with_cell(value):
    y = np.arange(12.0).reshape(4, 3) ** 2
    y[2, 1] = value
    return y


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (with_cell(np.nan), "NaN in row 2 column 1.*missing='em'"),
        (with_cell(-np.inf), "inf in row 2 column 1"),
        (np.ma.masked_equal(with_cell(-1), -1), "row 2 column 1"),
        (list(np.ma.masked_equal(with_cell(-1), -1)), "row 2 column 1"),
        (
            pd.DataFrame(with_cell(np.nan), columns=list("abc")).astype("Float64"),
            "row 2 column 'b'",
        ),
        ([[1, 2], [3, None], [4, 1]], "row 1 column 1"),
        (pd.read_csv(io.StringIO("date,x\n2020-01-01,1\n2020-01-02,2")), r"set_index\('date'\)"),
        (pd.DataFrame({"t": pd.date_range("2020", periods=3), "x": [1, 2, 4]}), "not numeric: 't'"),
        (np.array([["1", "2"]]), "Expected numbers"),
        ([[1, 2], [3]], "ragged"),
        (np.zeros((0, 3)), r"shape \(samples, ...\)"),
        (3.0, r"shape \(samples, ...\)"),
        (with_cell(1) * 1e200, "Change their units"),
        (with_cell(1) * 1e-200, "Change their units"),
    ],
)
def test_bad_data(data, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gm.fit(data)


@pytest.mark.parametrize(
    ("shape", "arguments", "message"),
    [
        ((9, 3), {"model": "matrix_normal"}, r"\(samples, rows, columns\)"),
        ((9, 3), {"model": "cauchy"}, "known models: gaussian, laplace"),
        ((9, 3), {"group": "full"}, "known groups: diagonal, general"),
        ((9, 3), {"solver": "em"}, "known solvers"),
        ((9, 3), {"model": "laplace", "solver": "closed_form"}, "needs a Gaussian"),
        ((9, 2, 3), {"group": "diagonal"}, r"\('diagonal', 'diagonal'\).*Diagonal\(6\)"),
        ((9, 2, 3), {"group": ("general",)}, "one entry per axis"),
        ((9, 3), {"group": gm.groups.General(2)}, r"shape \(2,\), not \(3,\)"),
        (
            (9, 3),
            {"model": gm.GroupModel("laplace", gm.groups.General(3)), "group": "diagonal"},
            "ambiguous",
        ),
        ((9, 3), {"location": [1, 2]}, "location must be a number or"),
        ((9, 3), {"location": np.nan}, "finite"),
        ((9, 3), {"location": 1j}, "complex"),
        ((9, 3), {"weights": np.ones(8)}, "9 real numbers"),
        ((9, 3), {"weights": np.arange(9) - 1}, "not negative; see row 0"),
        ((9, 3), {"weights": np.zeros(9)}, "all be zero"),
        ((9, 3), {"model": "laplace", "mixing": np.arange(9)}, "positive; see row 0"),
        ((9, 3), {"mixing": np.ones(9)}, "scale mixture"),
    ],
)
def test_bad_arguments(shape, arguments, message, rng):
    with pytest.raises(ValueError, match=message):
        gm.fit(normal(rng, *shape), **arguments)


def test_labelled_arguments_are_matched_by_label(rng):
    frame = pd.DataFrame(normal(rng, 9, 3), list("rstuvwxyz"), list("abc"))
    weights, location = pd.Series(np.arange(9), frame.index), frame.median()
    found = gm.fit(frame, weights=weights[::-1], location=location[::-1])
    expected = gm.fit(frame.to_numpy(), weights=np.arange(9), location=location.to_numpy())
    np.testing.assert_allclose(found.scatter, expected.scatter)
    with pytest.raises(ValueError, match="labels of location"):
        gm.fit(frame, location=location.rename({"a": "q"}))


def test_complex_data_gives_a_hermitian_estimate(rng):
    y = heavy(rng, 30, 3, is_complex=True)
    np.testing.assert_allclose(gm.fit(y).scatter, np.cov(y.T, bias=True))


def test_the_data_sets():
    returns, weeks = gm.datasets.fx_returns(), gm.datasets.fx_weeks()
    assert (returns.shape, weeks.shape) == ((3841, 10), (719, 5, 10))
    assert returns.iloc[0, 0] == pytest.approx(100 * np.log(1.4442 / 1.4389))
    assert weeks.sel(week="2015-01-12", weekday="Thu", currency="CHF") == returns["CHF"].min()


@pytest.mark.parametrize("model", ["gaussian", "laplace", "student_t"])
@pytest.mark.parametrize(("fill", "dtype"), [(-9999, "f4"), (1e20, "f8"), (9.96921e36, "f4")])
def test_the_fill_value_of_constant_cells_does_not_matter(fill, dtype, model, rng):
    values, band = 0.01 * rng.standard_normal((80, 5, 5)), np.tri(5, k=1, dtype=bool)
    filled, zeroed = (np.where(band, values, x).astype(dtype) for x in (fill, 0))
    np.testing.assert_allclose(
        gm.fit(filled, model).scatter, gm.fit(zeroed, model).scatter, rtol=0, atol=1e-11
    )
    report = gm.stability(np.where(np.tri(5), values, fill).astype(dtype), model)
    assert (report.label, report.stabilizer_dim) == ("semistable", 0)

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import groupmodels as gm
from groupmodels.missing.imputation import impute


def regression(fit, y):
    filled = y.reshape(len(y), -1) - fit.location.ravel()
    for row in filled:
        seen = ~np.isnan(row)
        row[~seen] = fit.scatter[~seen][:, seen] @ np.linalg.solve(
            fit.scatter[seen][:, seen], row[seen]
        )
    return filled.reshape(y.shape) + fit.location


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize(
    ("shape", "group"),
    [
        ((), None),
        ((4,), None),
        ((4,), "diagonal"),
        ((2, 3), None),
        ((2, 3), ("diagonal", "general")),
    ],
)
def test_fills_with_the_regression_on_the_observed_cells(rng, shape, group, is_complex):
    y = rng.standard_normal((50, *shape)) + 3
    y = y + 1j * rng.standard_normal(y.shape) if is_complex else y
    fit = gm.fit(y[:30], "laplace", group=group)
    new = np.where(rng.random(y.shape) < 0.4, np.nan, y)[30:]
    filled = impute(fit, new)
    np.testing.assert_allclose(filled, regression(fit, new))
    np.testing.assert_array_equal(filled[~np.isnan(new)], new[~np.isnan(new)])
    np.testing.assert_array_equal(impute(fit, np.ma.masked_invalid(new)), filled)
    np.testing.assert_array_equal(impute(fit, y), y)


def test_frames_are_matched_by_label_and_keep_their_order(rng):
    frame = pd.DataFrame(rng.standard_normal((30, 3)), range(100, 130), ["a", "b", "c"])
    frame.iloc[2, 0] = frame.iloc[5, 1] = np.nan
    fit = gm.fit(frame, missing="em")
    expected = pd.DataFrame(regression(fit, frame.to_numpy()), frame.index, frame.columns)
    order = ["c", "a", "b"]
    pd.testing.assert_frame_equal(impute(fit, frame[order].astype("Float64")), expected[order])
    assert frame.isna().sum().sum() == 2
    with pytest.raises(ValueError, match="labels"):
        impute(fit, frame.rename(columns={"a": "z"}))


def test_series():
    series = pd.Series([1, None, 3], list("xyz"), name="v")
    pd.testing.assert_series_equal(impute(gm.fit(series, missing="em"), series), series.fillna(2))


def test_data_arrays(rng):
    array = xr.DataArray(rng.standard_normal((30, 2, 2)), {"u": ["p", "q"]}, ("n", "u", "v"))
    array[0, 0, 1] = np.nan
    fit = gm.fit(array, missing="em")
    expected = array.copy(data=regression(fit, array.values))
    xr.testing.assert_allclose(impute(fit, array[:, ::-1]), expected[:, ::-1])
    with pytest.raises(ValueError, match="transpose"):
        impute(fit, array.transpose("n", "v", "u"))


@pytest.mark.parametrize(
    ("data", "message"),
    [([1, np.nan], "shape"), ([[np.inf, np.nan]], "inf in row 0"), ([[1j, np.nan]], "complex")],
)
def test_bad_input(rng, data, message):
    with pytest.raises(ValueError, match=message):
        impute(gm.fit(rng.standard_normal((9, 2))), data)

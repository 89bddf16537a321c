"""Filling missing cells from a fitted model."""

import sys
from typing import Any

import numpy as np

from groupmodels.data.moments import refuse_cells
from groupmodels.data.passes import Rows
from groupmodels.data.reading import Dataset, align, is_instance, read
from groupmodels.estimate import PointEstimate
from groupmodels.missing.gaps import Gaps
from groupmodels.numerics import stacks
from groupmodels.numerics.linalg import Array


def impute(fit: PointEstimate, data: Any) -> Any:
    """Fill each missing cell with its conditional mean, given the observed cells of its sample.

    In every family that is the same linear regression, ``m_u + S_uo inv(S_oo) (y_o - m_o)``. It
    is also the conditional median, which exists even where the mean does not. Filled values vary
    less than real ones, so do not fit them as if they had been observed.

    Parameters
    ----------
    fit
        Any fit, of complete or incomplete data.
    data
        The fitted samples or new ones, on axis 0, with NaN, ``NA`` or a mask in the gaps.
        Labelled axes are matched to those of the fit by their labels.

    Returns
    -------
    DataFrame, Series, DataArray or ndarray
        A copy in double precision, with the labels of ``data``.

    Examples
    --------
    >>> import groupmodels as gm
    >>> fit = gm.fit([[2, 1], [1, 2], [-2, -1], [-1, -2]])
    >>> impute(fit, [[1.0, np.nan], [np.nan, np.nan]]).round(6)
    array([[1. , 0.8],
           [0. , 0. ]])
    """
    dataset = read(data)
    if dataset.shape != fit.labels.shape:
        raise ValueError(
            f"Expected samples of shape {fit.labels.shape} along axis 0, as in the fit; got data "
            f"of shape {dataset.values.shape}."
        )
    if dataset.is_complex and not fit.is_complex:
        raise ValueError("The data is complex, but the fit is real.")
    order = _order_in_fit(fit, data, dataset)
    refuse_cells(dataset, Rows.of(dataset.values), allow_nan=True)
    values = np.array(dataset.values, fit.location.dtype, order="C").reshape(-1, len(order))
    rows = np.flatnonzero(np.isnan(values).any(axis=1))
    if rows.size:
        values[np.ix_(rows, order)] = _filled(fit, values[np.ix_(rows, order)])
    return _like(data, values.reshape(dataset.values.shape))


def _filled(fit: PointEstimate, values: Array) -> Array:
    group, location, missing = fit.model.group, fit.location.ravel(), np.isnan(values)
    residuals = stacks.centre(np.where(missing, location, values), location, group.shape)
    completion = Gaps(missing, np.ones(len(values)), group).complete(fit.element, residuals)
    return np.where(missing, stacks.rows(completion.stack) + location, values)


def _order_in_fit(fit: PointEstimate, data: Any, dataset: Dataset) -> Array:
    """For each entry of the fit's raveled observation, its position in that of the data."""
    dims, wanted = dataset.labels.dims, fit.labels.dims
    if dims != wanted and set(dims) == set(wanted):
        raise ValueError(f"The data has the axes {dims}, and the fit {wanted}; transpose the data.")
    positions = np.arange(fit.model.group.dim).reshape(1, *dataset.shape)
    if any(dataset.labels.coords):
        positions = align(
            _like(data.head(1) if _is_pandas(data) else data[:1], positions),
            fit.labels.coords,
            "the data",
        )
    return positions.ravel()


def _is_pandas(data: Any) -> bool:
    return is_instance(data, "pandas", "DataFrame", "Series")


def _like(data: Any, values: Array) -> Any:
    """The values, with the labels of the data."""
    if is_instance(data, "xarray", "DataArray"):
        return data.copy(data=values)
    if not _is_pandas(data):
        return values
    pandas = sys.modules["pandas"]
    if values.ndim == 1:
        result = pandas.Series(values, data.index, name=data.name)
    else:
        result = pandas.DataFrame(values, data.index, data.columns)
    result.attrs = dict(data.attrs)
    return result

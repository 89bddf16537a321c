"""Reading arrays, lists, and pandas, xarray and Dask objects, importing none of the three."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import prod
from numbers import Number
from typing import Any

import numpy as np

from groupmodels.data.labels import MAX_LISTED, Labels, listing, quoted
from groupmodels.numerics.linalg import EPS, Array

NUMERIC_KINDS = "biufc"


@dataclass(frozen=True)
class Dataset:
    """Samples as the user holds them, with NaN wherever a value is masked or missing.

    Attributes
    ----------
    values
        A NumPy or Dask array with samples on axis 0, in its own dtype. Never written to.
    index
        The labels of the samples, or None.
    eps
        The relative rounding of the values: one number, or one per column.
    is_copy
        Whether reading had to copy the values, so that a fit should make no second copy.
    """

    values: Any
    labels: Labels
    index: Any = None
    eps: float | Array = EPS
    is_copy: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one observation."""
        return self.labels.shape

    @property
    def is_complex(self) -> bool:
        """Whether the values are complex."""
        return bool(self.values.dtype.kind == "c")

    def row(self, position: int) -> str:
        """The position of a sample, and its label if it has one."""
        label = position if self.index is None else self.index[position]
        return str(position) if str(label) == str(position) else f"{position} ({quoted(label)})"

    def describe_rows(self, positions: Iterable[int], total: int | None = None) -> str:
        """Such as ``rows 3, 17 and 24 more``."""
        chosen = list(positions)
        total = len(chosen) if total is None else total
        noun = ("row" if len(self.shape) < 2 else "sample") + "s" * (total > 1)
        return f"{noun} {listing([self.row(int(i)) for i in chosen[:MAX_LISTED]], total)}"


def is_instance(value: object, module: str, *names: str) -> bool:
    """``isinstance`` for classes of a module that may not be loaded, and then has no instances."""
    loaded = sys.modules.get(module)
    if loaded is None or type(value) is np.ndarray:
        return False
    return isinstance(value, tuple(getattr(loaded, name) for name in names))


def is_dask(values: object) -> bool:
    """Whether this is a Dask array."""
    return is_instance(values, "dask.array", "Array")


def read(data: Any) -> Dataset:
    """Read data whose axis 0 counts samples."""
    if isinstance(data, Dataset):
        return data
    dataset = read_any(data)
    if not dataset.values.ndim or not dataset.values.size:
        raise ValueError(
            "Expected data of shape (samples, ...) with at least one sample and one value in "
            f"each, got shape {dataset.values.shape}."
        )
    return dataset


def read_any(data: Any) -> Dataset:
    """Read an array of any shape."""
    if is_instance(data, "pandas", "DataFrame"):
        return _read_frame(data)
    if is_instance(data, "pandas", "Series"):
        column = _read_frame(data.to_frame())
        return Dataset(column.values[:, 0], Labels.blank(()), data.index, column.eps)
    if is_instance(data, "xarray", "Dataset"):
        raise TypeError(
            "Expected one array: pick a variable of the Dataset, or use to_dataarray()."
        )
    if is_instance(data, "xarray", "DataArray") and data.ndim:
        values = _numbers(data.data)
        index, *coords = (data.indexes.get(dim) for dim in data.dims)
        names = tuple(None if labels is None else tuple(labels) for labels in coords)
        labels = Labels(values.shape[1:], tuple(map(str, data.dims[1:])), names)
        return Dataset(values, labels, index, _rounding(values.dtype))
    values = _numbers(data)
    is_copy = not (isinstance(data, np.ndarray) and np.may_share_memory(values, data))
    return Dataset(values, Labels.blank(values.shape[1:]), None, _rounding(values.dtype), is_copy)


def _rounding(dtype: Any) -> float:
    """Integers and long doubles are computed with as doubles, so they count as doubles."""
    dtype = getattr(dtype, "numpy_dtype", dtype)
    return max(float(np.finfo(dtype).eps), EPS) if dtype.kind in "fc" else EPS


def _numbers(data: Any) -> Any:
    if is_dask(data):
        values = data if np.isfinite(data.shape).all() else data.copy().compute_chunk_sizes()
        if isinstance(values._meta, np.ma.MaskedArray):
            values = values.map_blocks(_numbers, meta=_numbers(values._meta))
    elif is_instance(data, "scipy.sparse", "sparray", "spmatrix"):
        raise TypeError("Expected dense data: convert the sparse matrix with toarray().")
    elif isinstance(data, np.memmap):
        values = data
    else:
        values = _from_memory(data)
    if values.dtype.kind not in NUMERIC_KINDS:
        fields = f" with the fields {values.dtype.names}" if values.dtype.names else ""
        raise TypeError(f"Expected numbers, got values of dtype {values.dtype}{fields}.")
    return values


def _from_memory(data: Any) -> Array:
    is_list = isinstance(data, list | tuple)
    if is_list and any(map(np.ma.isMaskedArray, data)):
        data = np.ma.stack(data)
    if np.ma.isMaskedArray(data):
        data = np.where(data.mask, np.nan, data.data) if np.ma.is_masked(data) else data.data
    try:
        values = np.asarray(data)
    except ValueError as error:
        raise ValueError(
            "Expected samples of one shape, as in (samples, columns), but the lists are ragged."
        ) from error
    if values.dtype != object:
        return values
    cells = [_cell(cell, position, values.shape) for position, cell in enumerate(values.flat)]
    return np.array(cells, dtype=np.result_type(*set(map(type, cells)), np.float16)).reshape(
        values.shape
    )


def _cell(cell: Any, position: int, shape: tuple[int, ...]) -> Any:
    if cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None):
        return np.nan
    if not isinstance(cell, Number | np.bool_):
        where = tuple(map(int, np.unravel_index(position, shape)))
        raise TypeError(f"Expected numbers, got {cell!r:.60}" + f" at {where}." * bool(where))
    return cell if isinstance(cell, np.inexact | complex) else float(cell)  # type: ignore[arg-type]


def _read_frame(frame: Any) -> Dataset:
    dtypes = list(frame.dtypes)
    if others := [i for i, dtype in enumerate(dtypes) if dtype.kind not in NUMERIC_KINDS]:
        frame = frame.copy(deep=False)
        bad = []
        for i in others:
            try:
                frame.isetitem(i, _numbers(frame.iloc[:, i].to_numpy(dtype=object)))
            except TypeError:
                bad.append(frame.columns[i])
        if bad:
            raise TypeError(
                f"The data has columns that are not numeric: {listing(list(map(quoted, bad)))}. "
                f"Make them the index, as in frame.set_index({bad[0]!r}), drop them, or convert "
                "them with pandas.to_numeric."
            )
        dtypes = list(frame.dtypes)
    distinct = set(dtypes)
    if all(isinstance(dtype, np.dtype) for dtype in distinct):
        values = frame.to_numpy(dtype=np.result_type(*distinct) if distinct else float)
    else:
        is_complex = any(dtype.kind == "c" for dtype in distinct)
        values = frame.to_numpy(dtype=complex if is_complex else float, na_value=np.nan)
    name = frame.columns.name
    labels = Labels(values.shape[1:], (name and str(name),), (tuple(frame.columns.tolist()),))
    rounding = {dtype: _rounding(getattr(dtype, "subtype", dtype)) for dtype in distinct}
    eps = np.array([rounding[dtype] for dtype in dtypes])
    is_copy = not (dtypes and np.may_share_memory(values, frame.iloc[:, 0].to_numpy()))
    return Dataset(values, labels, frame.index, eps, is_copy)


def align(
    argument: Any,
    labels: Sequence[Sequence[Any] | None],
    what: str,
    dims: Sequence[str | None] = (),
) -> Any:
    """Read an argument whose trailing axes match ``labels``; reorder those that are named."""
    if is_instance(argument, "xarray", "DataArray") and dims and set(dims) <= set(argument.dims):
        argument = argument.transpose(..., *dims)
    try:
        given = read_any(argument)
    except TypeError as error:
        raise TypeError(f"{what}: {error}") from None
    values = given.values
    own = (given.index, *given.labels.coords)[: values.ndim]
    for back, (has, wants) in enumerate(zip(own[::-1], labels[::-1]), start=1):
        if has is None or wants is None or len(has) != len(wants):
            continue
        has, wants = list(has), list(wants)
        positions = {label: i for i, label in enumerate(has)}
        if has != wants and len(positions) == len(has) and positions.keys() == set(wants):
            values = np.take(values, [positions[label] for label in wants], axis=-back)
        elif has != wants and list(range(len(has))) not in (has, wants):
            raise ValueError(
                f"The labels of {what} are not those of the data. Match them, or pass an array."
            )
    return values


def read_per_sample(argument: Any, dataset: Dataset, what: str, *, zero: bool) -> Array | None:
    """Read ``weights`` or ``mixing``: one finite number per sample, positive or maybe ``zero``."""
    if argument is None:
        return None
    values = np.asarray(align(argument, [dataset.index], what))
    count = len(dataset.values)
    if values.shape != (count,) or values.dtype.kind == "c":
        raise ValueError(
            f"{what} needs {count} real numbers, one a sample; got shape {values.shape}."
        )
    values = values.astype(float)
    if (bad := np.flatnonzero(~((values >= 0 if zero else values > 0) & (values < np.inf)))).size:
        sign = "not negative" if zero else "positive"
        raise ValueError(f"{what} must be finite and {sign}; see {dataset.describe_rows(bad)}.")
    if not values.any():
        raise ValueError(f"{what} must not all be zero.")
    return values


def read_location(location: Any, dataset: Dataset) -> Array:
    """Read a fixed location, as a raveled observation."""
    shape = dataset.shape
    values = np.asarray(align(location, dataset.labels.coords, "location", dataset.labels.dims))
    if values.ndim == len(shape) and all(n in (1, p) for n, p in zip(values.shape, shape)):
        values = np.broadcast_to(values, shape)
    elif values.size != 1 and values.shape != (prod(shape),):
        raise ValueError(
            f"location must be a number or have the shape {shape} of one observation, "
            f"got shape {values.shape}."
        )
    if not np.isfinite(values).all():
        raise ValueError("location must be finite.")
    if values.dtype.kind == "c" and not dataset.is_complex:
        raise ValueError("location is complex but the data is real; cast the data to complex.")
    flat = np.empty(prod(shape), complex if dataset.is_complex else float)
    flat[:] = values.ravel()
    return flat

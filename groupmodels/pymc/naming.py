"""The dimensions and labels of a model's variables."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from groupmodels.data.reading import Dataset, is_instance
from groupmodels.groups import General, Group
from groupmodels.groups.checks import STRUCTURE_TOLERANCE
from groupmodels.numerics import linalg
from groupmodels.numerics.linalg import Array

RESERVED = re.compile(
    "chain|draw|sample|column|model|variable|label|summary|plot"
    r"|location|observed|prior|factor_\d+|(coordinates|offset)(_dim_\d+)?|.+_coordinate"
)
"""ArviZ's tables and plots, or the model's variables, use these names, so a dimension cannot."""


class Names:
    """The dimensions of a model, and the labels along each.

    Parameters
    ----------
    taken
        Further names of variables, which a dimension must avoid.

    Attributes
    ----------
    coords
        As ``pm.Model`` takes them.
    samples
        The dimension that counts the samples.
    axes
        The dimensions of one observation.
    """

    def __init__(self, data: Any, dataset: Dataset, group: Group, taken: Iterable[str]) -> None:
        self.coords: dict[str, Any] = {}
        self._group, self._taken = group, set(taken)
        index = range(len(dataset.values)) if dataset.index is None else dataset.index
        name = data.dims[0] if is_instance(data, "xarray", "DataArray") else None
        self.samples = self._add(name or getattr(index, "name", None) or "observation", index)
        self.axes = self._sides = tuple(self._add(*axis) for axis in dataset.labels.axes())
        if dataset.shape != group.shape:
            regrouped = dataset.labels.regrouped(group.shape)
            self._sides = tuple(self._add(*axis) for axis in regrouped.axes())

    def _add(self, name: Any, labels: Iterable[Any]) -> str:
        dim = str(name).replace("/", "_")
        while RESERVED.fullmatch(dim) or dim in self.coords or dim in self._taken:
            dim += "_dim"
        self.coords[dim] = _storable(labels)
        return dim

    def factor(self, j: int) -> tuple[tuple[str, ...], tuple[Array, ...] | None]:
        """The dimensions of a factor's variable, and its entries: None for the whole matrix.

        ArviZ has no diagnostics for a constant, so the entries that the group fixes are left out.
        A diagonal factor becomes a vector, and one with other constants a list of entries.
        """
        factor, dim = self._group.factors[j], self._sides[j]
        labels, varies = self.coords[dim], _varying(factor, has_scale=j == 0)
        if varies.all() and varies.ndim == 2:
            return (dim, self._add(f"{dim}_bis", labels)), None
        if varies.all():
            return (dim,), (np.arange(factor.dim),)
        entries = np.nonzero(np.tril(varies) if varies.ndim == 2 else varies)
        if not len(entries[0]):
            return (), entries
        names = [f"{labels[a]}, {labels[b]}" for a, b in zip(entries[0], entries[-1])]
        return (self._add(f"factor_{j}_entry", names),), entries


def _storable(labels: Iterable[Any]) -> Any:
    """Labels that ArviZ can select by and netCDF can hold: numbers, plain dates, or else text."""
    index = pd.Index(list(labels), tupleize_cols=False)
    if not (isinstance(index.dtype, np.dtype) and index.dtype.kind in "iufM"):
        index = pd.Index([str(label) for label in index])
    if not index.is_unique:
        index = pd.Index([f"{label} #{position}" for position, label in enumerate(index)])
    return index


def _varying(factor: Group, *, has_scale: bool) -> Array:
    """Which entries of a factor, or of its diagonal, differ between scatters."""
    p = factor.dim
    if isinstance(factor, General):
        return np.full((p, p), has_scale or p > 1)
    vector = linalg.hermitian_part(factor.generic_vector(0))
    vector = linalg.shift(vector, has_scale - linalg.diagonal(vector).mean())
    change = linalg.spectral(np.expm1, vector / max(np.abs(vector).sum(axis=-1).max(), 1))
    result: Array = np.abs(change) > STRUCTURE_TOLERANCE / p
    return result

"""Names for the axes and entries of an observation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

MAX_LISTED = 8


def listing(items: Sequence[str], total: int | None = None) -> str:
    """The first few items, and how many more there are."""
    total = len(items) if total is None else total
    shown = ", ".join(items[:MAX_LISTED])
    return shown if total <= MAX_LISTED else f"{shown} and {total - MAX_LISTED:,} more"


def quoted(label: Any) -> str:
    """A label as it reads in a message."""
    return repr(str(label)) if isinstance(label, str) else str(label).removesuffix(" 00:00:00")


@dataclass(frozen=True)
class Labels:
    """The shape of one observation, with the names that came with the data.

    Attributes
    ----------
    dims
        A name for each axis, or None.
    coords
        The labels along each axis, or None.
    """

    shape: tuple[int, ...]
    dims: tuple[str | None, ...]
    coords: tuple[tuple[Any, ...] | None, ...]

    @classmethod
    def blank(cls, shape: tuple[int, ...]) -> "Labels":
        """No names."""
        return cls(shape, (None,) * len(shape), (None,) * len(shape))

    def dim(self, axis: int) -> str:
        """The name of an axis."""
        usual = {1: ("column",), 2: ("row", "column")}.get(len(self.shape))
        return self.dims[axis] or (usual[axis] if usual else f"axis_{axis}")

    def along(self, axis: int) -> Sequence[Any]:
        """The labels along an axis; positions, if it has none."""
        return self.coords[axis] or range(self.shape[axis])

    def axes(self) -> list[tuple[str, list[Any]]]:
        """The name and the labels of each axis, as xarray takes them: tuples become text."""
        return [
            (self.dim(axis), [str(x) if isinstance(x, tuple) else x for x in self.along(axis)])
            for axis in range(len(self.shape))
        ]

    def entry(self, position: int) -> Any:
        """The label of one entry of the raveled observation."""
        index = np.unravel_index(position, self.shape or (1,))
        parts = [self.along(axis)[int(i)] for axis, i in enumerate(index[: len(self.shape)])]
        return parts[0] if len(parts) == 1 else f"({', '.join(map(str, parts))})" if parts else 0

    def regrouped(self, shape: tuple[int, ...]) -> "Labels":
        """The labels of the same entries, arranged in the shape that a group acts on."""
        if shape == self.shape:
            return self
        if not self.shape:
            return Labels.blank(shape)
        if len(shape) == 1:
            return Labels(shape, ("entry",), (tuple(map(self.entry, range(shape[0]))),))
        return Labels(shape, tuple(f"part_{j}" for j in range(len(shape))), (None,) * len(shape))

    def describe(self, axis: int, positions: Iterable[int]) -> str:
        """Such as ``columns 'USD', 'JPY'``."""
        chosen = list(positions)
        names = [quoted(self.along(axis)[int(i)]) for i in chosen[:MAX_LISTED]]
        plural = "s" if self.dim(axis) in ("row", "column") else " labels"
        return f"{self.dim(axis)}{plural * (len(chosen) > 1)} {listing(names, len(chosen))}"

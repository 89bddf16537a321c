"""A pass over the data is a sum over blocks of samples.

That one form gives cache blocking, bounded memory, threads, memory-mapped files and Dask.
"""

import mmap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate
from math import prod
from typing import Any, cast

import numpy as np

from groupmodels.data.reading import is_dask
from groupmodels.numerics.linalg import Array
from groupmodels.numerics.threads import map_in_order

BLOCK_VALUES = 125_000
"""A block of this many doubles stays in the processor's cache, yet dwarfs Python's overhead."""
MANY_BLOCKS = 64
"""Data that fills this many blocks takes them twice as long, so threads wait less on each other."""
MAX_BLOCK_VALUES = 2**21
BLOCKS_PER_TASK = 2
"""Threads take blocks in runs of a fixed length, so that sums do not depend on their number."""
FAN_IN = 8
"""Dask adds this many partial sums in one task."""


def add(left: Any, right: Any) -> Any:
    """Add results: tuples term by term, lists by joining them; None is nothing."""
    if left is None or right is None:
        return right if left is None else left
    return tuple(map(add, left, right)) if isinstance(left, tuple) else left + right


def add_all(terms: Iterable[Any]) -> Any:
    """Add results in order."""
    return reduce(add, terms, None)


def total_in_runs(length: int, step: int, function: Callable[[slice], Any]) -> Any:
    """The sum of a function over consecutive runs of positions, on several threads."""
    if length <= step:
        return function(slice(None))
    return add_all(map_in_order(function, [slice(i, i + step) for i in range(0, length, step)]))


def block_length(shape: tuple[int, ...]) -> int:
    """The number of samples in a block: more where a long axis makes products dearer than reads."""
    longest = max(shape, default=1)
    wanted = max(BLOCK_VALUES, min(longest * min(8 * longest, 1024), MAX_BLOCK_VALUES))
    length = wanted // prod(shape)
    return length - length % 16 if length > 512 else max(length, 1)


@dataclass(frozen=True)
class Rows:
    """Samples with their weights, their mixing variables and their positions in the data."""

    values: Any
    weights: Array | None = None
    mixing: Array | None = None
    positions: range | Array = range(0)

    @classmethod
    def of(cls, values: Any, weights: Array | None = None, mixing: Array | None = None) -> "Rows":
        """All the samples of an array."""
        return cls(values, weights, mixing, range(len(values)))

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, which: slice | Array) -> "Rows":
        positions: Any = self.positions
        if isinstance(which, slice) or not isinstance(positions, range):
            positions = positions[which]
        else:
            positions = positions.start + positions.step * which
        return Rows(
            self.values[which],
            None if self.weights is None else self.weights[which],
            None if self.mixing is None else self.mixing[which],
            positions,
        )

    @property
    def in_memory(self) -> bool:
        """Whether the values are an ordinary array."""
        return type(self.values) is np.ndarray

    def select(self, chosen: Array) -> "Rows":
        """The rows at ascending positions, all of positive weight."""
        if not is_dask(self.values):
            return self[chosen]
        # Dask's own indexing would hold many whole chunks at once.
        values = np.concatenate(self.total(partial(_chosen_values, chosen)))
        return replace(replace(self, values=np.empty(len(self)))[chosen], values=values)

    def loaded(self) -> "Rows":
        """The rows of positive weight, as an (n, d) array in double precision."""
        kept = self
        if self.weights is not None and not self.weights.all():
            kept = self[np.flatnonzero(self.weights)]
        dtype = complex if kept.values.dtype.kind == "c" else float
        values = np.asarray(kept.values, dtype).reshape(len(kept), prod(kept.values.shape[1:]))
        return Rows(values, kept.weights, kept.mixing, kept.positions)

    @property
    def step(self) -> int:
        """The number of samples in a block."""
        step = block_length(self.values.shape[1:])
        return 2 * step if len(self) >= MANY_BLOCKS * step else step

    def blocks(self, step: int) -> Iterator["Rows"]:
        """Non-empty blocks of up to ``step`` samples, loaded."""
        for start in range(0, len(self), step):
            if block := (self if step >= len(self) else self[start : start + step]).loaded():
                yield block

    def total[T](self, function: Callable[["Rows"], T]) -> T:
        """The sum of a function over all blocks."""
        if is_dask(self.values):
            return cast(T, self._total_by_dask(function))
        step = self.step
        fold = partial(_fold, function, step)
        return cast(T, total_in_runs(len(self), BLOCKS_PER_TASK * step, lambda r: fold(self[r])))

    def _total_by_dask(self, function: Callable[["Rows"], Any]) -> Any:
        from dask import delayed

        whole_rows = self.values.rechunk(dict.fromkeys(range(1, self.values.ndim), -1))
        ends = list(accumulate(whole_rows.chunks[0]))
        extras = Rows(self.positions, self.weights, self.mixing, self.positions)
        terms = [
            delayed(partial(_fold_chunk, function, extras[start:end]))(chunk)
            for chunk, start, end in zip(whole_rows.to_delayed().ravel(), [0, *ends], ends)
            if end > start
        ]
        while len(terms) > 1:
            terms = [delayed(add_all)(terms[i : i + FAN_IN]) for i in range(0, len(terms), FAN_IN)]
        return terms[0].compute()


def _chosen_values(chosen: Array, rows: Rows) -> list[Array]:
    return [rows.values[np.isin(rows.positions, chosen)]]


def _fold(function: Callable[[Rows], Any], step: int, rows: Rows) -> Any:
    result = add_all(map(function, rows.blocks(step)))
    _release(rows.values)
    return result


def _fold_chunk(function: Callable[[Rows], Any], extras: Rows, chunk: Array) -> Any:
    rows = replace(extras, values=chunk)
    return _fold(function, rows.step, rows)


def _release(values: Array) -> None:
    """Drop the pages of a mapped file, which would otherwise count as this process's memory."""
    # A copy-on-write map ("c") holds changes that exist nowhere else.
    if isinstance(values, np.memmap) and values.mode != "c" and hasattr(mmap, "MADV_DONTNEED"):
        mapping: Any = values
        while isinstance(mapping, np.ndarray):
            mapping = mapping.base
        if mapping is not None:
            mapping.madvise(mmap.MADV_DONTNEED)
